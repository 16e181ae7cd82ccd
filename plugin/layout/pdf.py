"""Lays a report out and prints it, in steps that are short enough for the main thread."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Callable

from qgis.core import (
    Qgis,
    QgsLayoutExporter,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProcessingException,
    QgsProject,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QMarginsF
from qgis.PyQt.QtGui import QPageSize, QPainter, QPdfWriter

from ...backend.contract.results.report import Document, Section
from ..layers.results import add_result_group, mark_as_result
from ..wording import tr
from .blocks import add_section
from .pages import Pages

# A layout holds all its pictures in memory, and QGIS loads them whenever it opens the project.
MOST_SHEETS = 30
_DPI = 300


def print_report(
    document: Document, path: Path, project: QgsProject, keep: Callable[[], bool]
) -> Generator[float, None, str | None]:
    """Prints the PDF, yielding the share that is done after each step.

    If `keep()` is true at the end, the layout is added to the project, and its name is returned.
    It has the first MOST_SHEETS sheets. The others are printed from layouts that are then dropped.
    """
    volumes = _volumes(document.sections)
    layouts: list[QgsPrintLayout] = []
    layers: list[QgsMapLayer] = []
    try:
        with _pdf_writer(path, document.title) as (writer, painter):
            printed = 0
            for volume, sections in enumerate(volumes):
                layout = _new_layout(project)
                layouts.append(layout)
                pages = Pages(layout, document.title, printed)
                if volume == 0:
                    _add_title(pages, document)
                # Laying a volume out counts for half of its progress, and printing for the rest.
                for index, section in enumerate(sections):
                    for _ in add_section(pages, section, layers):
                        yield (volume + index / len(sections) / 2) / len(volumes)
                for page in range(pages.count):
                    if printed:
                        writer.newPage()
                    QgsLayoutExporter(layout).renderPage(painter, page)
                    printed += 1
                    yield (volume + 0.5 + page / pages.count / 2) / len(volumes)
                if volume > 0:
                    sip.delete(layouts.pop())
        if not keep():
            return None
        return _add_to_project(project, layouts.pop(), layers, document.title)
    finally:
        for layout in layouts:  # now, or another thread's garbage collector might delete them
            sip.delete(layout)


def sheets_left_out(document: Document) -> int:
    """How many sections the PDF has that the layout in the project lacks."""
    return sum(len(sections) for sections in _volumes(document.sections)[1:])


def _volumes(sections: tuple[Section, ...]) -> list[tuple[Section, ...]]:
    """The sections, split so that no part has more than MOST_SHEETS that start a page."""
    sheets = [index for index, section in enumerate(sections) if section.new_page]
    starts = [0, *sheets[MOST_SHEETS::MOST_SHEETS]]
    ends = [*starts[1:], len(sections)]
    return [sections[start:end] for start, end in zip(starts, ends)]


def _add_title(pages: Pages, document: Document) -> None:
    pages.new_page()
    pages.write(document.title, pages.fonts.title)
    pages.write(document.byline, pages.fonts.small)


def _new_layout(project: QgsProject) -> QgsPrintLayout:
    layout = QgsPrintLayout(project)
    layout.undoStack().blockCommands(True)
    # Text stays text, which can be searched and copied, here and in the user's own exports.
    as_text = Qgis.TextRenderFormat.AlwaysText
    layout.renderContext().setTextRenderFormat(as_text)
    layout.setCustomProperty("pdfTextFormat", int(as_text))
    return layout


@contextmanager
def _pdf_writer(path: Path, title: str) -> Iterator[tuple[QPdfWriter, QPainter]]:
    """A PDF to print page by page, since QGIS's own export of all the pages can't be cancelled.

    The file only takes its name once it is whole.
    """
    draft = path.with_name(f".{path.name}.unfinished")
    writer = QPdfWriter(str(draft))
    painter = QPainter()
    writer.setTitle(title)
    writer.setCreator("Coppice")
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(_DPI)
    failure = tr("{path} could not be written. Close it, if it is open, and check the free space.")
    try:
        if not painter.begin(writer):
            raise OSError
        try:
            yield writer, painter
        finally:
            painter.end()
        if not draft.read_bytes().rstrip().endswith(b"%%EOF"):  # Qt is silent on a full disk
            raise OSError
        draft.replace(path)
    except OSError as error:
        raise QgsProcessingException(failure.format(path=path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _add_to_project(
    project: QgsProject, layout: QgsPrintLayout, layers: list[QgsMapLayer], title: str
) -> str:
    """Adds the layout under a name that is free, which it returns, and its layers, hidden."""
    manager = project.layoutManager()
    name, number = title, 1
    while manager.layoutByName(name) is not None:
        number += 1
        name = f"{title} ({number})"
    group = add_result_group(project, tr("For the layout {name}").format(name=name), at_top=False)
    for layer in layers:
        mark_as_result(layer)
        group.addLayer(project.addMapLayer(layer, False))
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)
    layout.setName(name)
    layout.undoStack().blockCommands(False)
    manager.addLayout(layout)
    return name
