"""Writes a request, which comes in vLLM's fields, in those of the engine at hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hdflow.job import Message
from hdflow_worker.reasoning.reading.thinking import Splitter
from hdflow_worker.reasoning.runtime.fitting import text_of

Request = dict[str, Any]

STREAMING = {"stream": True, "stream_options": {"include_usage": True}}
CONTINUOUS = {"stream": True, "stream_options": {"include_usage": True, "continuous_usage_stats": True}}


@dataclass(frozen=True)
class Dialect:
    name: str
    streaming: Mapping[str, Any] = field(default_factory=lambda: STREAMING)
    """The fields that make it stream, and count tokens as it goes if it can."""
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    """Its own name for a field, with a dot for a nested one, or None where it has no such field."""
    switches_by_effort: bool = False
    """Whether `reasoning_effort` switches thinking, where others take an argument for the chat template."""
    can_continue: bool = True
    writes_thinking_marks: bool = False
    """Whether it marks the thinking of a continued turn itself, and so wants that apart from the text."""
    has_prefix_cache: bool = True

    def write(self, request: Request) -> Request:
        body: Request = {}
        for name, value in request.items():
            if own := self.renamed.get(name, name):
                outer, _, inner = own.partition(".")
                body[outer] = {inner: value} if inner else value
        switch = (request.get("chat_template_kwargs") or {}).get("enable_thinking")
        if self.switches_by_effort and isinstance(switch, bool):
            body.setdefault("reasoning_effort", "medium" if switch else "none")
        if self.writes_thinking_marks and request.get("continue_final_message"):
            body["messages"] = [*request["messages"][:-1], _with_thinking_apart(request["messages"][-1])]
        return body | dict(self.streaming)


def _with_thinking_apart(turn: Message) -> Message:
    thinking, text = Splitter().feed(text_of(turn))
    # With no text at all, the engine would leave the thinking open.
    return turn | {"reasoning_content": f"\n{thinking.strip()}\n", "content": f"\n\n{text}"} if thinking else turn


VLLM = Dialect("vLLM", CONTINUOUS)
SGLANG = Dialect("SGLang", CONTINUOUS, {"thinking_token_budget": "custom_params.thinking_budget"})
LLAMA_CPP = Dialect(
    "llama.cpp",
    STREAMING | {"timings_per_token": True},
    {"thinking_token_budget": "reasoning_budget_tokens", "repetition_penalty": "repeat_penalty"},
    writes_thinking_marks=True,
)
OLLAMA = Dialect("Ollama", renamed={"thinking_token_budget": None}, switches_by_effort=True, can_continue=False)
OTHER = Dialect(
    "other",
    renamed={"thinking_token_budget": None},
    switches_by_effort=True,
    can_continue=False,
    has_prefix_cache=False,
)
"""A hosted API or a proxy. It is sent both switches, and `Quirks` drops what it refuses."""

BY_OWNER = {"vllm": VLLM, "sglang": SGLANG, "llamacpp": LLAMA_CPP, "library": OLLAMA, "ollama": OLLAMA}
"""By the `owned_by` of its models."""
