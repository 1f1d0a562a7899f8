"""The one object through which a mode asks the model and runs code."""

import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_core import to_json

from hdflow.events import Asking, Call, Delta, Event, Program, Routed
from hdflow.files import File
from hdflow.job import Job, Message
from hdflow.result import Notice, Route
from hdflow_worker.reasoning.runtime.budget import Budget, token_limit
from hdflow_worker.reasoning.runtime.draft import Draft
from hdflow_worker.reasoning.runtime.fitting import fit, surely_fits, text_of
from hdflow_worker.reasoning.runtime.journal import Journal
from hdflow_worker.reasoning.runtime.ports import Model, Run, Sandbox
from hdflow_worker.reasoning.runtime.prompts import Prompts
from hdflow_worker.reasoning.runtime.retries import retried


@dataclass(frozen=True)
class Resources:
    """What a worker's jobs share."""

    model: Model
    sandbox: Sandbox
    prompts: Prompts
    call_tokens: int = 2048
    program_timeout_s: float = 10


class Context:
    """Keeps one job's budget, token count and trace."""

    def __init__(
        self, job: Job, resources: Resources, record: Callable[[Event], None], earlier: Sequence[Event] = ()
    ) -> None:
        self.job = job
        self.request = job.request
        self.options = job.request.options
        self.problem = job.request.problem
        """The problem as the prompts show it."""
        self.files = job.request.files
        """What the model's programs can open."""
        self.shows_all = True
        """False where the prompts show only a part of the data, so that only a program can find the answer."""
        self.warnings: list[Notice] = []
        self.route: Route | None = None
        self.route_reason: str | None = None
        self._journal = Journal(record, earlier)
        self.record = self._journal.record
        self.usage = self._journal.usage
        self.budget = Budget(token_limit(job.request), self.usage)
        self._model = resources.model
        self._sandbox = resources.sandbox
        self._prompts = resources.prompts
        self._call_tokens = resources.call_tokens
        self._program_timeout_s = resources.program_timeout_s
        self.messages = job.chat.messages if job.chat else [{"role": "user", "content": job.request.problem}]
        """The caller's own conversation."""
        self.instructions, self._history = _background(self.messages)

    def take(self, route: Route, reason: str) -> None:
        self.route, self.route_reason = route, reason
        self.record(Routed(route=route, reason=reason))

    def warn(self, code: str, message: str) -> None:
        if all(notice.code != code for notice in self.warnings):
            self.warnings.append(Notice(code=code, message=message))

    async def ask(
        self,
        stage: str,
        trial: str,
        *,
        template: str | None = None,
        expert: str | None = None,
        max_tokens: int | None = None,
        sampling: dict[str, Any] | None = None,
        **working: object,
    ) -> Call:
        """Asks the model with the stage's template, greedily unless `sampling` says otherwise.

        The template gets the problem whole, and the working trimmed to fit.
        """
        render = partial(
            self._prompts.render,
            template or stage,
            problem=self.problem,
            check=self.request.check,
            instructions=self.instructions,
        )
        wanted = min(max_tokens or self._call_tokens, self._call_tokens)
        messages, room = await fit(self._model, render, {"history": self._history, **working}, wanted)
        request = {"messages": messages, "temperature": 0, **(sampling or {})}
        key = _key(stage, trial, expert, request)
        if self.request.seed is not None:
            # Each call has a seed of its own, or trials with one prompt would all write the same.
            request["seed"] = (self.request.seed + int(key, 16)) % 2**31
        return await self._call(Asking(call=0, stage=stage, trial=trial, expert=expert), key, request, room)

    async def relay(self, stage: str, fields: dict[str, Any]) -> Call:
        """Sends the caller's conversation to the model as it is."""
        request = {"messages": self.messages, **fields}
        if self.request.seed is not None:
            request["seed"] = self.request.seed
        key = _key(stage, request)
        wanted = int(min(self.budget.limit, await self._model.context_length()))
        if not await surely_fits(self._model, self.messages, fields.get("tools"), wanted):
            # An engine refuses a cap that its context cannot hold, and without one it writes as much as fits.
            request["max_tokens"] = None
        return await self._call(Asking(call=0, stage=stage, trial=stage), key, request, wanted, may_repeat=True)

    async def run(self, trial: str, code: str, expert: str | None = None) -> Program:
        """Runs a model's program, and puts it in the trace."""
        program = self._journal.earlier_program(trial, code)
        if program is None:
            run = await self.evaluate(code, files=self.files)
            program = Program(trial=trial, expert=expert, code=code, **run.model_dump())
        self.record(program)
        return program

    async def evaluate(
        self, code: str, stdin: str = "", timeout_s: float | None = None, files: Sequence[File] = ()
    ) -> Run:
        """Runs a program of ours, which the trace does not show."""
        run = partial(self._sandbox.run, code, stdin, timeout_s or self._program_timeout_s, files)
        return await retried(self._sandbox, run)

    async def _call(
        self, asking: Asking, key: str, request: dict[str, Any], room: int, may_repeat: bool = False
    ) -> Call:
        async def once() -> Call:
            async with self.budget.reserve(room) as granted:
                numbered = asking.model_copy(update={"call": self._journal.next_call_number()})
                return await self._stream(numbered, key, {"max_tokens": granted, **request}, granted, may_repeat)

        return self._journal.earlier_call(key) or await retried(self._model, once)

    async def _stream(self, asking: Asking, key: str, request: dict[str, Any], granted: int, may_repeat: bool) -> Call:
        self._journal.announce(asking)
        draft, started = Draft(), time.monotonic()
        try:
            async with aclosing(self._model.stream(asking.stage, request)) as chunks:
                async for chunk in chunks:
                    draft.add(chunk)
                    if self.request.stream and (chunk.text or chunk.reasoning or chunk.tool_calls):
                        self._journal.announce(
                            Delta(
                                call=asking.call,
                                text=chunk.text,
                                reasoning=chunk.reasoning,
                                tool_calls=chunk.tool_calls,
                            )
                        )
                    if not may_repeat and draft.is_looping:
                        draft.finish_reason = "repetition"
                        break
                    if request["max_tokens"] is None and draft.has_reached(granted):
                        draft.finish_reason = "length"
                        break
        finally:
            # A call that is cancelled or breaks off is paid for too.
            call = Call(
                **asking.model_dump(exclude={"type"}),
                messages=request["messages"],
                reply=draft.text,
                reasoning=draft.reasoning,
                tool_calls=draft.tool_calls,
                finish_reason=draft.finish_reason,
                usage=draft.usage,
                duration_s=time.monotonic() - started,
                key=key,
            )
            self._journal.charge(call)
        return call


def _key(*parts: object) -> str:
    return hashlib.blake2b(to_json(parts), digest_size=12).hexdigest()


def _background(messages: list[Message]) -> tuple[str, str]:
    """A conversation's standing instructions, and its other turns but for the problem."""
    problem = next((message for message in reversed(messages) if message["role"] == "user"), None)
    instructions, history = [], []
    for message in messages:
        if message["role"] in ("system", "developer"):
            instructions.append(text_of(message))
        elif message is not problem:
            history.append(f"{message['role']}: {text_of(message)}")
    return "\n\n".join(instructions), "\n\n".join(history)
