"""An accepted request, as the queue stores it."""

from typing import Any

from pydantic import BaseModel, Field

from hdflow.preset_terms import JobPreset
from hdflow.request import SolveRequest

DEFAULT_POOL = "default"

Message = dict[str, Any]
"""One turn of a conversation, in OpenAI's chat format."""

CONSTRAINTS = (
    "logit_bias",
    "structured_outputs",
    "grammar",
    "bad_words",
    "stop_token_ids",
    "min_tokens",
    "ignore_eos",
    "continue_final_message",
)
"""The fields of a chat's `passthrough` that decide what the reply may be, so that only mode `direct` honours them."""


class Chat(BaseModel):
    """What the OpenAI routes add to a request. The request's `problem` is the text of the last user turn."""

    messages: list[Message]
    """The whole conversation. Content is a string, unless it holds an image."""
    stop: list[str] = Field(default_factory=list)
    """For the final reply only."""
    response_format: dict[str, Any] | None = None
    """OpenAI's `json_object` or `json_schema`."""
    passthrough: dict[str, Any] = Field(default_factory=dict)
    """Fields such as `tools` and `reasoning_effort`, as they came. Mode `direct` sends them all to the engine."""
    direct_reason: str | None = None
    """Why the mode was changed to `direct`, if it was: `tools`, `images` or `no_problem`."""
    response: dict[str, Any] | None = None
    """What the gateway keeps of a request to `/v1/responses`, to answer later requests about it."""


class Job(BaseModel):
    """One unit of work for a worker."""

    version: int = 1
    """The stored format."""
    id: str
    request: SolveRequest
    given: list[str] | None = None
    """The request's fields that its caller set. The rest are a preset's, or defaults. None where that is not known."""
    file_names: list[str] = Field(default_factory=list)
    """They outlast the request's files, which go when the job ends."""
    chat: Chat | None = None
    preset: JobPreset | None = None
    may_be_kept: bool = True
    """False where the caller said not to store it. Neither a preset nor the archive then keeps its text."""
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
