"""The fields of a request that say what the task is. A flag gives one to every row, and a column to its own row."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from hdflow import SolveRequest
from hdflow.schemas import validator
from hdflow_lab.rows.objects import dumped

INPUTS = "instructions", "labels", "documents", "answer_schema", "files", "proposed_answer"
"""They are also the names of the columns."""

Inputs = Mapping[str, Any]
"""Some of `INPUTS`, as JSON."""
NO_INPUTS: Inputs = {}

_EXAMPLES = {
    "labels": '["billing", "refund"]',
    "answer_schema": '{"type": "number"}',
    "files": '[{"name": "a.csv", "content": "..."}]',
}
"""Of the columns whose cells must be JSON, since a heading such as `Labels` may also stand over the user's own tags."""


def inputs_of(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A row's own. Raises `ValueError`."""
    inputs = {}
    for name in INPUTS:
        if (given := fields.get(name)) not in (None, []):
            try:
                inputs[name] = checked(name, _value(name, given))
            except ValueError as error:
                raise ValueError(f"`{name}` {error}. If the column is your own, give --column {name}=") from None
    return inputs


def checked(name: str, value: Any) -> Any:
    """The value, if the service would take it. Raises `ValueError`, with a message that can follow its name."""
    try:
        SolveRequest.model_validate({"problem": "?", name: value})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        message, place = error["msg"].removeprefix("Value error, "), ".".join(map(str, error["loc"][1:]))
        raise ValueError(f"is not usable{place and f' at {place}'}: {message}") from None
    if name == "answer_schema":
        try:
            validator(value)
        except ValueError as error:
            raise ValueError(str(error).removesuffix(".")) from None
    return value


def structure_in(text: str) -> list[Any] | dict[str, Any] | None:
    """The JSON list or object that a text is, if it is one."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list | dict) else None


def _value(name: str, given: Any) -> Any:
    if not isinstance(given, str):
        value = json.loads(json.dumps(given) if name == "labels" else dumped(given))  # A label such as 3 is text.
    elif name in ("instructions", "proposed_answer"):
        value = str(given).strip()
    elif name == "documents":
        value = listed if is_documents(listed := structure_in(given)) else [str(given)]
    elif (value := structure_in(given)) is None:
        raise ValueError(f"must be JSON, such as {_EXAMPLES[name]}")
    return [value] if name in ("documents", "files") and isinstance(value, dict) else value


def is_documents(value: Any) -> bool:
    """Whether JSON is the field `documents`, and not the text of one."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(each, str) or (isinstance(each, dict) and each.keys() == {"id", "text"}) for each in value)
    )
