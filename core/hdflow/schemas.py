"""A caller's JSON Schema, made safe to validate with: it fetches nothing, and cannot take unbounded time."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import jsonschema_rs
from pydantic_core import to_json

MOST_BYTES = 50_000
MOST_PARTS = 20_000
"""With each `$ref` written out. A few lines of references can otherwise stand for billions."""
MOST_BACKTRACKS = 100_000


def validator(schema: dict[str, Any]) -> jsonschema_rs.Validator:
    """Raises `ValueError`, with a message that can follow the field's name."""
    try:
        if (size := len(to_json(schema))) > MOST_BYTES:
            raise ValueError(f"may have {MOST_BYTES} bytes, and has {size}.")
        if any(count > MOST_PARTS for count, _ in enumerate(_parts(schema, schema, ()))):
            raise ValueError(f"may have {MOST_PARTS} parts with its references written out, and has more.")
        patterns = jsonschema_rs.FancyRegexOptions(backtrack_limit=MOST_BACKTRACKS)
        return jsonschema_rs.validator_for(schema, validate_formats=True, pattern_options=patterns, offline=True)
    except RecursionError:
        raise ValueError("is nested too deeply.") from None
    except (jsonschema_rs.ValidationError, jsonschema_rs.ReferencingError) as error:
        raise ValueError(f"is no JSON Schema: {error.message[:300]}") from None


def referred(reference: str, root: dict[str, Any]) -> Any:
    """What a `$ref` such as `#/$defs/Item` points to, or an empty schema."""
    part: Any = root if reference.partition("/")[0] == "#" else {}
    for step in unquote(reference).split("/")[1:]:
        steps = {str(at): each for at, each in enumerate(part)} if isinstance(part, list) else part
        part = steps.get(step.replace("~1", "/").replace("~0", "~"), {}) if isinstance(steps, dict) else {}
    return part


def _parts(part: Any, root: dict[str, Any], followed: tuple[str, ...]) -> Iterator[object]:
    yield part
    if isinstance(part, dict):
        if isinstance(reference := part.get("$ref"), str) and reference not in followed:
            yield from _parts(referred(reference, root), root, (*followed, reference))
        part = list(part.values())
    for each in part if isinstance(part, list) else ():
        yield from _parts(each, root, followed)
