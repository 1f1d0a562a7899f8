"""Reads and writes CSV, tab-separated text and Markdown's tables."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from decimal import Decimal
from itertools import islice

from hdflow_sandbox.tables.numbers import number
from hdflow_sandbox.tables.table import Cell, Row, Unreadable

SEPARATORS = "\t;|,"
"""On a tie the first wins: decimal commas can split every row as evenly as the real separator does."""
SAMPLE_CHARACTERS = 65_536

NAMES_ITS_SEPARATOR = re.compile(r""" "? sep= (.) "? [,;\t]* (?=\n)  # sep=; """, re.VERBOSE | re.IGNORECASE)
MARKDOWN_RULE = re.compile(r"^ (?=.*\|) (?=.*-) [-|:\ ]+ $  # |---|--:|", re.VERBOSE | re.MULTILINE)
_BAR = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(\*\*|__|`)(.+)\1")


def rows_in(text: str) -> tuple[list[Row], str]:
    """The rows, and what separates their cells."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if named := NAMES_ITS_SEPARATOR.match(text):
        return list(_rows(text[named.end() :], named[1])), named[1]
    sample = text[:SAMPLE_CHARACTERS]
    separator = max(SEPARATORS, key=lambda each: _evenness(sample, each))
    if "|" in sample and MARKDOWN_RULE.search(sample) and separator == "|":
        return list(_markdown_rows(text)), "|"
    if _is_one_column(sample, separator):
        separator = "\t"
    return list(_rows(text, separator)), separator


def written(grid: Iterable[list[Cell]], separator: str = ",") -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows(map(spelt, cells) for cells in grid)
    return out.getvalue()


def spelt(cell: Cell) -> Cell:
    if isinstance(cell, datetime):
        return str(cell.date() if cell.time() == time() and not cell.tzinfo else cell)
    return f"{cell:f}" if isinstance(cell, Decimal) else cell


def _evenness(sample: str, separator: str) -> int:
    """How many of the first rows it splits into the same number of cells."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), 200)
    return max(Counter(len(cells) for cells in rows if len(cells) > 1).values(), default=0)


def _is_one_column(sample: str, separator: str) -> bool:
    """A lone column has no separator, so its decimal commas are saved without quotes."""
    lines = [line.strip() for line in sample.split("\n", 200)[:200] if line.strip()]
    if separator != "," or not lines or "," in lines[0]:
        return False
    return all(number(line) for line in lines[1:-1] or lines[1:] if "," in line) and not lines[-1].count('"')


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=separator, skipinitialspace=True)
    cells: list[str] = []
    line = start = 1
    for cells in reader:
        start, line = line, reader.line_num + 1
        yield Row(start, list(cells))
    # Only a quote that is never closed swallows the empty line that was added.
    if cells:
        raise Unreadable(f'Row {start} opens a quote that is never closed. Double a quote (") inside a cell')


def _markdown_rows(text: str) -> Iterator[Row]:
    for place, line in enumerate(text.split("\n"), 1):
        if not MARKDOWN_RULE.match(line):
            cells = _BAR.split(line.strip().removeprefix("|"))
            cells = [cell.strip().replace("\\|", "|").replace("\\$", "$") for cell in cells]
            yield Row(place, [match[2] if (match := _EMPHASIS.fullmatch(cell)) else cell for cell in cells])
