"""Jobs as one stream of thinking, text and tool calls, which each API encodes in its own way."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Protocol

from hdflow.events import DIRECT, TRIAGE, Ended
from hdflow.result import Error, Result
from hdflow.store import Entry, Unavailable
from hdflow_service.caller import Caller
from hdflow_service.errors import Refusal
from hdflow_service.follower import Follower
from hdflow_service.openai.live_reply import LiveReply
from hdflow_service.openai.outcome import NoReply
from hdflow_service.openai.pieces import End, Piece, Thought
from hdflow_service.openai.thinking import Thinking
from hdflow_service.responses import KEEPALIVE


class Encoder(Protocol):
    """Writes server-sent events."""

    is_resumable: bool
    """Whether the same job must always give the same events, however its own were batched on their way here."""

    def opening(self) -> bytes: ...

    def encode(self, choice: int, piece: Piece) -> bytes:
        """May raise `NoReply`."""

    def closing(self) -> bytes: ...

    def failure(self, error: Error) -> bytes:
        """Takes the place of `closing`, so that no client takes a broken reply for a whole one."""


class _Choice:
    """Turns one job's events into pieces."""

    def __init__(self) -> None:
        self._thinking = Thinking()
        self._reply = LiveReply()

    def read(self, entry: Entry) -> Iterator[Piece]:
        event = entry.event()
        self._thinking.add(event)
        if isinstance(event, Ended):
            yield from self.thoughts(ended=True)
            if event.result.status == "succeeded" and event.result.reply:
                yield from self._reply.rest(event.result.reply)
            yield End(event.result)
        elif pieces := self._reply.add(event):
            yield from self.thoughts()
            yield from pieces

    def thoughts(self, ended: bool = False) -> Iterator[Piece]:
        if text := self._thinking.take(ended):
            yield Thought(text)


async def frames(follower: Follower, encoder: Encoder, keepalive_s: float) -> AsyncIterator[bytes]:
    choices = {id: (index, _Choice()) for index, id in enumerate(follower.ids)}

    def encoded(entries: list[Entry]) -> Iterator[bytes]:
        for entry in entries:
            index, choice = choices[entry.job_id]
            yield from (encoder.encode(index, piece) for piece in choice.read(entry))
        # Only after the whole batch, in which a trial that seems over may go on.
        for index, choice in map(choices.__getitem__, {entry.job_id for entry in entries}):
            yield from (encoder.encode(index, piece) for piece in choice.thoughts())

    yield encoder.opening() or KEEPALIVE
    unsent, sent_at = bytearray(), time.monotonic()
    try:
        async for entries in follower:
            for batch in [[entry] for entry in entries] if encoder.is_resumable else [entries]:
                for frame in encoded(batch):
                    unsent += frame
            # Events that are held back keep the follower from noticing that the caller hears nothing.
            if unsent or time.monotonic() - sent_at > keepalive_s / 10:
                yield bytes(unsent) or KEEPALIVE
                unsent, sent_at = bytearray(), time.monotonic()
    except (NoReply, Refusal) as failure:
        yield bytes(unsent) + encoder.failure(failure.error)
    else:
        yield encoder.closing()


async def whole_thinking(result: Result, caller: Caller) -> str:
    """An ended job's thinking. The trace is read only if it has something to show that the result lacks."""
    thinking = Thinking()
    if result.usage.by_stage.keys() - {DIRECT, TRIAGE}:
        # A reply without its thinking is better than none.
        with suppress(Unavailable):
            for entry in (await caller.read(result.id, trace=True)).entries:
                thinking.add(entry.event())
    return thinking.take(ended=True) or (result.reply.reasoning if result.reply else "")
