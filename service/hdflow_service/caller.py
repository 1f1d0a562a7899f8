"""What a route does with jobs: admit, submit, follow and wait. Any router can use it.

    @router.post("/example")
    async def example(body: Body, caller: CurrentCaller) -> Response:
        follower = await caller.submit([caller.admit(SolveRequest(...), Chat(...)) for _ in range(body.n)])
        if body.stream:
            return event_stream(frames(follower), follower.ids[0])  # `async for entries in follower`
        results = await caller.wait(follower)

Jobs that are still open when the response ends are cancelled, unless they are meant to outlive it.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import Request, Security
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase
from starlette.requests import ClientDisconnect

from hdflow.aside import aside
from hdflow.job import Chat, Job
from hdflow.request import SolveRequest
from hdflow.result import Error, Result
from hdflow.settings import GatewaySettings
from hdflow.store import Audience, GatewayStore, Idempotency, Refused, Shelf, Snapshot, Unavailable, queued
from hdflow_service.access import Identity
from hdflow_service.admission import admit, explain, with_preset, within_caps
from hdflow_service.errors import Refusal, no_such_job
from hdflow_service.follower import Feed, Follower
from hdflow_service.idempotency import idempotency
from hdflow_service.learning.owners import shelf_name


class Caller:
    """One request's access to its key's jobs."""

    def __init__(self, request: Request) -> None:
        """Raises `Refusal` for a caller who may not call."""
        state = request.app.state
        self.headers = request.headers
        self.body_bytes = 0
        self.settings: GatewaySettings = state.settings
        self._request = request
        self.identity: Identity = state.access.identify(self.headers)
        self._tenant, self._account = self.identity
        self._feed: Feed = state.feed
        self._store: GatewayStore = state.store
        self._followers: list[Follower] = []
        self._tied: list[Follower] = []
        """Those whose jobs end with the connection."""
        self._asked: dict[str, SolveRequest] = {}
        """Each job's request before its preset, which may have changed by the time of a retry."""
        self.presets = self.settings.catalog

    def with_preset(self, request: SolveRequest) -> SolveRequest:
        return with_preset(request, self.presets)[0]

    def admit(self, request: SolveRequest, chat: Chat | None = None) -> Job:
        job = admit(request, chat, self.settings, self.identity)
        self._asked[job.id] = request
        return job

    async def submit(self, jobs: Sequence[Job]) -> Follower:
        """Queues all the jobs or none. The follower gets every event if they have `stream`, and else only results."""
        audience: Audience = "watchers" if jobs[0].request.stream else "waiters"
        once = await self._idempotency(jobs)
        # It listens before the jobs exist, and a submit whose reply is lost still has its jobs cancelled.
        follower = self._follower([job.id for job in jobs], audience, jobs[0].deadline)
        if once is None:
            self._tied.append(follower)
        try:
            ids = await self._store.submit(jobs, self._tenant, audience, once, self._account)
        except Refused as refused:
            follower.positions.clear()
            raise explain(refused, jobs, self._account, self.settings) from None
        if ids != follower.ids:
            follower = self._follower(ids, audience, jobs[0].deadline)
            follower.fall_behind()
        return follower

    async def submit_in_background(self, job: Job, wait_s: float = 0) -> Result:
        """The job's result if it ends within `wait_s`, and else the job as it was accepted."""
        once = await self._idempotency([job])
        follower = self._follower([job.id], "waiters", job.deadline) if wait_s else None
        try:
            [id] = await self._store.submit([job], self._tenant, "waiters" if follower else None, once, self._account)
        except Refused as refused:
            raise explain(refused, [job], self._account, self.settings) from None
        except Unavailable:
            if once is None:  # It may have been stored, but its caller will never learn its id.
                self._request.app.state.abandoned.add(job.id, self._tenant)
            raise
        if id != job.id:
            return (await self.read(id)).result()
        if follower:
            with suppress(TimeoutError, Refusal):  # The job is accepted, whatever becomes of this gateway.
                async with asyncio.timeout(wait_s):
                    return (await follower.results())[0]
        return queued(job)

    async def wait(self, follower: Follower) -> list[Result]:
        """The jobs' results, in the order of submission. Raises `ClientDisconnect` if the caller leaves first."""
        leaving = asyncio.create_task(self._interrupt_on_disconnect(follower))
        try:
            return await follower.results()
        finally:
            leaving.cancel()

    async def read(self, id: str, trace: bool = False) -> Snapshot:
        if snapshot := await self._store.read(id, self._tenant, trace=trace):
            return snapshot
        raise no_such_job(id)

    async def trace(self, id: str) -> bytes:
        """Its events, as a JSON array."""
        return b"[%b]" % b",".join(entry.data for entry in (await self.read(id, trace=True)).entries)

    async def request(self, id: str, files: bool = False) -> Job:
        if job := await self._store.read_job(id, self._tenant, files):
            return job
        raise no_such_job(id)

    async def cause(self, id: str) -> Error | None:
        return await self._store.read_cause(id, self._tenant)

    async def follow(self, id: str, audience: Audience, after: int = 0) -> tuple[Follower, Snapshot]:
        """Follows a job that another request submitted, and so never cancels it."""
        follower = self._follower([id], audience, after=after)
        if snapshot := (await follower.catch_up())[id]:
            return follower, snapshot
        raise no_such_job(id)

    async def cancel(self, id: str) -> Result:
        follower, _ = await self.follow(id, "waiters")
        await self._store.cancel(id, self._tenant)
        [result] = await self.wait(follower)
        return result

    async def delete(self, id: str) -> None:
        await self.cancel(id)
        if (preset := (await self.request(id)).preset) and preset.shelf:
            await self._store.shelf(preset.shelf).delete(id)
        await self._store.delete(id, self._tenant)

    def shelf(self, preset: str) -> Shelf:
        """The rows and versions that this caller has of a preset."""
        name = shelf_name(preset, self.presets.presets[preset], self.identity)
        return self._store.shelf(name, self.settings.max_learnt_mb * 2**20)

    def close(self) -> None:
        for follower in self._followers:
            follower.close()
        if self._feed.dismissed:
            return
        for follower in self._tied:
            for id in follower.positions:
                self._request.app.state.abandoned.add(id, self._tenant)

    def _follower(self, ids: list[str], audience: Audience, deadline: float = 0, after: int = 0) -> Follower:
        self._followers.append(Follower(self._feed, self._tenant, ids, audience, deadline, after))
        return self._followers[-1]

    async def _idempotency(self, jobs: Sequence[Job]) -> Idempotency | None:
        if not (key := self.headers.get("idempotency-key")):
            return None
        asked = [(within_caps(self._asked.get(job.id, job.request), self.settings), job.chat) for job in jobs]
        return await aside(self.body_bytes, idempotency, key, asked)

    async def _interrupt_on_disconnect(self, follower: Follower) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass
        follower.interrupt(ClientDisconnect())


class _KeyHolder(SecurityBase):
    """It also documents the key."""

    scheme_name = "HTTPBearer"
    model = HTTPBearer(description="One of the gateway's API keys, if it has any.")

    async def __call__(self, request: Request) -> Caller:
        caller: Caller = request.state.caller
        return caller


CurrentCaller = Annotated[Caller, Security(_KeyHolder())]
"""For the routes of a `guarded_router`, which make it, and close it once the response, streamed or not, has ended."""
