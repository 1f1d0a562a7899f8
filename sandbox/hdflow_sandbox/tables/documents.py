"""Reads and writes JSON and JSON Lines."""

import json
from decimal import Decimal
from typing import Any

from hdflow_sandbox.tables import delimited
from hdflow_sandbox.tables.columns import respell
from hdflow_sandbox.tables.layout import MOST_CELLS
from hdflow_sandbox.tables.table import Cell, Row, Table, Unreadable, clean


def is_in_lines(text: str, suffix: str) -> bool:
    """By what it holds, since either kind is often saved under the other's extension."""
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text := text.strip())
    except (json.JSONDecodeError, RecursionError):
        return suffix != ".json" and not text.startswith("[")
    if end < len(text):
        return "\n" not in text[:end]
    return suffix != ".json" and not isinstance(value, list) and "\n" not in text


def value_in(text: str, in_lines: bool) -> Any:
    if not in_lines:
        return _parsed(text, 0)
    return [_parsed(line, above) for above, line in enumerate(text.split("\n")) if line.strip()]


def table_in(value: Any) -> Table | None:
    """A list of flat objects is a table."""
    if not (isinstance(value, list) and value and all(isinstance(item, dict) for item in value)):
        return None
    names = list(dict.fromkeys(name for item in value for name in item))
    is_nested = any(isinstance(cell, list | dict) for item in value for cell in item.values())
    if is_nested or not 0 < len(names) * len(value) <= MOST_CELLS:
        return None
    table = Table(names, [Row(at, [clean(item.get(name)) for name in names]) for at, item in enumerate(value, 1)])
    respell(table, ",")
    return table


def records(table: Table, originals: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The objects again, each with the keys that it had."""
    return [
        {name: _stored(cell, item[name]) for name, cell in zip(table.names, row.cells, strict=True) if name in item}
        for row, item in zip(table.rows, originals, strict=True)
    ]


def written(value: Any, in_lines: bool) -> str:
    items = value if in_lines else [value]
    return "".join(json.dumps(item, ensure_ascii=False, separators=(",", ":")) + "\n" for item in items)


def _stored(cell: Cell, original: Any) -> Any:
    if isinstance(cell, Decimal):
        return int(cell) if cell.is_finite() and cell == cell.to_integral_value() else float(cell)
    return None if cell == "" != original else delimited.spelt(cell)


def _parsed(text: str, lines_above: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {lines_above + error.lineno}, column {error.colno}"
        raise Unreadable(f"It is not JSON at {place}: {error.msg}. JSON has no comments or trailing commas") from None
    except RecursionError:
        raise Unreadable("It is nested too deeply") from None
