"""Dates as spreadsheets show them."""

import re
from contextlib import suppress
from datetime import datetime

from dateutil import parser

from hdflow_sandbox.tables.table import Cell

ISO = re.compile(r"\d{4}-\d\d-\d\d (?: [T\ ] \d\d:\d\d [\d:.+Z-]* )?  # 2024-01-31 09:30", re.VERBOSE)
_MONTH = r"(?: jan | feb | mar | apr | may | jun | jul | aug | sep | oct | nov | dec ) [a-z]{0,6} \.?"
_WRITTEN = re.compile(
    rf"""
    (?: (?P<either_order> \d\d? [/-] \d\d? [/-] \d{{4}} | \d\d? / \d\d? / \d\d )    # 1/31/2024    31/01/24
      | (?P<day_first> \d\d? \. \d\d? \. \d{{4}} | \d\d \. \d\d \. \d\d )           # 31.01.2024
      | \d{{4}} [/.-] \d\d? [/.-] \d\d?                                             # 2024/01/31
      | (?P<named> \d\d? [\ -] {_MONTH} [\ -] (?: \d\d ){{1,2}} )                   # 31 Jan 2024    31-Jan-24
      | {_MONTH} \ \d\d? ,? \ \d{{4}}                                               # January 31, 2024
    )
    (?: ,? \ \d\d? : \d\d (?: : \d\d )? (?: \ ? [ap]m )? )?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def looks_like_a_date(cell: Cell) -> bool:
    if isinstance(cell, str):
        return bool(ISO.fullmatch(cell) or _WRITTEN.fullmatch(cell))
    return isinstance(cell, datetime)


def read_all(cells: set[Cell], day_first: bool) -> dict[Cell, datetime] | None:
    """The date in each cell, or None unless every one has its day and month in this order."""
    dates = {}
    for cell in cells:
        if (date := cell if isinstance(cell, datetime) else _read(cell, day_first)) is None:
            return None
        dates[cell] = date
    return dates


def _read(text: str, day_first: bool) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if not (match := _WRITTEN.fullmatch(text)):
            return datetime.fromisoformat(text)
        if not match["either_order"]:
            return parser.parse(text, dayfirst=bool(match["day_first"] or match["named"]))
        date = parser.parse(text, dayfirst=day_first)
        # The parser takes the order as a hint, and swaps day and month where it must.
        if (date.day if day_first else date.month) == int(text[:2].rstrip("/-")):
            return date
    return None
