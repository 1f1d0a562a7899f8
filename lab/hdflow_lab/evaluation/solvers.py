"""What gets problems solved: a mode of the service, through its public API."""

import asyncio
import json
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Protocol

import httpx
from pydantic import ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential

from hdflow import APIError, AsyncClient, Result, wire
from hdflow.held_out import held_out
from hdflow.request import DEFAULT_MODE
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.stored import ModeInfo, Record, Settings
from hdflow_lab.evaluation.variants import Variant
from hdflow_lab.problems import Problem, digest

QUICK_S = 2
CANCEL_TIMEOUT_S = 5
OUTAGE_TRIES = 8
"""With the pauses between them, about a minute."""
BUSY_TRIES = 64
"""For a service that answers, but has no room: about half an hour."""
_NO_ROOM = "queue_full", "store_full", "overloaded", "too_many_open_jobs"
_NO_QUOTA = "insufficient_quota"
_OF_ONE_PROBLEM = "problem", "check", "tests", "tools", "messages"


class QuotaSpent(LabError):
    """The key gets no more jobs today. Those that it has go on."""


class Solver(Protocol):
    name: str
    url: str

    def info(self, planned: int) -> ModeInfo:
        """What a run folder keeps about it."""

    async def solve(self, problem: Problem, attempt: str) -> Record:
        """A failure of this problem is a record. One that the next would share raises `LabError`.

        `attempt` is the same after a kill, and differs when a failed problem is run again.
        """


class Submitter(AsyncClient):
    """At a key's limit it submits one job at a time, so that problems take turns and none is starved."""

    def __init__(self, url: str, api_key: str | None) -> None:
        super().__init__(url, api_key)
        self._turn = asyncio.Lock()

    async def submit_to(self, route: str, body: dict[str, Any], key: str, prefer: str) -> bytes:
        body, headers = body | {"background": True}, {"Idempotency-Key": key}
        if not self._turn.locked():
            try:
                return await self._http.read(wire.post(route, body, headers | {"Prefer": prefer}), retry_s=0)
            except APIError as refusal:
                if refusal.status_code != 429 or refusal.error.code == _NO_QUOTA:
                    raise
        async with self._turn:
            return await self._http.read(wire.post(route, body, headers), self._retry_s)


@dataclass
class ServiceSolver:
    client: Submitter
    url: str
    variant: Variant
    settings: Settings
    only_answers: bool = False
    """Fetches a trace only for the reply of `direct`. When stopped, it lets open jobs end, so none is paid twice."""
    purpose: str | None = None
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.name = self.variant.name
        self._own_fields = {} if self.variant.request == {"mode": self.name} else self.variant.request
        self._fields, self._fingerprint = self.settings.request(self.variant.request), self.settings.fingerprint()
        if self.purpose:
            self._fields["metadata"] = held_out(self.purpose)
        wants_trace = not self.only_answers or self._fields.get("mode") == "direct"
        self._prefer = f"wait={QUICK_S}, trace" if wants_trace else f"wait={QUICK_S}"
        self._was_reached = False

    def info(self, planned: int) -> ModeInfo:
        return ModeInfo(url=self.url, planned=planned, request=self._own_fields)

    async def solve(self, problem: Problem, attempt: str) -> Record:
        retrying = AsyncRetrying(
            retry=retry_if_exception(self._will_pass),
            stop=_has_waited_enough,
            wait=wait_exponential(multiplier=0.5, max=30),
            reraise=True,
        )
        try:
            return await retrying(self._solve, problem, attempt)
        except httpx.HTTPError as error:
            raise LabError(f"Cannot reach the service at {self.url}: {error!r}") from error
        except ValidationError as error:
            raise LabError(f"{self.url} does not answer as hdflow-serve does.") from error
        except APIError as error:
            if error.error.code == _NO_QUOTA:
                raise QuotaSpent(f"The key's quota is spent: {error}") from error
            if error.status_code != 413 and not (error.error.param or "").startswith(
                (*_OF_ONE_PROBLEM, *problem.inputs)
            ):
                raise LabError(f"The service at {self.url} answered {error.status_code}: {error}") from error
            mode = self.variant.request.get("mode", DEFAULT_MODE)
            return Record(problem=problem.id, result=Result(id="", status="failed", mode=mode, error=error.error))

    def _will_pass(self, error: BaseException) -> bool:
        is_down = isinstance(error, APIError) and error.status_code in (502, 503, 504)
        return _is_busy(error) or (self._was_reached and (is_down or isinstance(error, httpx.TransportError)))

    async def _solve(self, problem: Problem, attempt: str) -> Record:
        """A job that ends within `QUICK_S` takes one request. Any other is followed to its end."""
        job = None
        try:
            job, reply = await self._submit(problem, attempt, self._prefer)
            if not job.ended:
                async with aclosing(self.client.events(job.id)) as events:
                    async for event in events:
                        job = event.result if event.type == "result" else job
        except asyncio.CancelledError:
            if not self.only_answers:
                with suppress(APIError, httpx.HTTPError, TimeoutError):
                    async with asyncio.timeout(CANCEL_TIMEOUT_S):
                        job = job or (await self._submit(problem, attempt, "wait=0"))[0]  # Its key tells its id.
                        await self.client.cancel(job.id)
            raise
        if self.only_answers and job.mode != "direct":
            return Record(problem=problem.id, result=job)
        trace = wire.read_trace(reply).events or (await self.client.trace(job.id)).events
        return Record(problem=problem.id, result=job, events=[event for event in trace if event.type != "result"])

    async def _submit(self, problem: Problem, attempt: str, prefer: str) -> tuple[Result, bytes]:
        """The key finds a job that a killed run left behind. One that an interrupted run cancelled is passed over."""
        own = filter(None, [self._own_fields, self.settings.sent_tests(problem), problem.inputs])
        key = digest(attempt, self._fingerprint, self.settings.sent_check(problem), *own)
        interruptions = count()
        while True:
            (route, body), numbered = self._request(problem), f"eval-{key}-{next(interruptions)}"
            try:
                reply = await self.client.submit_to(route, body, numbered, prefer)
            except APIError as error:
                if error.error.code != "idempotency_key_reused" or not body.pop("metadata", None):
                    raise
                reply = await self.client.submit_to(route, body, numbered, prefer)  # An earlier release left it open.
            self._was_reached = True
            if (job := wire.read_result(reply)).status != "cancelled":
                return job, reply

    def _request(self, problem: Problem) -> tuple[str, dict[str, Any]]:
        fields = self._fields | problem.inputs
        if problem.tools:
            model = fields.pop("model", None) or (f"hdflow-{fields.pop('mode')}" if "mode" in fields else "hdflow")
            messages = [{"role": "user", "content": problem.problem}]
            return "/v1/chat/completions", fields | {
                "model": model,
                "messages": messages,
                "tools": json.loads(problem.tools),
            }
        tests = {"tests": sent} if (sent := self.settings.sent_tests(problem)) else {}
        return "/solve", fields | tests | {"problem": problem.problem, "check": self.settings.sent_check(problem)}


def _is_busy(error: BaseException | None) -> bool:
    return isinstance(error, APIError) and error.error.code in _NO_ROOM


def _has_waited_enough(state: RetryCallState) -> bool:
    error = state.outcome.exception() if state.outcome else None
    return state.attempt_number >= (BUSY_TRIES if _is_busy(error) else OUTAGE_TRIES)
