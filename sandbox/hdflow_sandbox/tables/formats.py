"""Takes each file to the reader for its kind."""

import json
import re
import sys
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath

from bs4 import UnicodeDammit

from hdflow_sandbox.protocol import OUTBOX
from hdflow_sandbox.tables import delimited, documents, layout, views, workbooks
from hdflow_sandbox.tables.table import Unreadable
from hdflow_sandbox.tables.views import View

REPORT = "report.json"
MOST_SHEETS_SHOWN = 12
ENCODINGS = ["utf-8", "windows-1252"]
"""Tried in order, after a byte-order mark."""
SAVE_AS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers", ".parquet"), "xlsx or CSV"),
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".pptx"), "text"),
}
FENCED = re.compile(r"\s* ```\w* (\n .* \n) ``` \s*  # As it is copied from a chat", re.VERBOSE | re.DOTALL)


@dataclass
class Prepared:
    data: bytes
    """What programs are given under the file's name."""
    views: list[View]


def main() -> None:
    """Standard input lists the names of the files `0`, `1` and so on. Each that changes goes to the outbox."""
    (outbox := Path(OUTBOX)).mkdir()
    report: list[dict[str, object]] = []
    for place, name in enumerate(json.load(sys.stdin)):
        print(name, flush=True)  # If a limit stops the program, this says at which file.
        data = Path(str(place)).read_bytes()
        try:
            prepared = prepare(name, data)
        except Unreadable as error:
            report.append({"error": f"{error}."})
            continue
        report.append({"views": list(map(asdict, prepared.views))})
        if prepared.data != data:
            (outbox / str(place)).write_bytes(prepared.data)
    (outbox / REPORT).write_bytes(json.dumps(report, ensure_ascii=False).encode(errors="replace"))


def prepare(name: str, data: bytes) -> Prepared:
    """Raises `Unreadable`."""
    suffix = PurePath(name).suffix.lower()
    if suffix in SAVE_AS:
        raise Unreadable(f"Programs cannot read {suffix} files. Save it as {SAVE_AS[suffix]}")
    if not data.strip() and suffix in (".csv", ".tsv", ".xlsx", ".json", ".jsonl"):
        raise Unreadable("It is empty")
    if suffix in (".xlsx", ".xlsm"):
        return _workbook(name, data)
    decoded = UnicodeDammit(data or b"\n", user_encodings=ENCODINGS)
    text = re.sub(r"\r+\n?", "\n", decoded.unicode_markup or "")
    is_text = decoded.unicode_markup is not None and text.count("\0") * 50 <= len(text) and text[:4] != "PK\3\4"
    if suffix in (".csv", ".tsv", ".json", ".jsonl", ".ndjson") or (suffix == ".txt" and _has_tabs_throughout(text)):
        if not is_text:
            raise Unreadable("It is not text. Save it in UTF-8, or give it the extension of what it is")
        text = fenced[1] if (fenced := FENCED.fullmatch(text)) else text
        prepared = (_document if "json" in suffix else _delimited)(name, text, suffix)
    elif is_text and suffix in (".txt", ".md") and data:
        prepared = Prepared(text.encode(), [views.of_text(text, name)])
    elif is_text and decoded.original_encoding == "utf-8":
        return Prepared(data, [views.of_text(text, name)])
    else:
        return Prepared(data, [views.of_bytes(data, name)])
    if not (decoded.original_encoding or "").startswith("utf"):
        prepared.views[0].doubts.append(f"It is not UTF-8, and is read as {decoded.original_encoding}.")
    return prepared


def _has_tabs_throughout(text: str) -> bool:
    """Excel gives its tab-separated files the extension `.txt`."""
    counts = {line.count("\t") if line.strip().count("\t") else 0 for line in text.split("\n", 50)[:50] if line}
    return len(counts) == 1 and 0 not in counts


def _delimited(name: str, text: str, suffix: str) -> Prepared:
    if (table := layout.table_in(*delimited.rows_in(text))) is None:
        raise Unreadable("It is empty")
    options = {} if suffix == ".csv" else {"sep": "\t"}
    data = delimited.written(table.grid(), options.get("sep", ",")).encode()
    return Prepared(data, [views.of_table(table, "read_csv", name, **options)])


def _workbook(name: str, data: bytes) -> Prepared:
    sheets, tables = workbooks.sheets_in(data), {}
    for title, rows in sheets.items():
        try:
            if table := layout.table_in(rows):
                tables[title] = table
        except Unreadable as error:
            raise Unreadable(f"Sheet {title!r}: {error}") from None
    if not tables:
        raise Unreadable("It is empty")
    # `pd.read_excel(name)` reads the first sheet, which should not be a cover or a page of notes.
    tables = dict(sorted(tables.items(), key=lambda item: len(item[1].names) < 2 or not item[1].rows))
    shown = []
    for title, table in list(tables.items())[:MOST_SHEETS_SHOWN]:
        options = {"sheet_name": title} if len(tables) > 1 else {}
        shown.append(views.of_table(table, "read_excel", name, **options))
        shown[-1].sheet = options.get("sheet_name")
    if rest := list(tables)[MOST_SHEETS_SHOWN:]:
        shown[-1].notes.append(f"The other sheets are {', '.join(rest)[:500]}.")
        shown[-1].whole = None
    is_tidy = list(tables) == list(sheets) and all(
        table.grid() == [row.cells for row in sheets[title]] for title, table in tables.items()
    )
    return Prepared(data if is_tidy else workbooks.written(tables), shown)


def _document(name: str, text: str, suffix: str) -> Prepared:
    in_lines = documents.is_in_lines(text, suffix)
    value = documents.value_in(text, in_lines)
    if table := documents.table_in(value):
        if (tidied := documents.records(table, value)) != value or in_lines:
            text = documents.written(tidied, in_lines)
        view = views.of_table(table, "read_json", name, **({"lines": True} if in_lines else {}))
    else:
        text = documents.written(value, in_lines) if in_lines else text
        view = views.of_json(value, name, in_lines)
    return Prepared(text.encode(errors="backslashreplace"), [view])
