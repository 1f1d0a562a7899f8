"""What the readers of files share."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Cell = Any
"""Text, with "" for an empty cell, or a value that the format or a reader has typed."""

LONGEST_QUOTE = 200
_INVISIBLE = {0xA0: " ", 0x202F: " ", 0x2009: " ", 0x200B: None, 0xFEFF: None, 0: None, 0x1A: None}


class Unreadable(Exception):
    """Says why, in words for the caller."""


class Row(NamedTuple):
    number: int
    """Its place in the file, from 1."""
    cells: list[Cell]

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]

    def __str__(self) -> str:
        return " | ".join(map(str, self.filled))[:LONGEST_QUOTE]


@dataclass
class Table:
    names: list[str]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    """What the model should know, and the cells no longer say: titles, units, a row of totals."""
    doubts: list[str] = field(default_factory=list)
    """What may have been misread. The caller is warned of these too."""

    def column(self, at: int) -> list[Cell]:
        return [row.cells[at] for row in self.rows]

    def grid(self) -> list[list[Cell]]:
        return [self.names, *(row.cells for row in self.rows)]


def clean(cell: Cell) -> Cell:
    """Without the differences that a reader cannot see."""
    if not isinstance(cell, str):
        return "" if cell is None else cell
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return unicodedata.normalize("NFC", cell).translate(_INVISIBLE).strip()
