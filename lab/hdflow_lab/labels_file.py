"""A user's labels: one a line, JSON, or a table with a `label` column and perhaps a `description`."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from hdflow_lab.errors import LabError
from hdflow_lab.rows import read_rows, read_text
from hdflow_lab.rows.cells import text_of
from hdflow_lab.rows.objects import Numeral, whole_value
from hdflow_lab.rows.row import name_of
from hdflow_sandbox.readers import Unreadable
from hdflow_sandbox.readers.documents import is_json
from hdflow_sandbox.readers.text import unfenced

TABLES = ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers", ".jsonl"
_BULLET = re.compile(r"(?:[-*\u2022]|\d+[.)])\s+")


def read_labels(path: Path) -> Any:
    """As the request field has them. The request's own rules are for the caller to apply."""
    try:
        if path.suffix.lower() in TABLES:
            return _from_rows(path)
        if not is_json(text := unfenced(read_text(path))):
            return labels_in(text)
        match value := whole_value(text):
            case [dict(), *_] | {"labels": [dict(), *_]}:
                return _from_rows(path)
            case {"labels": list() | dict() as labels}:
                return _as_text(labels)
        return _as_text(value)
    except (Unreadable, ValueError) as error:
        raise LabError(f"{path} cannot be read. {error}.") from error


def labels_in(text: str) -> list[str]:
    """One a line, or else between commas."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        return [label.strip() for label in lines[0].removesuffix(",").split(",")]
    if lines and name_of(lines[0]) in ("label", "labels"):
        del lines[0]
    is_list = all(map(_BULLET.match, lines))
    return [_BULLET.sub("", line, count=1) if is_list else line for line in lines]


def _as_text(labels: Any) -> Any:
    return [str(each) if isinstance(each, Numeral) else each for each in labels] if isinstance(labels, list) else labels


def _from_rows(path: Path) -> list[str] | dict[str, str]:
    pairs = []
    for row in read_rows(path, "label", wanted=("label", "description")):
        if (label := text_of(row.fields, "label")) is None:
            raise ValueError(f"Line {row.line} has no `label`")
        pairs.append((label, text_of(row.fields, "description") or ""))
    labels = [label for label, _ in pairs]
    is_repeated = max(Counter(labels).values()) > 1  # A list keeps both, so that the repeat is refused by name.
    return dict(pairs) if any(text for _, text in pairs) and not is_repeated else labels
