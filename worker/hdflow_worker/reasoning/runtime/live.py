"""Passes a reply on as it grows."""

import asyncio
from collections.abc import Callable

from hdflow.events import Delta
from hdflow_worker.reasoning.runtime.draft import Draft

# A write to Redis costs as much as reading dozens of tokens, and no reader sees a pause this short.
INTERVAL_S = 0.025


class Live:
    """Sends the first piece at once, and after it what has gathered in each interval."""

    def __init__(self, call: int, draft: Draft, send: Callable[[Delta], None]) -> None:
        self._call, self._draft, self._send = call, draft, send
        self._sent = [0, 0, 0, 0]
        self._timer: asyncio.TimerHandle | None = None

    def nudge(self) -> None:
        if self._timer is None:
            self._tick()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._flush()

    def _tick(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(INTERVAL_S, self._tick) if self._flush() else None

    def _flush(self) -> bool:
        draft, (texts, thoughts, fragments, logprobs) = self._draft, self._sent
        lengths = [len(draft.texts), len(draft.thoughts), len(draft.fragments), len(draft.logprobs)]
        if lengths == self._sent:
            return False
        self._sent = lengths
        self._send(
            Delta(
                call=self._call,
                text="".join(draft.texts[texts:]),
                reasoning="".join(draft.thoughts[thoughts:]),
                tool_calls=draft.fragments[fragments:] or None,
                logprobs=draft.logprobs[logprobs:] or None,
            )
        )
        return True
