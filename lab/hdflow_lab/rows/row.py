"""A row of a user's file, whatever its format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

MAX_FILE_BYTES = 256 * 2**20
MAX_LINES_ABOVE_HEADER = 50


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[tuple[str, Any]]
    """Every heading and value, as the file has them."""
    in_table: bool = False
    separator: str | None = None
    """What separates the cells, in a table that is text."""
    fields: dict[str, Any] = field(default_factory=dict)
    """By lower-case name. Empty cells and nulls are left out."""


def name_of(heading: str) -> str:
    return " ".join(heading.split()).rstrip(":").lower()


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def header_among(lines: Sequence[Sequence[str]], key: str) -> int | None:
    """Which of these lines heads a column with `key`. One with several headings wins over a title."""
    found = [at for at, cells in enumerate(lines) if key in map(name_of, cells)]
    return min(found, key=lambda at: sum(not is_blank(cell) for cell in lines[at]) == 1, default=None)


def below(
    header: Sequence[str], lines: Iterable[tuple[int, Sequence[str]]], separator: str | None = None
) -> Iterator[Row]:
    for line, values in lines:
        cells = list(zip_longest(header, values, fillvalue=""))
        # Joined files repeat their header.
        if not all(name_of(value) == name_of(heading) for heading, value in cells if heading):
            yield Row(line, cells, in_table=True, separator=separator)
