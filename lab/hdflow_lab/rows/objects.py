"""Rows that are JSON objects: one a line, or in a list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from hdflow_lab.rows.row import Row, name_of
from hdflow_lab.rows.workbook import Cell
from hdflow_sandbox.readers.documents import values_in


class Numeral(str):
    """A number as it was typed: 0.10 and 20-digit integers would not survive a float."""


_JSON = json.JSONDecoder(parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral, strict=False)


def read(text: str, key: str) -> Iterator[Row]:
    line, counted = 1, 0
    for position, value in _values(text, key):
        line, counted = line + text.count("\n", counted, position), position
        if not isinstance(value, dict):
            raise ValueError(f'line {line}: a row must be an object, such as {{"{key}": "..."}}')
        yield Row(line, list(value.items()))


def whole_value(text: str) -> Any:
    """The JSON that a text is, as a list if several values follow each other. Raises `Unreadable`."""
    first, *others = (value for _, value in values_in(text, _JSON))
    return [first, *others] if others else first


def dumped(value: Any) -> str:
    """JSON, with each number as it was typed."""
    match value:
        case Numeral():
            return value
        case Cell(value=int() | float() as number):
            return json.dumps(number)
        case list():
            return f"[{', '.join(map(dumped, value))}]"
        case dict():
            return "{" + ", ".join(f"{dumped(name)}: {dumped(inner)}" for name, inner in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _values(text: str, key: str) -> Iterator[tuple[int, Any]]:
    """Values that follow each other, with their positions. Lists, and objects that only wrap one, are opened."""
    for place, value in values_in(text, _JSON):
        start = place.start + 1 if isinstance(value, list) else None
        if name := _wrapper(value, key):
            bracket = re.compile(rf'"{re.escape(name)}"\s*:\s*\[').search(text, place.start, place.stop)
            start = bracket.end() if bracket else None
        items = values_in(text, _JSON, start) if start else [(place, value)]
        yield from ((inner.start, item) for inner, item in items)


def _wrapper(value: Any, key: str) -> str | None:
    """The name of the one list of objects in something like `{"problems": [...]}`."""
    if not isinstance(value, dict) or key in map(name_of, value):
        return None
    names = [name for name, inner in value.items() if isinstance(inner, list) and inner and isinstance(inner[0], dict)]
    return names[0] if len(names) == 1 else None
