"""Finds the table in a sheet's rows: below its titles, above its totals and footnotes."""

import re
from collections import Counter
from decimal import Decimal
from itertools import pairwise
from statistics import median_high

from hdflow_sandbox.tables.columns import respell
from hdflow_sandbox.tables.dates import looks_like_a_date
from hdflow_sandbox.tables.numbers import is_missing, number
from hdflow_sandbox.tables.table import Cell, Row, Table, Unreadable, clean

MOST_CELLS = 5_000_000
TOP_ROWS = 50
"""The header is among this many rows that are not empty."""
YEARS = range(1900, 2101)
UNCOMPUTED = "#UNCOMPUTED!"
"""Stands for a formula that was saved without its value."""
SAYS_TOTAL = re.compile(
    r"""
    # Grand total:
    (?: grand\ | sub-? )? (?: total[se]? | totaal | sum | summe | gesamt\w* | 合计 | 合計 | итого ) \b
    """,
    re.VERBOSE | re.IGNORECASE,
)


def table_in(raw: list[Row], separator: str = "") -> Table | None:
    """None if every cell is empty."""
    rows = [row for number, cells in raw if (row := Row(number, list(map(clean, cells)))).filled]
    if not rows:
        return None
    at = _header_at(rows[:TOP_ROWS])
    titles, header, body = rows[:at], rows[at], rows[at + 1 :]
    notes = [f"Above the table: {row}" for row in titles]
    below = _cut_footnotes(header, body)
    if separator and (wide := next((row for row in body if any(row.cells[len(header.cells) :])), None)):
        raise Unreadable(
            f"Row {wide.number} has {len(wide.cells)} cells, and the header in row {header.number} has "
            f"{len(header.cells)}. Put quotes around text that holds {separator!r}"
        )
    doubts = []
    if _is_data(header, body):
        doubts.append(f"Row {header.number} is read as data, and not as the names of the columns.")
        header, body = Row(0, []), [header, *body]
    table = _squared(header, body)
    table.notes, table.doubts = notes, doubts
    _cut_units(table)
    if table.rows and UNCOMPUTED in table.rows[-1].cells and _says_total(table.rows[-1]):
        table.rows.pop()
    if formula := next((row for row in table.rows if UNCOMPUTED in row.cells), None):
        raise Unreadable(f"Row {formula.number} has a formula with no value. Open it in a spreadsheet and save it")
    respell(table, separator)
    _cut_totals(table)
    table.notes += [f"Below the table: {row}" for row in below]
    return table


def _is_value(cell: Cell) -> bool:
    return number(cell) is not None or looks_like_a_date(cell)


def _has_values(row: Row) -> bool:
    return any(map(_is_value, row.cells))


def _header_at(rows: list[Row]) -> int:
    """The first row of about the table's width, unless a fuller row of names follows it."""
    usual = median_high([len(row.filled) for row in rows if len(row.filled) > 1] or [1])
    # The corner above a column of labels is often empty.
    widths = [len(row.filled) + (row.cells[0] == "" and all(row.cells[1:usual])) for row in rows]
    first = found = next(at for at, width in enumerate(widths) if 2 * width > usual)
    for at in range(first + 1, len(rows) - 1):
        if _has_values(rows[at]):
            continue
        width, above = len(rows[at].filled), max(widths[:at])
        follows_details = above <= 2 and rows[at].number > rows[at - 1].number + 1
        heads_values = any(map(_has_values, rows[at + 1 : at + 3]))
        is_new = rows[at].cells != rows[found].cells and not any(map(is_missing, rows[at].filled))
        fuller = width > above and (heads_values or follows_details)
        if is_new and (fuller or (width == above == usual and follows_details and heads_values)):
            found = at
    return found


def _is_data(header: Row, body: list[Row]) -> bool:
    """Whether the first row is like the next. Years, and numbers that count up beside a name, are headings."""
    numbers = [read.value() for cell in header.cells if (read := number(cell))]
    if not body or not all(value.is_finite() for value in numbers) or all(value in YEARS for value in numbers):
        return False
    if 1 < len(numbers) < len(header.cells) and all(b - a == 1 for a, b in pairwise(numbers)):
        return False
    return all(_is_value(a) == _is_value(b) for a, b in zip(header.cells, body[0].cells, strict=False) if b != "")


def _cut_footnotes(header: Row, body: list[Row]) -> list[Row]:
    """Lone cells of text that an empty row sets apart from the table's end."""
    start = len(body)
    while start > 1 and len(body[start - 1].filled) == 1 < len(header.filled) and not _has_values(body[start - 1]):
        start -= 1
    start = next((at for at in range(start, len(body)) if body[at].number > body[at - 1].number + 1), len(body))
    footnotes, body[start:] = body[start:], []
    return footnotes


def _squared(header: Row, body: list[Row]) -> Table:
    """Without the columns that hold nothing, or a repeat of the header, as joined files have."""
    used = sorted({at for row in (header, *body) for at, cell in enumerate(row.cells) if cell != ""})
    if len(used) * len(body) > MOST_CELLS:
        raise Unreadable(f"It has {len(used) * len(body):,} cells, and the limit is {MOST_CELLS:,}")

    def cells(row: Row) -> list[Cell]:
        return [row.cells[at] if at < len(row.cells) else "" for at in used]

    names, seen = [], Counter[str]()
    for place, cell in enumerate(cells(header), 1):
        name = " ".join(str(cell).removesuffix(" 00:00:00").split()) or f"column_{place}"
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    repeats = not _has_values(header) and len(used) > 1
    return Table(names, [Row(row.number, cells(row)) for row in body if not (repeats and row.cells == header.cells)])


def _cut_units(table: Table) -> None:
    """A first row that has words only where the rows below it have numbers or dates."""
    if len(table.rows) < 2 or _has_values(first := table.rows[0]) or len(table.names) < 2:
        return
    units = {at: cell for at, cell in enumerate(first.cells) if not is_missing(cell)}
    of_values = [at for at in units if any(_is_value(row.cells[at]) for row in table.rows[1:TOP_ROWS])]
    if of_values and all(at in of_values or str(units[at]).startswith(("(", "[")) for at in units):
        del table.rows[0]
        table.notes += [f"{table.names[at]} is in {units[at]}." for at in of_values]


def _says_total(row: Row) -> bool:
    label = next((cell for cell in row.filled if not _is_value(cell)), "")
    return bool(SAYS_TOTAL.match(str(label)))


def _cut_totals(table: Table) -> None:
    """Takes out a last row that adds up the others, since a program's own sum would count them twice."""
    if len(table.rows) > 2:
        last = table.rows[-1]
        sums = [_adds_up(table.column(at)) for at, cell in enumerate(last.cells) if number(cell)]
        is_unlabelled = len(sums) == len(last.filled) < len(table.rows[-2].filled) and all(sums)
        if any(sums) and (_says_total(last) or is_unlabelled):
            table.notes.append(f"A last row of totals is left out: {table.rows.pop()}")
    labels = ((row, cell) for row in table.rows for cell in row.cells[:2] if isinstance(cell, str))
    if row := next((row for row, label in labels if SAYS_TOTAL.match(label) and _has_values(row)), None):
        table.doubts.append(f"Row {row.number} may be a total of other rows, and is kept: {row}")


def _adds_up(column: list[Cell]) -> bool:
    *parts, total = (read.value() if (read := number(cell)) else Decimal(0) for cell in column)
    if not all(value.is_finite() for value in (*parts, total)):
        return False
    # The parts may have been rounded after they were added.
    return total != 0 and abs(sum(parts) - total) <= abs(total) / 200
