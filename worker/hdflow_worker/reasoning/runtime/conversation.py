"""What our own prompts show of a caller's conversation."""

from hdflow.job import Message
from hdflow_worker.reasoning.runtime.fitting import text_of


def background(messages: list[Message]) -> tuple[str, str]:
    """Its standing instructions, and its other turns but for the problem. No turn's thinking is among them."""
    problem = next((message for message in reversed(messages) if message["role"] == "user"), None)
    calls: dict[object, dict[str, str]] = {}
    instructions, history = [], []
    for message in messages:
        # Some engines number their calls afresh in each turn, so a result belongs to the latest with its id.
        calls |= {call["id"]: call["function"] for call in message.get("tool_calls") or ()}
        text = text_of(message)
        if message["role"] in ("system", "developer"):
            instructions.append(text)
        elif call := calls.get(message.get("tool_call_id")):
            history.append(f"The tool {call['name']}, called with {call['arguments']}, returned: {text}")
        elif message is not problem and (text or not message.get("tool_calls")):
            history.append(f"{message['role']}: {text}")
    return "\n\n".join(instructions), "\n\n".join(history)


def with_text_above(messages: list[Message], text: str) -> list[Message]:
    """A copy, with the text at the start of the last user turn."""
    at = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=None)
    if at is None:
        return [*messages, {"role": "user", "content": text}]
    content = messages[at].get("content") or ""
    longer = text + content if isinstance(content, str) else [{"type": "text", "text": text}, *content]
    return [*messages[:at], messages[at] | {"content": longer}, *messages[at + 1 :]]


def with_instructions(messages: list[Message], instructions: str) -> list[Message]:
    """Many chat templates take only one system turn, so they go at the start of any that there is."""
    if messages[0]["role"] in ("system", "developer"):
        return [messages[0] | {"content": f"{instructions}\n\n{text_of(messages[0])}"}, *messages[1:]]
    return [{"role": "system", "content": instructions}, *messages]
