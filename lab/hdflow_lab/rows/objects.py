"""Rows that are JSON objects: one a line, or in a list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from hdflow_lab.rows.row import Row, name_of


class Numeral(str):
    """A number as it was typed: 0.10 and 20-digit integers would not survive a float."""


_JSON = json.JSONDecoder(parse_float=Numeral, parse_int=Numeral, strict=False)
_BETWEEN_VALUES = re.compile(r"(?:[\s,]|(?://|#)[^\n]*)*+")


def is_json(text: str) -> bool:
    return text.startswith(("{", "["), _skip(text, 0))


def read(text: str, key: str) -> Iterator[Row]:
    line, counted = 1, 0
    for position, value in _values(text, key):
        line, counted = line + text.count("\n", counted, position), position
        if not isinstance(value, dict):
            raise ValueError(f'line {line}: a row must be an object, such as {{"{key}": "..."}}')
        yield Row(line, list(value.items()))


def _values(text: str, key: str) -> Iterator[tuple[int, Any]]:
    """Values that follow each other, with their positions. Lists, and objects that only wrap one, are opened."""
    position = _skip(text, 0)
    while position < len(text):
        value, end = _JSON.raw_decode(text, position)
        if isinstance(value, list):
            yield from _items(text, position)
        elif (name := _wrapper(value, key)) and (
            start := re.compile(rf'"{re.escape(name)}"\s*:\s*\[').search(text, position, end)
        ):
            yield from _items(text, start.end() - 1)
        else:
            yield position, value
        position = _skip(text, end)


def _items(text: str, bracket: int) -> Iterator[tuple[int, Any]]:
    end = bracket + 1
    while text[position := _skip(text, end)] != "]":
        value, end = _JSON.raw_decode(text, position)
        yield position, value


def _wrapper(value: Any, key: str) -> str | None:
    """The name of the one list of objects in something like `{"problems": [...]}`."""
    if not isinstance(value, dict) or key in map(name_of, value):
        return None
    names = [name for name, inner in value.items() if isinstance(inner, list) and inner and isinstance(inner[0], dict)]
    return names[0] if len(names) == 1 else None


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position
