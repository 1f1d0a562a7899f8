"""A request for a response, as the chat request that means the same."""

from collections.abc import Iterable
from typing import Any

from hdflow.files import File
from hdflow.material import Documents
from hdflow.result import Error
from hdflow_service.errors import Refusal, shown
from hdflow_service.openai.fields import CommonFields
from hdflow_service.openai.messages import FunctionCall, Part, ToolCall, Turn
from hdflow_service.openai.parameters import cannot, refuse_any
from hdflow_service.openai.request import ChatRequest, ResponseFormat, Tool
from hdflow_service.openai.responses.items import Item
from hdflow_service.openai.responses.request import ResponseRequest, ToolChoice

UNSUPPORTED = {
    "conversation": "Use previous_response_id.",
    "prompt": "No prompts are stored here. Use instructions.",
    "context_management": "Conversations are not compacted.",
    "storage_routing": "Responses are kept in the service's own store.",
    "messages": "Use input.",
    "response_format": "Use text.format.",
}
LOGPROBS = "message.output_text.logprobs"

_DECLARED = ResponseRequest.model_fields.keys() | ChatRequest.model_fields.keys()
_OWN_NAMES = {
    "messages": "input",
    "max_completion_tokens": "max_output_tokens",
    "response_format": "text.format",
    "logprobs": "include",
}


def refuse_unsupported(body: ResponseRequest) -> None:
    refuse_any(UNSUPPORTED, body.model_extra or {})
    if body.background and not body.store:
        raise cannot("store", "store must be true for a background response, or it could never be read.")


def as_chat(
    body: ResponseRequest, turns: list[Turn], earlier_files: list[File], earlier_documents: Documents | None
) -> ChatRequest:
    instructions = (
        [Turn(role="system", content=[Part(type="text", text=body.instructions)])] if body.instructions else []
    )
    form = body.text.format
    fields: dict[str, Any] = {name: value for name, value in body if name not in _DECLARED}
    fields |= {name: getattr(body, name) for name in body.model_fields_set & CommonFields.model_fields.keys()}
    fields |= {
        "messages": instructions + turns,
        "store": body.store,
        "files": earlier_files + body.files,
        "max_completion_tokens": body.max_output_tokens,
        "reasoning_effort": body.reasoning.effort or body.reasoning_effort,
        "response_format": ResponseFormat(type=form.type, json_schema=form if form.type == "json_schema" else None),
        "logprobs": LOGPROBS in body.include or bool(body.top_logprobs),
        "tools": [Tool(type="function", function=each) for each in body.tools],
        "tool_choice": _in_chat_form(body.tool_choice),
    }
    if earlier_documents and not body.documents:
        fields["documents"] = earlier_documents
    # Each value has been checked. The files are checked together once the conversation's have joined them.
    return ChatRequest.model_construct(messages=[]).model_copy(update=fields)


def as_turns(items: Iterable[Item], earlier: list[Turn]) -> list[Turn]:
    """The earlier turns, and then these. The assistant's thinking, text and calls in a row are one turn."""
    turns, thinking = list(earlier), ""
    called = {call.id for turn in turns for call in turn.tool_calls}
    for item in items:
        is_assistants = bool(turns) and turns[-1].role == "assistant"
        parts = [each.as_part() for each in (item.content if item.type == "message" else item.output)]
        if item.type == "reasoning":
            thinking += item.thinking
            continue
        if item.type == "function_call":
            if not is_assistants:
                turns.append(Turn(role="assistant"))
            function = FunctionCall(name=item.name or "", arguments=item.arguments or "")
            turns[-1].tool_calls.append(ToolCall(id=item.call_id or "", function=function))
            called.add(item.call_id or "")
        elif item.type == "function_call_output":
            if item.call_id not in called:
                message = f"input has an output for the call {shown(item.call_id)}, and no such call before it."
                raise Refusal(400, "invalid_value", message, "input")
            turns.append(Turn(role="tool", content=parts, tool_call_id=item.call_id))
        elif item.role == "assistant" and is_assistants and turns[-1].tool_calls:
            turns[-1].content += parts
        else:
            turns.append(Turn(role=item.role or "user", content=parts))
        turns[-1].reasoning, thinking = turns[-1].reasoning or thinking, ""
    return turns


def in_own_terms(error: Error) -> Error:
    """The error, with the parameter under the name that it has here."""
    if (name := error.param or "") not in _OWN_NAMES:
        return error
    message = error.message if name == "logprobs" else error.message.replace(name, _OWN_NAMES[name], 1)
    return error.model_copy(update={"param": _OWN_NAMES[name], "message": message})


def _in_chat_form(choice: ToolChoice | str) -> object:
    if isinstance(choice, str):
        return choice
    if choice.type == "function":
        return {"type": "function", "function": {"name": choice.name}}
    allowed = [{"type": "function", "function": {"name": each.name}} for each in choice.tools]
    return {"type": "allowed_tools", "allowed_tools": {"mode": choice.mode, "tools": allowed}} if allowed else "none"
