"""Fits a prompt into the model's context."""

from collections.abc import Callable, Mapping

from pydantic_core import to_json

from hdflow.errors import JobError
from hdflow.job import Message
from hdflow_worker.reasoning.runtime.ports import Model

# What a chat template may add: markers around each turn, and a stock system message.
TOKENS_PER_TURN = 8
TOKENS_PER_PROMPT = 48
WORDS_ON_TOOLS = 150
# The most that we know a model to make of one.
TOKENS_PER_IMAGE = 16384
SHORTEST_REPLY = 16
SHORTEST_WORKING = 80
TRIMMED = "[…] "


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


async def room_for_reply(model: Model, messages: list[Message], wanted: int) -> int:
    """How many of the wanted tokens fit after the prompt. It is negative if the prompt alone is too long."""
    free = (await model.served()).context_length - TOKENS_PER_PROMPT - TOKENS_PER_TURN * len(messages)
    text = "\n".join(map(text_of, messages))
    # No token is shorter than a byte, so most prompts need no counting.
    if len(text.encode()) + wanted <= free:
        return wanted
    return min(wanted, free - await model.count_tokens(text))


async def require_room(model: Model, messages: list[Message], wanted: int) -> int:
    room = await room_for_reply(model, messages, wanted)
    if room >= min(wanted, SHORTEST_REPLY):
        return room
    limit = (await model.served()).context_length
    raise JobError(
        "context_length_exceeded",
        f"`problem` is too long for the model: with its instructions it takes {limit - room} tokens, "
        f"and the context of {limit} tokens must hold the reply too.",
        "problem",
    )


async def room_beside_tools(model: Model, messages: list[Message], tools: object, wanted: int) -> int:
    """The chat template writes out the tools and their earlier calls, with some words of its own."""
    schemas = [tools, *(message.get("tool_calls") for message in messages)]
    written = [{"role": "system", "content": to_json(schema, indent=1).decode()} for schema in schemas if schema]
    return await require_room(
        model, [*messages, *written, {"role": "system", "content": "- " * WORDS_ON_TOOLS}], wanted
    )


async def surely_fits(model: Model, messages: list[Message], tools: object, wanted: int) -> bool:
    """Whether a reply of that length fits after a caller's own conversation. Raises if its text leaves no room.

    Only the engine knows what tools and images come to, so they count as much as they might.
    """
    schemas = [tools, *(message.get("tool_calls") for message in messages)]
    parts = [part for message in messages if isinstance(message.get("content"), list) for part in message["content"]]
    needed = wanted + sum(len(to_json(schema, indent=4)) for schema in schemas if schema)
    needed += TOKENS_PER_IMAGE * sum("image_url" in part for part in parts)
    might_fit = needed < (await model.served()).context_length
    return await require_room(model, messages, needed if might_fit else min(wanted, SHORTEST_REPLY)) >= needed


async def fit(
    model: Model,
    render: Callable[..., list[Message]],
    working: Mapping[str, object],
    wanted: int,
    examples: bool = False,
) -> tuple[list[Message], int]:
    """The fullest prompt that leaves room to reply, and that room.

    Worked examples go first, then the start of each long piece of working. The problem is never touched.
    """
    enough = min(wanted, (await model.served()).context_length // 4)
    messages = render(examples=examples, **working)
    keep = max((len(value) for value in working.values() if isinstance(value, str)), default=0)
    while (room := await room_for_reply(model, messages, wanted)) < enough:
        keep = max(keep, SHORTEST_WORKING)
        messages = render(examples=False, **{name: _ending(value, keep) for name, value in working.items()})
        if keep == SHORTEST_WORKING:
            return messages, await require_room(model, messages, wanted)
        keep = keep * 2 // 3
    return messages, room


def _ending(value: object, characters: int) -> object:
    return TRIMMED + value[-characters:] if isinstance(value, str) and len(value) > characters else value
