"""A request's tools, and which of them the reply may call."""

from typing import Any

from hdflow_service.errors import shown
from hdflow_service.openai.parameters import cannot
from hdflow_service.openai.request import ChatRequest


def offered(body: ChatRequest) -> dict[str, Any]:
    """`tools`, `tool_choice` and `parallel_tool_calls` as engines take them. Raises `Refusal`."""
    tools, choice = body.tools, body.tool_choice
    if not tools:
        if choice not in (None, "none", "auto"):
            raise cannot("tool_choice", f"tool_choice is {shown(choice)}, but there are no tools.")
        return {}
    names = {tool.function.name for tool in tools}
    match choice:
        case {"type": "function", "function": {"name": str()}}:
            _known(choice, names)
        case {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [_, *_] as allowed}}:
            # Few engines know this form, so the other tools are left out.
            kept = {_known(each, names) for each in allowed}
            tools, choice = [tool for tool in tools if tool.function.name in kept], mode
    narrowed = body.model_copy(update={"tools": tools, "tool_choice": choice})
    return narrowed.model_dump(include={"tools", "tool_choice", "parallel_tool_calls"}, exclude_none=True)


def _known(choice: Any, names: set[str]) -> str:
    match choice:
        case {"function": {"name": str(name)}} if name in names:
            return name
        case {"function": {"name": name}}:
            raise cannot("tool_choice", f"tool_choice names {shown(name)}, which is not one of the tools.")
    raise cannot("tool_choice", f"tool_choice must name a function under function.name, and has {shown(choice)}.")
