"""Reads the rows of a user's JSON Lines, JSON, CSV or xlsx file, as editors and spreadsheets save them."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from hdflow_lab.errors import LabError
from hdflow_lab.rows import delimited, objects, workbook
from hdflow_lab.rows.row import MAX_FILE_BYTES, Row, is_blank, name_of

__all__ = ["AS_NAMED", "Layout", "Row", "read_rows"]

ENCODINGS = ["utf-8", "windows-1252"]
"""Tried in order, after a byte-order mark. A detector that guesses takes some valid UTF-8 for something else."""


@dataclass(frozen=True)
class Layout:
    """Where a file has its fields."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of each field that is not under its own name. An empty one leaves the field out."""
    sheet: str | None = None


AS_NAMED = Layout()


def read_rows(path: Path, key: str, layout: Layout = AS_NAMED, wanted: Collection[str] | None = None) -> list[Row]:
    """The file's rows. `key` names a field by which a table's header is found. `wanted` limits their fields."""
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise LabError(f"{path} has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}.")
    columns = {name: name_of(heading) for name, heading in layout.columns.items()}
    try:
        found = _read(path, columns.get(key) or key, layout.sheet)
        filled = (row for row in found if not all(is_blank(value) for _, value in row.cells))
        rows = [replace(row, fields=_fields(row, columns, wanted)) for row in filled]
    except json.JSONDecodeError as error:
        raise LabError(f"{path}, line {error.lineno}: not JSON at column {error.colno}: {error.msg}.") from error
    except RecursionError as error:
        raise LabError(f"{path} is nested too deeply to be a list of rows.") from error
    except ValueError as error:
        hint = f". If it has another heading, give --column {key}=HEADING" * ("is headed `problem`" in str(error))
        raise LabError(f"{path}, {error}{hint}.") from error
    if not rows:
        raise LabError(f"{path} has no rows.")
    headings = dict.fromkeys(heading for row in rows for heading, _ in row.cells if heading)
    if absent := {*columns.values()} - {"", *map(name_of, headings)}:
        raise LabError(f"{path} has no column `{min(absent)}`, only {', '.join(f'`{name}`' for name in headings)}.")
    return rows


def _read(path: Path, key: str, sheet: str | None) -> Iterable[Row]:
    if (suffix := path.suffix.lower()) in (".xlsx", ".xlsm"):
        return workbook.read(path, key, sheet)
    decoded = UnicodeDammit(path.read_bytes() or b"\n", user_encodings=ENCODINGS).unicode_markup
    if decoded is None or suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise LabError(f"{path} is not text that can be read. Save it as CSV or JSON Lines, in UTF-8, or as xlsx.")
    text = re.sub(r"\r+\n?", "\n", decoded).replace("\ufeff", "").rstrip("\x1a")
    is_json = suffix not in (".csv", ".tsv") and objects.is_json(text)
    return (objects.read if is_json else delimited.read)(text, key)


def _fields(row: Row, columns: dict[str, str], wanted: Collection[str] | None) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for heading, value in row.cells:
        if is_blank(value) or not (own := name_of(heading)):
            continue
        for name in [name for name in columns if columns[name] == own] or [own] * (own not in columns):
            if (wanted is None or name in wanted) and fields.setdefault(name, value) != value:
                raise ValueError(f"line {row.line}: `{own}` is given twice, with different values")
    return fields
