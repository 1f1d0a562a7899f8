"""Reads and writes xlsx."""

import io
import warnings
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from hdflow_sandbox.tables.layout import UNCOMPUTED
from hdflow_sandbox.tables.table import Cell, Row, Table, Unreadable

MOST_CELLS = 400_000
"""Every program reads the workbook again, and this many cells take it about half of its time."""


def sheets_in(data: bytes) -> dict[str, list[Row]]:
    """The rows of each sheet, with the values that were saved for its formulas."""
    try:
        with warnings.catch_warnings(action="ignore"):
            sheets, formulas = _read(data, saved_values=False)
            if formulas:
                sheets, blanks = _read(data, saved_values=True)
                for sheet, row, column in formulas & blanks:
                    sheets[sheet][row].cells[column] = UNCOMPUTED
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        raise Unreadable(f"It is not an xlsx workbook, or is damaged or locked by a password ({error})") from error
    return sheets


def written(tables: dict[str, Table]) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    for name, table in tables.items():
        sheet = book.create_sheet(name)
        for cells in table.grid():
            sheet.append([_stored(sheet, cell) for cell in cells])
    book.save(out := io.BytesIO())
    return out.getvalue()


def _read(data: bytes, saved_values: bool) -> tuple[dict[str, list[Row]], set[tuple[str, int, int]]]:
    """Also the places of the formulas or, among saved values, of the cells that have none."""
    sheets: dict[str, list[Row]] = {}
    places, count = set(), 0
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=saved_values)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs state a wrong size.
            rows = sheets[sheet.title] = []
            for at, cells in enumerate(sheet.iter_rows()):
                if (count := count + len(cells)) > MOST_CELLS:
                    raise Unreadable(f"It has more than {MOST_CELLS:,} cells. Save it as CSV")
                rows.append(Row(at + 1, ["" if cell.value is None else cell.value for cell in cells]))
                for column, cell in enumerate(cells):
                    if cell.data_type == "f" or (saved_values and cell.value is None and cell.data_type == "n"):
                        places.add((sheet.title, at, column))
    return sheets, places


def _stored(sheet: Any, cell: Cell) -> Any:
    if isinstance(cell, str) and cell.startswith("="):
        text = WriteOnlyCell(sheet, cell)
        text.data_type = "s"  # Or it would become a formula.
        return text
    return None if cell == "" else cell
