"""Reads the calls in a drafted turn, and finds what is wrong with them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from hdflow_worker.reasoning.reading.fields import values_in
from hdflow_worker.reasoning.reading.schema import Schema

ToolCall = dict[str, Any]
"""A `name` and `arguments`."""

WRITTEN_OUT = re.compile(r"\s*(?:```|[{\[])|.*<tool_call>", re.DOTALL)
"""A call that the engine's parser missed, and left in the text."""


class UnfitCall(Exception):
    """Its message is for the model."""


def calls_in(text: str, parsed: list[dict[str, Any]] | None, tools: Mapping[str, Schema | None]) -> list[ToolCall]:
    """With the plain slips in their arguments mended. Raises `UnfitCall`."""
    stated = [call["function"] for call in parsed or ()] or _written_out(text, tools)
    return [_fitted(call["name"], call.get("arguments", call.get("parameters")), tools) for call in stated]


def _written_out(text: str, tools: Mapping[str, Schema | None]) -> list[dict[str, Any]]:
    values = reversed(values_in(text)) if WRITTEN_OUT.match(text) else ()
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    calls = [item for item in items if isinstance(item, dict) and item.get("name") in list(tools)]
    if "<tool_call>" in text and not calls:
        raise UnfitCall("That call is not valid JSON, or names none of the tools.")
    return calls


def _fitted(name: str, arguments: object, tools: Mapping[str, Schema | None]) -> ToolCall:
    if name not in tools:
        raise UnfitCall(f"There is no tool named {name}. The tools are {', '.join(tools)}.")
    try:
        arguments = (json.loads(arguments or "{}") if isinstance(arguments, str) else arguments) or {}
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise UnfitCall(f"The arguments of {name} are not a JSON object.")
    schema = tools[name] or Schema({})
    arguments = schema.fitted(arguments)
    # Models write null for an argument that they mean to leave out.
    if schema.fault(arguments):
        arguments = {key: value for key, value in arguments.items() if value is not None}
    if fault := schema.fault(arguments):
        raise UnfitCall(f"The arguments of {name} do not fit its schema: {fault}")
    return {"name": name, "arguments": arguments}
