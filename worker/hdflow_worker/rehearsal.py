"""The prompts that a model would be served with, found by starting a request's trials with no model behind them."""

import math
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hdflow.job import Chat, Job, Message
from hdflow.request import SolveRequest
from hdflow_worker.reasoning import Prompts, Resources
from hdflow_worker.reasoning.resolving import context_for
from hdflow_worker.reasoning.runtime.habits import Habits
from hdflow_worker.reasoning.runtime.journal import Journal
from hdflow_worker.reasoning.runtime.ports import Chunk, Sandbox, Served
from hdflow_worker.reasoning.runtime.profiles import Profile
from hdflow_worker.reasoning.runtime.stages import FAST, READ
from hdflow_worker.reasoning.scoring.reader import FIRST as READING

__all__ = ["READING", "Opening", "openings"]

CONTEXT_LENGTH = 8192
"""Only how much of a long table is shown depends on it."""


@dataclass(frozen=True)
class Opening:
    """The first call of a trial."""

    kind: str
    messages: list[Message]
    shown: Callable[[str | None], str]
    """Writes an answer as a scored call would."""


class _Asked(Exception):
    """Its argument is the prompt."""


@dataclass(frozen=True)
class _Understudy:
    profile: Profile

    async def unready(self) -> None:
        return None

    async def served(self) -> Served:
        return Served("", CONTEXT_LENGTH, Habits(self.profile), can_continue=True, can_choose=True)

    async def count_tokens(self, text: str) -> int:
        return 0

    def stream(self, stage: str, request: dict[str, Any]) -> AsyncGenerator[Chunk, None]:
        raise _Asked(request["messages"])


async def openings(
    request: SolveRequest, chat: Chat | None, profile: Profile, prompts: Prompts, sandbox: Sandbox
) -> dict[str, Opening]:
    """By method in `auto`, the likeliest first. Any other mode has only `fast`. Raises `JobError` as a job would."""
    job = Job(id="", request=request, chat=chat, accepted_at=0, deadline=math.inf)
    context = await context_for(job, Resources(_Understudy(profile), sandbox, prompts), Journal(lambda _: None, ()))
    starts: list[tuple[str, str, Callable[[], Awaitable[object]]]] = [
        (method.name, method.kind, partial(method.run, context, method.name, False))
        for method in context.task.methods
        if method.kind != "thinking" or context.steering.can_think(profile)
    ] or [(FAST.name, "words", partial(context.ask, FAST, FAST.name))]
    if context.task.scored_as:
        starts.insert(0, (READING, READING, partial(context.ask, READ, READING)))
    return {name: Opening(kind, await _prompt(start), context.answer.shown) for name, kind, start in starts}


async def _prompt(start: Callable[[], Awaitable[object]]) -> list[Message]:
    try:
        await start()
    except _Asked as asked:
        return list(asked.args[0])
    raise AssertionError("A trial asks the model.")
