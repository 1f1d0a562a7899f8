"""Takes jobs while there is room and an engine, keeps their leases, and drains at shutdown."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from hdflow.role import cancel_all, in_background
from hdflow.settings import WorkerSettings
from hdflow.store import RETRY_S, Offer, Queue, Unavailable
from hdflow_worker import metrics
from hdflow_worker.job_run import JobRun, Tools

PROBE_INTERVAL_S = 2
RENEW_INTERVAL_S = 1
HAND_BACK_TIMEOUT_S = 5
LEAVE_TIMEOUT_S = 1
MOST_UNCOLLECTED_BYTES = 32 * 2**20

log = logging.getLogger("hdflow.worker")


class Worker:
    def __init__(self, settings: WorkerSettings, tools: Tools) -> None:
        self._settings = settings
        self._tools = tools
        self._store = tools.store
        self._runs: dict[asyncio.Task[None], JobRun] = {}
        self._engine_fault: str | None = "The engine has not answered yet."
        self._pool_fault: str | None = "The worker has not joined its pool yet."
        self._draining = False
        self._uncollected_bytes = 0
        self._taking = asyncio.Lock()
        self._room_changed = asyncio.Event()
        self._engine_in_doubt = asyncio.Event()

    async def unready(self) -> str | None:
        """Jobs are still taken while only the sandbox is down, since many never run a program."""
        if self._draining:
            return "The worker is shutting down."
        store_fault, sandbox_fault = await asyncio.gather(self._store.unready(), self._tools.sandbox.unready())
        faults = [self._engine_fault or self._pool_fault, store_fault, sandbox_fault]
        return " ".join(fault for fault in faults if fault) or None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        listen = partial(self._store.listen, self._on_cancel)
        intakes = [partial(self._keep_taking, queue) for queue in Queue]
        async with in_background(listen, self._store.keep_sweeping, self._keep_renewing, self._keep_probing):
            try:
                async with in_background(*intakes):
                    try:
                        yield
                    finally:
                        self._draining = True
                        await self._taking.acquire()  # Jobs that are being leased just now must get their runs.
            finally:
                await self._drain()

    async def _keep_taking(self, queue: Queue) -> None:
        offer = None
        while True:
            try:
                if queue in await self._take(queue, offer):
                    offer = await self._store.next_offer(queue)
                    continue
            except Unavailable:
                await asyncio.sleep(RETRY_S)
            offer = None
            while not self._room(queue):
                self._room_changed.clear()
                await self._room_changed.wait()

    def _room(self, queue: Queue) -> int:
        if self._draining or self._engine_fault or self._pool_fault:
            return 0
        concurrency = self._settings.concurrency
        free = concurrency - len(self._runs)
        if queue is Queue.WAITING:
            return free
        background = sum(run.lease.queue is queue for run in self._runs.values())
        return min(free, concurrency - int(concurrency * self._settings.reserved_share) - background)

    async def _take(self, queue: Queue, offer: Offer | None) -> set[Queue]:
        """Fills the room that there is, and returns the queues that ran out."""
        async with self._taking:
            if not (offer or self._room(queue)):
                return set()
            has_suspect = any(run.lease.suspect for run in self._runs.values())
            rooms = self._room(Queue.WAITING), self._room(Queue.BACKGROUND)
            leases, emptied = await self._store.take(*rooms, offer, has_suspect)
            for lease in leases:
                run = JobRun(lease, self._tools)
                task = asyncio.create_task(run.run())
                task.add_done_callback(self._on_done)
                self._runs[task] = run
            metrics.JOBS.inc(len(leases))
        return emptied

    def _on_done(self, task: asyncio.Task[None]) -> None:
        run = self._runs.pop(task)
        metrics.JOBS.dec()
        self._room_changed.set()
        if run.outage and run.outage.code == "engine_error":
            self._engine_fault = run.outage.message
            self._engine_in_doubt.set()
        if not task.cancelled() and (error := task.exception()):
            log.error("A job could not be ended", exc_info=error, extra={"job_id": run.lease.id})
        self._collect_after(len(run.lease.job_json) + len(run.lease.files_json))

    def _collect_after(self, ended_bytes: int) -> None:
        """An ended job is left in reference cycles, and Python collects by the number of objects, not by their size."""
        self._uncollected_bytes += ended_bytes
        if self._uncollected_bytes > MOST_UNCOLLECTED_BYTES:
            self._uncollected_bytes = 0
            gc.collect()

    def _on_cancel(self, job_id: bytes) -> None:
        for run in self._runs.values():
            if run.lease.id == job_id.decode():
                run.stop("cancelled")

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(min(RENEW_INTERVAL_S, self._settings.lease_s / 4))
            with suppress(Unavailable):
                await self._renew()

    async def _renew(self) -> None:
        """Apart from the loop, whose variables would keep these jobs in memory while the worker is idle."""
        if runs := list(self._runs.values()):
            states = await self._store.renew([run.lease for run in runs])
            for run, state in zip(runs, states, strict=True):
                if state != "held":
                    run.stop(state)

    async def _keep_probing(self) -> None:
        while True:
            self._engine_in_doubt.clear()
            fault = await self._tools.engines.own.unready()
            if fault != self._engine_fault:
                log.log(logging.WARNING if fault else logging.INFO, fault or "The engine is ready")
            metrics.ENGINE_UP.set(fault is None)
            await self._attend(can_serve=fault is None)  # First, since the engine may be back with another model.
            self._engine_fault = fault
            self._room_changed.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(RETRY_S if fault or self._pool_fault else PROBE_INTERVAL_S):
                    await self._engine_in_doubt.wait()

    async def _attend(self, can_serve: bool) -> None:
        """Counts this worker in its pool while it can take jobs. The first workers of a pool decide its model."""
        settings = self._settings
        model = await self._tools.engines.own.name() if can_serve and not self._draining else None
        try:
            served = await self._store.attend(model, settings.concurrency, settings.lease_s + 2 * PROBE_INTERVAL_S)
        except Unavailable:
            return
        if model is None:
            return
        fault = None
        if served != model:
            fault = (
                f"The pool {settings.pool} serves {served}, and this worker's engine serves {model}, so it takes no "
                "job. Give it a pool of its own with HDFLOW_POOL, or stop the pool's other workers."
            )
            if fault != self._pool_fault:
                log.error(fault)
        self._pool_fault = fault
        metrics.WRONG_MODEL.labels(settings.pool).set(fault is not None)

    async def _drain(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LEAVE_TIMEOUT_S):
                await self._attend(can_serve=False)
        if self._runs:
            log.info("Draining", extra={"jobs": len(self._runs), "drain_s": self._settings.drain_s})
            await asyncio.wait(self._runs, timeout=self._settings.drain_s)
        if self._runs:
            for run in self._runs.values():
                run.stop("shutdown")
            await asyncio.wait(self._runs, timeout=HAND_BACK_TIMEOUT_S)
        await cancel_all(list(self._runs))  # Redis is away. Their leases will lapse.
