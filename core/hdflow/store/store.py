"""One process's connection to the store, and the duties that gateways and workers share."""

import asyncio
import itertools
import logging
import time
import uuid
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from hdflow.aside import aside
from hdflow.errors import JobError
from hdflow.held_out import is_held_out
from hdflow.result import Error, Result
from hdflow.store import keys
from hdflow.store.link import Link
from hdflow.store.listener import Listener
from hdflow.store.packing import SHORTEST_PACKED_BYTES
from hdflow.store.records import VERSION, Lease
from hdflow.store.script import Script, Unavailable
from hdflow.store.shelves import Shelf

SWEEP_INTERVAL_S = 0.5
SWEEP_BATCH = 100
SENTINEL_INTERVAL_S = 1

_TALLIED = {
    *("id", "status", "mode", "route", "route_reason", "verified_by", "stopped_by"),
    *("confidence", "rung", "model", "usage", "timing", "preset", "decision"),
}

log = logging.getLogger("hdflow.store")


class Store:
    def __init__(self, url: str) -> None:
        self._name = uuid.uuid4().hex
        self._channel = keys.CHANNEL + self._name
        self._link = Link(url)
        self._listener = Listener(self._link, self._channel)
        self._run = Script(self._link, on_reconnect=self._listener.start_over)
        self._tokens = (f"{self._name}:{number}" for number in itertools.count())
        self._fault = ""

    async def aclose(self) -> None:
        await self._run.aclose()

    async def backlog(self) -> tuple[int, int]:
        """How many jobs are queued, and how many are running."""
        queued, running = await self._run("backlog")
        return queued, running

    def shelf(self, name: str, max_bytes: int = 0) -> Shelf:
        return Shelf(name, max_bytes, self._run)

    async def shelves(self) -> list[Shelf]:
        return [self.shelf(name.decode()) for name in await self._run("list_shelves", [keys.SHELVES])]

    async def unready(self) -> str | None:
        try:
            return await self._shortage()
        except Unavailable as error:
            return str(error)

    async def _shortage(self) -> str | None:
        """What a Redis that answers lacks for this role."""
        await self.backlog()
        return None

    async def listen(self, on_message: Callable[[bytes], None], on_gap: Callable[[], None] = lambda: None) -> None:
        """Hears this process's channel for ever. Calls `on_gap` at each connection, as it may have missed some."""
        await self._listener.listen(on_message, on_gap)

    async def keep_sweeping(self) -> None:
        """Sweeps for ever, follows the Sentinels, and logs when Redis fails and when it recovers."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._keep_asking_sentinels())
            while True:
                try:
                    await self.sweep()
                    self._log_change(await self._shortage())
                except Unavailable as error:
                    self._log_change(str(error))
                await asyncio.sleep(SWEEP_INTERVAL_S)

    def _log_change(self, fault: str | None) -> None:
        if (kind := (fault or "").partition(":")[0]) != self._fault:
            log.log(logging.WARNING if fault else logging.INFO, fault or "Redis is available")
        self._fault = kind

    async def _keep_asking_sentinels(self) -> None:
        """A deposed primary goes on taking writes until it is told, and they are all lost."""
        while self._link.has_sentinels:
            await asyncio.sleep(SENTINEL_INTERVAL_S)
            if await self._link.ask_sentinels():
                log.warning("The Sentinels name a new primary")
                await self._run.disconnect()

    async def sweep(self) -> None:
        """Queues the jobs of dead workers again, and ends those that are cancelled, expired or out of tries."""
        while due := await self._run("due", [keys.SWEPT_AT, *(queue.value for queue in keys.Queue)], most=SWEEP_BATCH):
            token, ids = next(self._tokens), [id.decode() for id in dict.fromkeys(due)]
            overdue = await self._run("sweep", keys.of_jobs(*ids), ids=ids, token=token)
            await asyncio.gather(*(self._end_overdue(Lease.on(terms, token), *rest) for terms, *rest in overdue))
            if len(due) < SWEEP_BATCH:
                return

    async def _end_overdue(self, lease: Lease, accepted_at: bytes, cancelled: bytes | None, *tries: Any) -> None:
        try:
            result = Result.model_validate_json(lease.result_json)
        except ValidationError:
            log.error("Only a newer release can end this job", extra={"job_id": lease.id})
            return
        result.timing.total_s = max(0, time.time() - float(accepted_at))
        if cancelled:
            result.status = "cancelled"
        else:
            error = _why_overdue(result, lease.cause, *map(int, tries))
            result = lease.ending(result, error, at_deadline=error.code != "too_many_tries")
        await self.finish(lease, result)

    async def finish(self, lease: Lease, result: Result) -> bool:
        """Ends a job, with its unsent events. False if the lease was lost, in which case nothing is written."""
        # Metrics and logs get no text: an engine's error message may quote the prompt.
        summary = result.model_dump(include=_TALLIED)
        summary |= {"error_code": result.error and result.error.code, "pool": lease.pool, "account": lease.account}
        summary["is_held_out"] = is_held_out(result.metadata)
        lease.unsent_best = None
        ended = await self._write(
            "finish",
            lease,
            result,
            status=result.status,
            tally=to_json({"version": VERSION, **summary}).decode(),
            ran_its_course=result.status == "succeeded" and result.stopped_by != "deadline",
        )
        if ended:
            log.info("Job ended", extra={"job_id": summary.pop("id"), **summary})
        return ended

    async def _write(self, operation: str, lease: Lease, result: Result | None, **named: object) -> bool:
        lines, best = lease.unsent[:], lease.unsent_best
        packed = {
            number: await aside(len(line) + len(lease.job_json), lease.packer.pack, line.partition(b" ")[2])
            for number, line in enumerate(lines, 1)
            if lease.packer and len(line) >= SHORTEST_PACKED_BYTES
        }
        held = await self._run(
            operation,
            keys.of_jobs(lease.id) + ([lease.idempotency] if lease.idempotency else []),
            *(b"" if part is None else to_json(part) for part in (result, best)),
            *lines,
            *packed.values(),
            id=lease.id,
            token=lease.token,
            offset=lease.sent,
            packed=list(packed),
            tokens=result and result.usage.total_tokens,
            **named,
        )
        lease.sent += len(lines)
        del lease.unsent[: len(lines)]
        if lease.unsent_best is best:
            lease.unsent_best = None
        return bool(held)


def _why_overdue(result: Result, cause: Error | None, deaths: int, max_tries: int) -> Error:
    if deaths >= max_tries:
        message = f"{deaths} workers died while running this job, and the limit is {max_tries}."
        return JobError("too_many_tries", message).error
    if cause:
        return cause
    waited = "no worker had taken" if result.timing.queued_s is None else "no worker was left to finish"
    message = f"At its deadline, after {result.timing.total_s:.1f} s, {waited} the job. A worker's /readyz says why."
    return JobError("deadline_exceeded", message).error
