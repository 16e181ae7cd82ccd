"""Lays a report out and prints it, in steps that are short enough for the main thread."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Callable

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

from ..layers.results import add_result_group, mark_as_result
from ..wording import tr
from .blocks import add_section
from .pages import Pages

# A layout holds all its pictures in memory, and QGIS loads them whenever it opens the project.
MOST_SHEETS = 30
_DPI = 300
_Steps = Generator[float, None, Any]  # each gives the share that is done


def print_report(
    content: dict[str, Any], path: Path, project: QgsProject, keep: Callable[[], bool]
) -> _Steps:
    """Returns the name of the layout, if that is kept in the project.

    It has the first MOST_SHEETS sheets. The others are printed from layouts that are then dropped.
    """
    volumes = _volumes(content["sections"])
    layouts: list[QgsPrintLayout] = []
    layers: list[QgsMapLayer] = []
    try:
        with _pdf(path, content["title"]) as (writer, painter):
            printed = 0
            for number, sections in enumerate(volumes):
                layouts.append(layout := _new_layout(project))
                pages = Pages(layout, content["title"], printed)
                if number == 0:
                    pages.turn()
                    pages.write(content["title"], pages.fonts.title)
                    pages.write(content["byline"], pages.fonts.small)
                for done, section in enumerate(sections):
                    for _ in add_section(pages, section, layers):
                        yield (number + done / len(sections) / 2) / len(volumes)
                for page in range(pages.count):
                    if printed:
                        writer.newPage()
                    QgsLayoutExporter(layout).renderPage(painter, page)
                    printed += 1
                    yield (number + 0.5 + page / pages.count / 2) / len(volumes)
                if number:
                    sip.delete(layouts.pop())
        return _keep(project, layouts.pop(), layers, content["title"]) if keep() else None
    finally:
        for layout in layouts:  # here, so that no other thread comes to collect them
            sip.delete(layout)


def sheets_left_out(content: dict[str, Any]) -> int:
    """Of the layout that is kept."""
    return sum(map(len, _volumes(content["sections"])[1:]))


def _volumes(sections: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    sheets = [number for number, section in enumerate(sections) if section["new_page"]]
    starts = [0, *sheets[MOST_SHEETS::MOST_SHEETS]]
    return [sections[start:end] for start, end in zip(starts, [*starts[1:], len(sections)])]


def _new_layout(project: QgsProject) -> QgsPrintLayout:
    layout = QgsPrintLayout(project)
    layout.undoStack().blockCommands(True)
    # As text, which can be searched and copied: now, and when they export it themselves.
    as_text = Qgis.TextRenderFormat.AlwaysText
    layout.renderContext().setTextRenderFormat(as_text)
    layout.setCustomProperty("pdfTextFormat", int(as_text))
    return layout


@contextmanager
def _pdf(path: Path, title: str) -> Iterator[tuple[QPdfWriter, QPainter]]:
    """QGIS's own export takes all the pages in one go, with no chance to cancel."""
    draft = path.with_name(f".{path.name}.unfinished")
    writer, painter = QPdfWriter(str(draft)), QPainter()
    writer.setTitle(title)
    writer.setCreator("Coppice")
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(_DPI)
    refusal = tr("{path} could not be written. Close it, if it is open, and check the free space.")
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
        raise QgsProcessingException(refusal.format(path=path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _keep(
    project: QgsProject, layout: QgsPrintLayout, layers: list[QgsMapLayer], title: str
) -> str:
    manager = project.layoutManager()
    names = (title if number == 1 else f"{title} ({number})" for number in count(1))
    name = next(name for name in names if manager.layoutByName(name) is None)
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
