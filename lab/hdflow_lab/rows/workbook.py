"""A sheet of an xlsx workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, Self

import openpyxl
from openpyxl.styles.numbers import STRIP_RE

from hdflow_lab.rows.row import MAX_FILE_BYTES, MAX_LINES_ABOVE_HEADER, Row, below, header_among, name_of


class Cell(str):
    """A cell that is not text, as text. It remembers what it was, so that it can be written back."""

    value: Any
    number_format: str

    def __new__(cls, value: Any, number_format: str) -> Self:
        cell = super().__new__(cls, _spelt(value, number_format))
        cell.value, cell.number_format = value, number_format
        return cell


def read(path: Path, key: str, sheet: str | None) -> list[Row]:
    """A formula counts as the value that was saved with it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if (size := sum(part.file_size for part in archive.infolist())) > MAX_FILE_BYTES:
                raise ValueError(f"unpacked, has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")
        # openpyxl warns of each feature that it would not save again.
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            chosen, above = _sheet(book.worksheets, key, sheet)
            lines = islice(enumerate(_lines(chosen), 1), above, None)
            return list(below(next(lines)[1], lines))
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:  # A fault in XML is a SyntaxError.
        raise ValueError("is no workbook that can be read. Save it as CSV, or as xlsx with no password") from error


def _sheet(sheets: list[Any], key: str, name: str | None) -> tuple[Any, int]:
    """The one sheet that has the column, and how many rows stand above its header."""
    named = [
        sheet for sheet in sheets if (name_of(sheet.title) == name_of(name) if name else sheet.sheet_state == "visible")
    ]
    if not named:
        raise ValueError(f"has no sheet {name!r}, only {_titles(sheets)}")
    tops = [(sheet, header_among(list(islice(_lines(sheet), MAX_LINES_ABOVE_HEADER)), key)) for sheet in named]
    found = [(sheet, above) for sheet, above in tops if above is not None]
    if not found:
        raise ValueError(f"in {_titles(named)}: no column is headed `{key}`")
    if len(found) > 1:
        raise ValueError(f"has `{key}` on the sheets {_titles([sheet for sheet, _ in found])}. Pick one with --sheet")
    return found[0]


def _titles(sheets: list[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)


def _lines(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    for cells in sheet.iter_rows():
        line = [_cell(cell) for cell in cells]
        while line and not line[-1]:
            line.pop()
        yield line


def _cell(cell: Any) -> str:
    if cell.value is None or isinstance(cell.value, str):
        return cell.value or ""
    return Cell(cell.value, cell.number_format or "General")


def _spelt(value: Any, number_format: str) -> str:
    """With the 15 digits that a spreadsheet keeps, whatever its format hides."""
    match value:
        case bool():
            return str(value)
        case int() | float() if "%" in STRIP_RE.sub("", number_format).replace("\\%", ""):
            return f"{100 * value:.15g}%"
        case float():
            return f"{value:.15g}"
        case datetime() if value.time() == time():
            return str(value.date())
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
