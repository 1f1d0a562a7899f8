"""The text of a row's field."""

import json
import re
import textwrap
import unicodedata
from typing import Any

_CODE = "check", "tests", "shown_tests"


def text_of(fields: dict[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if value is None:
        return None
    if name == "answer" and isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        value = ", ".join(map(str, value)) or "[]"
    if not isinstance(value, str | bool):
        raise ValueError(f"`{name}` must be text or a number, not {json.dumps(value)[:40]}")
    if re.search("[\0\ud800-\udfff]", text := str(value)):
        raise ValueError(f"`{name}` holds a character that is not text")
    return textwrap.dedent(text).strip() if name in _CODE else unicodedata.normalize("NFC", text).strip()
