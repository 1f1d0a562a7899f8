"""An accepted request, as the queue stores it."""

from typing import Any

from pydantic import BaseModel, Field

from hdflow.request import SolveRequest

DEFAULT_POOL = "default"

Message = dict[str, Any]
"""One turn of a conversation, in OpenAI's chat format."""


class Chat(BaseModel):
    """What a chat completion adds to a request. The request's `problem` is the text of the last user turn."""

    messages: list[Message]
    """The whole conversation. Content is a string, unless it holds an image."""
    temperature: float | None = None
    """For `direct` and `fast` only."""
    top_p: float | None = None
    """For `direct` and `fast` only."""
    stop: list[str] = Field(default_factory=list)
    """For the final reply only."""
    response_format: dict[str, Any] | None = None
    """For the final reply only: OpenAI's `json_object` or `json_schema`."""
    passthrough: dict[str, Any] = Field(default_factory=dict)
    """Fields such as `tools`, sent to the engine as they are in `direct` mode."""
    direct_reason: str | None = None
    """Why the mode was changed to `direct`, if it was: `tools` or `images`."""


class Job(BaseModel):
    """One unit of work for a worker."""

    version: int = 1
    """The stored format."""
    id: str
    request: SolveRequest
    chat: Chat | None = None
    pool: str = DEFAULT_POOL
    """The workers that may take it."""
    accepted_at: float
    """Unix time."""
    deadline: float
    """Unix time."""
    token_cap: int | None = None
    """The operator's cap on generated tokens, which also holds where the request names no `max_tokens`."""
    trial_cap: int | None = None
    """The same for `options.trials`."""
    trace_context: dict[str, str] = Field(default_factory=dict)
    """W3C headers that tie the worker's spans to the gateway's."""
