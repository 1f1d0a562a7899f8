"""The store, as a worker uses it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, Literal, TypeVar

from hdflow.errors import JobError
from hdflow.job import DEFAULT_POOL
from hdflow.result import Error, Result
from hdflow.store import keys
from hdflow.store.keys import Queue
from hdflow.store.listener import RETRY_S
from hdflow.store.packing import Packer
from hdflow.store.records import Entry, Lease, Offer
from hdflow.store.script import Unavailable
from hdflow.store.store import Store

# An idle worker also looks for itself, in case the worker that was told of a job never comes for it.
POLL_S = 1
_HOPELESS = JobError(
    "overloaded", "The job waited so long for a worker that it could not have ended in time, and was not started."
).error.model_dump_json()

Reply = TypeVar("Reply")


class WorkerStore(Store):
    def __init__(self, url: str, lease_s: float, pool: str = DEFAULT_POOL) -> None:
        super().__init__(url)
        self._pool = pool
        self._lease_ms = round(lease_s * 1000)
        self._offers: dict[Queue, asyncio.Queue[Offer | None]] = {queue: asyncio.Queue() for queue in Queue}

    async def listen(self, on_message: Callable[[bytes], None], on_gap: Callable[[], None] = lambda: None) -> None:
        """Passes on the ids of cancelled jobs, and keeps word of new ones for `next_offer`."""

        def hear(message: bytes) -> None:
            queue, is_offer, id = message.decode().partition(" ")
            if is_offer:
                self._offers[Queue(queue)].put_nowait(Offer(Queue(queue), id))
            else:
                on_message(message)

        def look_again() -> None:
            for offers in self._offers.values():
                offers.put_nowait(None)
            on_gap()

        await super().listen(hear, look_again)

    async def attend(self, model: str | None, slots: int, lasts_s: float) -> str | None:
        """Joins the pool for a while if this is its model, and else leaves it. Returns the pool's model."""
        found: bytes | None = await self._run(
            "attend",
            [keys.WORKERS + self._pool],
            pool=self._pool,
            channel=self._channel,
            model=model,
            slots=slots,
            lasts_ms=round(lasts_s * 1000),
        )
        return None if found is None else found.decode()

    async def next_offer(self, queue: Queue) -> Offer | None:
        """Waits a while for a job to arrive, once `take` has emptied the queue. Idle workers are told in turn."""
        with suppress(TimeoutError):
            async with asyncio.timeout(POLL_S):
                return await self._offers[queue].get()
        return None

    async def take(
        self, slots: int, background_slots: int, offer: Offer | None = None, has_suspect: bool = False
    ) -> tuple[list[Lease], set[Queue]]:
        """Leases up to `slots` jobs, and says which queues ran out. An offer with no slot for it is passed on."""
        token = next(self._tokens)
        terms = {"token": token, "channel": self._channel, "lease_ms": self._lease_ms, "hopeless": _HOPELESS}
        taken, claimed, emptied = await self._run(
            "take",
            keys.of_jobs(offer.id) if offer else (),
            pool=self._pool,
            slots=slots,
            background_slots=background_slots,
            offer=offer and offer.id,
            has_suspect=has_suspect,
            **terms,
        )
        leases = [_lease(token, *each) for each in taken]
        if ids := [id.decode() for id in claimed]:
            has_suspect |= any(lease.suspect for lease in leases)
            with suppress(Unavailable):  # The claims lapse, and the lease in hand must still be run.
                taken = await self._run("lease", keys.of_jobs(*ids), ids=ids, has_suspect=has_suspect, **terms)
                leases += [_lease(token, *each) for each in taken]
        return leases, {Queue(queue.decode()) for queue in emptied}

    async def renew(self, leases: Sequence[Lease]) -> list[Literal["held", "cancelled", "lost"]]:
        held = [{"id": lease.id, "token": lease.token} for lease in leases]
        states = await self._run(
            "renew", [keys.JOB + lease.id for lease in leases], leases=held, lease_ms=self._lease_ms
        )
        return [state.decode() for state in states]

    async def append(self, lease: Lease, progress: Result | None = None) -> bool:
        """Stores the lease's unsent events. False if the lease was lost."""
        return await self._write("append", lease, progress)

    async def hand_back(self, lease: Lease, progress: Result | None = None, cause: Error | None = None) -> bool:
        """Queues the job again: at once, or after a growing pause if it has a cause, with which it would expire."""
        return await self._write("hand_back", lease, progress, cause=cause and cause.model_dump_json())


async def until_answered(call: Callable[[], Awaitable[Reply]]) -> Reply:
    while True:
        try:
            return await call()
        except Unavailable:
            await asyncio.sleep(RETRY_S)


def _lease(
    token: str, terms: list[Any], queue: bytes, version: bytes, job: bytes, files: bytes | None, *rest: Any
) -> Lease:
    lease, (suspect, trace) = Lease.on(terms, token), rest
    lease.queue, lease.version, lease.suspect = Queue(queue.decode()), int(version), bool(suspect)
    lease.job_json, lease.files_json = job, files or b""
    lease.trace = [Entry.from_line(lease.id, line, job) for line in trace]
    # While an upgrade is under way, a gateway of release 0.1.0 must be able to read the jobs that it accepted.
    lease.packer = None if lease.is_adopted else Packer(job)
    return lease
