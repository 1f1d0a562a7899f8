"""Gives each column of a table one plain spelling of its numbers or dates."""

import re
import unicodedata
from collections import Counter
from datetime import datetime

from openpyxl.utils.datetime import from_excel

from hdflow_sandbox.tables import dates
from hdflow_sandbox.tables.numbers import CURRENCY, PLAIN, SPREADSHEET_ERROR, Number, is_missing, number
from hdflow_sandbox.tables.table import Cell, Table, Unreadable

NAMES_A_DATE = re.compile(r"(?<![a-z]) (?: date | datum | fecha ) (?![a-z])  # order_date", re.VERBOSE | re.IGNORECASE)
LONGEST_LABEL = 60
SERIAL_DATES = (25_569, 73_051)
"""What a spreadsheet stores for 1970 and for 2100."""


def respell(table: Table, separator: str = "") -> None:
    """A column's own cells settle its decimal mark, then the other columns, and then the separator."""
    columns = [_Column(table, at) for at in range(len(table.names))]
    marks = {mark for column in columns for mark in column.marks}
    for column in columns:
        if column.is_numeric and not column.read_serial_dates():
            column.read_numbers(column.marks or marks, separator)
        elif not column.is_numeric:
            column.read_dates()
            column.compare_spellings()


class _Column:
    def __init__(self, table: Table, at: int) -> None:
        self._table, self._at, self._name = table, at, table.names[at]
        cells = Counter(table.column(at))
        self._missing = [cell for cell in cells if is_missing(cell)]
        self._values = [cell for cell in cells if not is_missing(cell)]
        self._numbers: dict[Cell, Number] = {cell: read for cell in self._values if (read := number(cell))}
        self._others = [cell for cell in self._values if cell not in self._numbers]
        numbers, others = (sum(cells[cell] for cell in kind) for kind in (self._numbers, self._others))
        self.is_numeric = numbers >= max(others, 1)
        sure = (read.readings for read in self._numbers.values() if len(read.readings) == 1)
        self.marks = {mark for readings in sure for mark in readings} if self.is_numeric else set()

    def read_numbers(self, marks: set[str], separator: str) -> None:
        units = {read.unit: cell for cell, read in self._numbers.items() if any(read.readings.values())}
        # Accounts give the currency in their first row only.
        if any(map(CURRENCY.fullmatch, units)):
            units.pop("", None)
        if len(units) > 1:
            first, second, *_ = units.values()
            self._doubt(first, f"and others such as {second!r} differ in their units, so the column is left as text")
            return
        if self._others:
            self._doubt(self._others[0], "is not a number, so the column is read as text")
        if errors := [cell for cell in self._missing if SPREADSHEET_ERROR.fullmatch(cell)]:
            self._doubt(errors[0], "is a spreadsheet's error, and counts as empty")
        mark = self._decimal_mark(marks, separator)
        values = {cell: read.value(mark) for cell, read in self._numbers.items()}
        written = (cell for cell in values if isinstance(cell, str))
        if not all(PLAIN.fullmatch(cell) and float(cell) == float(values[cell]) for cell in written):
            self._replace(values)
        self._replace(dict.fromkeys(self._missing, ""))
        self._table.notes += [f"{self._name} is in {unit}." for unit in units if unit]

    def read_dates(self) -> None:
        if not self._values or not all(map(dates.looks_like_a_date, self._values)):
            return
        if all(isinstance(cell, datetime) or dates.ISO.fullmatch(cell) for cell in self._values):
            self._replace(dict.fromkeys(self._missing, ""))
            return
        one, other = (dates.read_all(set(self._values), day_first) for day_first in (True, False))
        if one and other and one != other:
            unsure = next(cell for cell in self._values if one[cell] != other[cell])
            self._doubt(unsure, "may have its day or its month first, so the dates are left as text")
        elif read := one or other:
            self._replace(read | dict.fromkeys(self._missing, ""))
        else:
            self._doubt(self._values[0], "and the dates below it fit no one order of day and month, so they are text")

    def compare_spellings(self) -> None:
        """`Acme` and `ACME.` may be one customer or two codes, so both stay as they are."""
        first: dict[str, str] = {}
        for cell in (cell for cell in self._values if isinstance(cell, str) and len(cell) <= LONGEST_LABEL):
            folded = " ".join(unicodedata.normalize("NFKC", cell).casefold().rstrip(".").split())
            if (other := first.setdefault(folded, cell)) != cell and folded not in ("true", "false"):
                self._doubt(
                    cell, f"may mean the same as {other!r}, and a program tells them apart unless it folds them"
                )
                return

    def read_serial_dates(self) -> bool:
        if self._others or not NAMES_A_DATE.search(self._name):
            return False
        days = {cell: float(read.readings.get(".", 0)) for cell, read in self._numbers.items()}
        if not all(SERIAL_DATES[0] <= day <= SERIAL_DATES[1] for day in days.values()):
            return False
        self._doubt(self._values[0], "is read as a spreadsheet's serial number for a date")
        self._replace({cell: from_excel(day) for cell, day in days.items()})
        return True

    def _decimal_mark(self, marks: set[str], separator: str) -> str:
        unsure = next((cell for cell, read in self._numbers.items() if read.is_ambiguous), None)
        if unsure is None or marks == {"."}:
            return "."
        point, comma = (f"{self._numbers[unsure].readings[mark].normalize():f}" for mark in ".,")
        if marks == {","}:
            if separator != ";" and not self.marks:
                self._doubt(unsure, f"is read as {comma}, not as {point}, since other columns have decimal commas")
            return ","
        if separator == ";" or len(self.marks) > 1:
            raise Unreadable(
                f"{self._place(unsure)} may mean {point} or {comma}, and the other numbers do not settle it. "
                "Save the file with commas between its cells, decimal points and no thousands separators"
            )
        if separator != "," and "," in unsure:
            self._doubt(unsure, f"is read as {point}, not as {comma}")
        return "."

    def _replace(self, values: dict[Cell, Cell]) -> None:
        for _, cells in self._table.rows:
            cells[self._at] = values.get(cells[self._at], cells[self._at])

    def _doubt(self, cell: Cell, why: str) -> None:
        self._table.doubts.append(f"{self._place(cell)} {why}.")

    def _place(self, cell: Cell) -> str:
        row = next(row for row in self._table.rows if row.cells[self._at] == cell)
        return f"Row {row.number}, column {self._name[:60]}: {str(cell)[:60]!r}"
