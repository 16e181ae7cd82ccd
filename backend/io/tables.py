"""Tables as CSV files and workbooks. A user's text stays text, and never runs as a formula."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from ..arrays import Array

MOST_ROWS = 1_000_000  # a worksheet holds little more
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LEAST_COLUMN_WIDTH = 11


def rows_of(columns: Mapping[str, Array]) -> Iterator[list[object]]:
    """The header, and then plain values, with None for one that is missing."""
    yield list(columns)
    for row in zip(*(values.tolist() for values in columns.values()), strict=True):
        yield [None if is_missing(value) else value for value in row]


def is_missing(value: object) -> bool:
    """Whether an attribute is null. A column of numbers has NaN for that."""
    return value is None or value != value


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    # Excel reads a file as UTF-8 only if it starts with a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        for row in rows:
            writer.writerow([_escaped(value) for value in row])


def write_workbook(path: Path, name: str, columns: Mapping[str, Array]) -> None:
    """One worksheet, with a frozen header that has filters."""
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "constant_memory": True,
        "nan_inf_to_errors": True,
    }
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet(name)
        sheet.add_write_handler(str, _write_text)
        sheet.freeze_panes(1, 0)
        for column, heading in enumerate(columns):
            sheet.set_column(column, column, max(len(heading) + 3, _LEAST_COLUMN_WIDTH))
        for number, row in enumerate(rows_of(columns)):
            sheet.write_row(number, 0, row)
        sheet.autofilter(0, 0, number, len(columns) - 1)


def _escaped(value: object) -> object:
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def _write_text(sheet: Worksheet, row: int, column: int, text: str, *style: object) -> int:
    """XlsxWriter's own handler takes text in braces for a formula, whatever its options say."""
    if not text:
        return 0  # handled: the cell stays empty
    return int(sheet.write_string(row, column, text))
