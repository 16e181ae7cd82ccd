"""One table as a GeoPackage, a CSV file and a workbook. Users' text stays text in each."""

from __future__ import annotations

import csv
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import xlsxwriter

from ..analysis.patch_table import Patches
from ..arrays import Array
from ..imagery.grid import Grid
from ..outputs.geopackage import write_table
from .staging import staged_file

MOST_ROWS = 1_000_000  # a worksheet holds little more
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def write_tables(
    out: Path, name: str, table: Patches, grid: Grid, overwrite: bool
) -> dict[str, str]:
    """Returns the three files, as `path`, `csv` and `xlsx`."""
    stem = out.stem if out.suffix.lower() in (".gpkg", ".csv", ".xlsx") else out.name
    suffixes = {"path": "gpkg", "csv": "csv", "xlsx": "xlsx"}
    paths = {key: out.with_name(f"{stem}.{suffix}") for key, suffix in suffixes.items()}
    with ExitStack() as stack:
        layer, text, workbook = (
            stack.enter_context(staged_file(p, overwrite)) for p in paths.values()
        )
        write_table(layer, name, table.outlines, table.columns, grid, shape="MultiPolygon")
        write_csv(text, _rows_of(table))
        _write_workbook(workbook, name, table)
    return {key: str(path) for key, path in paths.items()}


def with_free_names(theirs: dict[str, Array], taken: Collection[str]) -> dict[str, Array]:
    """A user's field that is named like one of ours gets a mark, so that both are kept."""
    used, renamed = {name.casefold() for name in (*taken, "fid", "geom")}, {}
    for name, values in theirs.items():
        while name.casefold() in used:
            name += "_"
        used.add(name.casefold())
        renamed[name] = values
    return renamed


def _rows_of(table: Patches) -> Iterator[list[object]]:
    """The header, and then plain values, with None for one that is missing."""
    yield list(table.columns)
    for row in zip(*(values.tolist() for values in table.columns.values()), strict=True):
        yield [None if value != value else value for value in row]


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel goes by the mark
        csv.writer(file).writerows(
            [
                f"'{v}" if isinstance(v, str) and v.lstrip(" ").startswith(_FORMULA) else v
                for v in row
            ]
            for row in rows
        )


def _write_workbook(path: Path, name: str, table: Patches) -> None:
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "constant_memory": True,
        "nan_inf_to_errors": True,
    }
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet(name)
        # Without this, text in braces is still taken for a formula. No text is no cell.
        sheet.add_write_handler(
            str,
            lambda _, row, column, text, *rest: (
                sheet.write_string(row, column, text) if text else 0
            ),
        )
        sheet.freeze_panes(1, 0)
        for column, heading in enumerate(table.columns):
            sheet.set_column(column, column, max(len(heading) + 3, 11))
        for number, row in enumerate(_rows_of(table)):
            sheet.write_row(number, 0, row)
        sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
