"""Reads the rows of a user's JSON Lines, JSON, CSV or xlsx file, as editors and spreadsheets save them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hdflow_lab.errors import LabError
from hdflow_lab.rows import delimited, objects, workbook
from hdflow_lab.rows.row import MAX_FILE_BYTES, Row, is_blank, name_of
from hdflow_lab.steps import log_console
from hdflow_sandbox.readers import Unreadable
from hdflow_sandbox.readers.documents import is_json
from hdflow_sandbox.readers.text import UNICODE, decodings, unfenced

__all__ = ["AS_NAMED", "Layout", "Row", "read_rows", "read_text"]


@dataclass(frozen=True)
class Layout:
    """Where a file has its fields."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of each field that is not under its own name. An empty one leaves the field out."""
    sheet: str | None = None


AS_NAMED = Layout()


def read_rows(path: Path, key: str, layout: Layout = AS_NAMED, wanted: Collection[str] | None = None) -> list[Row]:
    """The file's rows. `key` names a field by which a table's header is found. `wanted` limits their fields."""
    columns = {name: name_of(heading) for name, heading in layout.columns.items()}
    try:
        found = _read(path, columns.get(key) or key, layout.sheet)
        filled = (row for row in found if not all(is_blank(value) for _, value in row.cells))
        rows = [replace(row, fields=_fields(row, columns, wanted)) for row in filled]
    except Unreadable as error:
        raise LabError(f"{path} cannot be read. {error}.") from error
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
    _require_file(path)
    if (suffix := path.suffix.lower()) in (".xlsx", ".xlsm"):
        return workbook.read(path, key, sheet)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise Unreadable("Save it as CSV, JSON Lines or xlsx")
    text = unfenced(_text(path))
    return (objects.read if suffix not in (".csv", ".tsv") and is_json(text) else delimited.read)(text, key)


def read_text(path: Path) -> str:
    """A file that is one text, however it was saved."""
    _require_file(path)
    try:
        return _text(path)
    except Unreadable as error:
        raise LabError(f"{path} cannot be read. {error}.") from error


def _require_file(path: Path) -> None:
    if path.is_dir():
        raise LabError(f"{path} is a folder. Name a file.")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise LabError(f"{path} has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}.")


def _text(path: Path) -> str:
    """A row is sent as it is read, so a code page that seems to be another than the usual one is not guessed at."""
    if (data := path.read_bytes()).startswith(b"%PDF-"):
        raise Unreadable("It is a PDF. Save its text as a text file")
    first, *others = decodings(data)
    if first.encoding not in UNICODE and first.words():
        if better := next((each for each in first.rivals(others) if each.match < first.match), None):
            raise Unreadable(f"It is not UTF-8, and could be {better.encoding} or {first.encoding}. Save it in UTF-8")
        log_console().print(f"{path} is read as {first.encoding}. If its letters come out wrong, save it in UTF-8.")
    return first.text()


def _fields(row: Row, columns: dict[str, str], wanted: Collection[str] | None) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for heading, value in row.cells:
        # pandas writes an empty cell as NaN.
        if is_blank(value) or (isinstance(value, objects.Numeral) and value == "NaN") or not (own := name_of(heading)):
            continue
        for name in [name for name in columns if columns[name] == own] or [own] * (own not in columns):
            if (wanted is None or name in wanted) and fields.setdefault(name, value) != value:
                raise ValueError(f"line {row.line}: `{own}` is given twice, with different values")
    return fields
