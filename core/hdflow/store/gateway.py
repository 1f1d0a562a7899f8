"""The store, as a gateway uses it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic_core import to_json

from hdflow.job import Job
from hdflow.result import Result
from hdflow.settings import GatewaySettings
from hdflow.store.keys import Queue
from hdflow.store.records import Entry, Refused, Snapshot
from hdflow.store.store import Store
from hdflow.store.stored_job import unused_fields

Audience = Literal["watchers", "waiters"]
"""Watchers are sent all of a job's events, and waiters only its result."""


class Idempotency(NamedTuple):
    key: str
    fingerprint: str


def queued(job: Job) -> Result:
    return Result(id=job.id, status="queued", mode=job.request.mode, metadata=job.request.metadata)


class GatewayStore(Store):
    def __init__(self, settings: GatewaySettings) -> None:
        super().__init__(settings.redis_url)
        self._settings = settings

    async def submit(
        self, jobs: Sequence[Job], tenant: str, audience: Audience | None = None, idempotency: Idempotency | None = None
    ) -> list[str]:
        """Queues all the jobs, or raises `Refused`. Returns their ids, or those of the request that this repeats."""
        outcome, *rest = await self._run(
            "submit",
            *(text for job in jobs for text in (to_json(job, exclude=unused_fields(job)), to_json(queued(job)))),
            jobs=[
                {"id": job.id, "version": job.version, "accepted_at": job.accepted_at, "deadline": _ms(job.deadline)}
                for job in jobs
            ],
            queue=Queue.BACKGROUND if jobs[0].request.background else Queue.WAITING,
            tenant=tenant,
            audience=audience,
            channel=self._channel,
            idempotency=idempotency and f"{tenant}:{idempotency.key}",
            fingerprint=idempotency and idempotency.fingerprint,
            max_open=self._settings.max_open_jobs,
            max_depth=self._settings.max_queue_depth,
            max_rate=self._settings.max_jobs_per_minute,
            max_tries=self._settings.max_tries,
            ttl_s=self._settings.result_ttl_s,
        )
        if outcome == b"accepted":
            return [job.id for job in jobs]
        if outcome == b"repeated":
            return [id.decode() for id in rest]
        raise Refused(outcome.decode(), *rest)

    async def read(
        self, id: str, tenant: str, *, trace: bool = False, audience: Audience | None = None, after: int = 0
    ) -> Snapshot | None:
        """The job as it is now. With an audience, this process's channel gets what happens from here on."""
        watching = audience == "watchers"
        found = await self._run(
            "read",
            id=id,
            tenant=tenant,
            trace=trace or watching,
            live=watching,
            after=after,
            audience=audience,
            channel=self._channel,
        )
        if not found:
            return None
        status, seq, deadline_ms, result, lines = found
        entries = sorted(Entry.from_line(id, line) for line in lines)
        return Snapshot(status.decode(), int(seq), int(deadline_ms) / 1000, result, entries)

    async def cancel(self, id: str, tenant: str) -> None:
        """Ends a queued job at once, and tells a running job's worker to end it."""
        if await self._run("cancel", id=id, tenant=tenant):
            await self.sweep()

    async def pop_tallies(self, most: int, leave: int = 0) -> list[bytes]:
        """Summaries of ended jobs. Each is given out once."""
        tallies: list[bytes] = await self._run("pop_tallies", most=most, leave=leave)
        return tallies


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
