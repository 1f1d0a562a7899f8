"""A reply while it streams."""

from typing import Any

from hdflow.result import Tokens
from hdflow_worker.reasoning.runtime.ports import Chunk

LOOP_PROBE_CHARACTERS = 60
LOOP_CHARACTERS = 300
CHUNKS_BETWEEN_LOOP_CHECKS = 16


class Draft:
    def __init__(self) -> None:
        self.text = ""
        self.reasoning = ""
        self.finish_reason = "aborted"
        self._tool_calls: dict[int, dict[str, Any]] = {}
        self._usage: Tokens | None = None
        self._pieces = 0

    def add(self, chunk: Chunk) -> None:
        self.text += chunk.text
        self.reasoning += chunk.reasoning
        self.finish_reason = chunk.finish_reason or self.finish_reason
        self._usage = chunk.usage or self._usage
        self._pieces += bool(chunk.text or chunk.reasoning or chunk.tool_calls)
        for fragment in chunk.tool_calls or ():
            blank = {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
            call = self._tool_calls.setdefault(fragment.get("index", 0), blank)
            call["id"] = fragment.get("id") or call["id"]
            for field in ("name", "arguments"):
                call["function"][field] += (fragment.get("function") or {}).get(field) or ""

    @property
    def tool_calls(self) -> list[dict[str, Any]] | None:
        return list(self._tool_calls.values()) or None

    @property
    def usage(self) -> Tokens:
        """The engine's last count. From an engine that has sent none, each piece counts as a token."""
        return self._usage or Tokens(completion_tokens=self._pieces)

    def has_reached(self, tokens: int) -> bool:
        """Whether it is that long and still going."""
        return self.finish_reason == "aborted" and self.usage.completion_tokens >= tokens

    @property
    def is_looping(self) -> bool:
        """Whether it has written one passage three times running, which a small model keeps up until its cap."""
        if self._pieces % CHUNKS_BETWEEN_LOOP_CHECKS or self.finish_reason != "aborted":
            return False
        text = self.text or self.reasoning
        previous = text.rfind(text[-LOOP_PROBE_CHARACTERS:], 0, -1)
        period = len(text) - LOOP_PROBE_CHARACTERS - previous
        span = max(2 * period, LOOP_CHARACTERS)
        return previous >= 0 and len(text) >= span + period and text[-span:] == text[-span - period : -period]
