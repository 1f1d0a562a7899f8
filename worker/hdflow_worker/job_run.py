"""One try at one job: think, store the events as they come, and then end the job or hand it back."""

import asyncio
import logging
import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from opentelemetry.trace import Tracer
from pydantic import ValidationError

from hdflow import logs
from hdflow.errors import JobError, Outage
from hdflow.events import Asking, Call, Delta, Event, Program, Proposed, Routed, Verdict
from hdflow.job import Job
from hdflow.result import Error, Result, Solution
from hdflow.store import VERSION, Lease, WorkerStore, event_line, read_job, until_answered
from hdflow_worker import metrics
from hdflow_worker.archive import Archive
from hdflow_worker.engine.engines import Engines
from hdflow_worker.engine.tenants import callers_salt
from hdflow_worker.learning import CLASSIFIER, Lesson, Library
from hdflow_worker.owner import owner
from hdflow_worker.preset_resources import for_preset
from hdflow_worker.reasoning import Resources, Solver
from hdflow_worker.reasoning.runtime.budget import trial_limit
from hdflow_worker.reasoning.runtime.retries import is_outage
from hdflow_worker.sandbox import SandboxClient
from hdflow_worker.spans import JobSpan

Stop = Literal["cancelled", "lost", "shutdown"]

# Unless a job streams, its events are gathered for this long, so that they share one write.
GATHER_S = 0.02

log = logging.getLogger("hdflow.worker")


@dataclass(frozen=True)
class Tools:
    store: WorkerStore
    engines: Engines
    sandbox: SandboxClient
    tracer: Tracer
    resources: Resources
    archive: Archive | None = None
    library: Library = field(default_factory=Library)


class JobRun:
    def __init__(self, lease: Lease, tools: Tools) -> None:
        self.lease = lease
        self.outage: Error | None = None
        self._tools = tools
        self._stop: Stop | None = None
        self._solver: Solver | None = None
        self._lesson: Lesson | None = None
        self._thinking: asyncio.Task[Solution] | None = None
        self._sending: asyncio.Task[None] | None = None
        self._is_streamed = False
        self._result_changed = False
        self._vote_changed = False
        self._trace: list[Event] = []
        """Kept only for the archive."""

    def stop(self, why: Stop) -> None:
        # A second cancel would interrupt the tidying up after the first, so only a lost lease sends one.
        if self._thinking and (self._stop is None or why == "lost"):
            self._thinking.cancel()
        self._stop = why

    async def run(self) -> None:
        logs.job_id.set(self.lease.id)
        owner.set(self.lease.owner)
        try:
            job, self._result = _read(self.lease)
        except Outage as outage:
            await self._hand_back(None, outage.error)
            return
        if self._result.timing.queued_s is None:
            self._result.timing.queued_s = max(0, time.time() - job.accepted_at)
        callers_salt.set(job.chat and job.chat.passthrough.get("cache_salt"))
        self._is_streamed = job.request.stream
        self._span = JobSpan(self._tools.tracer, job)
        self._thinking = asyncio.create_task(self._think(job))
        if self._stop:
            self._thinking.cancel()
        try:
            await asyncio.wait([self._thinking])
        finally:
            self._thinking.cancel()
            if self._sending:
                self._sending.cancel()  # The last write carries all that is unsent.
        result = self._outcome(self._thinking)
        self._span.end(result)
        if result.ended:
            result.timing.total_s = max(0, time.time() - job.accepted_at)
            if self._lesson and result.status == "succeeded":
                self._lesson.decide(result)
                await self._lesson.keep(self.lease, result)
            if await until_answered(partial(self._tools.store.finish, self.lease, result)) and self._tools.archive:
                self._tools.archive.keep(job, result, self._trace)
        elif self._stop == "lost":
            log.warning("The lease was lost, so the job is left to its new holder")
        else:
            self._keep_best()
            await self._hand_back(result, self.outage)

    async def _think(self, job: Job) -> Solution:
        if job.trial_cap and trial_limit(job.request) > job.trial_cap:
            job.request.options.trials = job.trial_cap
        earlier = [event for entry in self.lease.trace if (event := entry.event())]
        self._trace = [*earlier]
        resources = await for_preset(self._tools.resources, job.preset, self._tools.engines)
        if lesson := await self._begin_lesson(job):
            if (classified := lesson.classified) and not lesson.asks_model:
                self._record(Routed(route="fast", reason=CLASSIFIER))
                self._record(Proposed(trial=CLASSIFIER, method=CLASSIFIER, answer=classified.answer))
                return classified
            resources = replace(resources, hints=lesson.hints)
            if classified and not self.lease.best:
                self._keep(classified)
        self._solver, inherited = Solver(job, resources, self._record, earlier), self.lease.best
        solution = await self._solver.solve()
        # With few tokens left, a call that was in flight cannot be made again, and the replay ends at that gap.
        if inherited and (not solution.has_answer or (solution.stopped_by and self._solver.journal.is_behind)):
            solution = inherited.model_copy(update={"stopped_by": solution.stopped_by})
        solution.model_dump_json()  # Text that cannot be stored must fail the job here, not leave it unended.
        return solution

    async def _begin_lesson(self, job: Job) -> Lesson | None:
        """The version goes into the stored result, where a worker that takes the job over finds it."""
        result, preset = self._result, job.preset
        begun_with = None if result.preset is None else result.preset_version or 0
        if preset and preset.shelf:
            shelf = self._tools.store.shelf(preset.shelf, preset.max_bytes)
            try:
                async with asyncio.timeout(job.deadline - time.time()):
                    self._lesson = await Lesson.begin(job, preset, shelf, begun_with)
                    result.preset, result.preset_version = preset.name, self._lesson.number or None
                    await self._lesson.consult(self._tools.library)
            except TimeoutError:
                raise JobError("deadline_exceeded", "The preset's version was still loading.", "timeout_s") from None
        result.preset = preset.name if preset else None
        self._result_changed |= preset is not None
        return self._lesson

    def _outcome(self, thinking: asyncio.Task[Solution]) -> Result:
        """The job's result, which has not ended if the job is to go on elsewhere."""
        if self._stop and thinking.cancelled():
            return self._progress(status="cancelled" if self._stop == "cancelled" else "queued")
        try:
            solution = thinking.result()
        except JobError as failure:
            if is_outage(failure):
                self.outage = failure.error
                return self._progress(status="queued")
            timed_out = failure.error.code == "deadline_exceeded"
            self._keep_best()
            return self.lease.ending(self._progress(), (timed_out and self.lease.cause) or failure.error, timed_out)
        except (Exception, asyncio.CancelledError) as error:
            log.exception("The job raised an unexpected error")
            message = f"The worker failed with {type(error).__name__}. Its log has more, under this job's id."
            return self._progress(status="failed", error=JobError("internal_error", message).error)
        found = {name: value for name, value in solution if value is not None}
        return self._progress(status="succeeded", **found)

    def _progress(self, **changes: object) -> Result:
        if journal := self._solver and self._solver.journal:
            self._result.usage = journal.usage
            if journal.route:
                self._result.route, self._result.route_reason = journal.route, journal.route_reason
        return self._result.model_copy(update=changes)

    def _keep_best(self) -> None:
        """Has the next write store the leading answer, so that whoever must end the job can end it with that."""
        self._vote_changed = False
        if self._solver and (best := self._solver.best_so_far()):
            self._keep(best)

    def _keep(self, best: Solution) -> None:
        if self._lesson and self._lesson.preset.precision:  # No threshold is certified for a job that was cut short.
            best.decision = "review"
        self.lease.best = self.lease.unsent_best = best

    def _record(self, event: Event) -> None:
        self.lease.unsent.append(event_line(event))
        if self._tools.archive and not isinstance(event, Asking | Delta):
            self._trace.append(event)
        self._result_changed |= isinstance(event, Call | Routed)
        self._vote_changed |= isinstance(event, Proposed | Verdict)
        if isinstance(event, Call | Program):
            self._span.add(event)
            if isinstance(event, Program) or event.finish_reason != "aborted":
                self.lease.cause = None  # The job has got past its outage.
        if self._sending is None or self._sending.done():
            self._sending = asyncio.create_task(self._send())

    async def _send(self) -> None:
        while self.lease.unsent:
            if not self._is_streamed:
                await asyncio.sleep(GATHER_S)
            if not self._thinking or self._thinking.done():
                return  # A write here would only hold up the last one.
            changed, self._result_changed = self._result_changed, False
            if self._vote_changed:
                self._keep_best()
            append = partial(self._tools.store.append, self.lease, self._progress() if changed else None)
            if not await until_answered(append):
                self.stop("lost")
                return

    async def _hand_back(self, progress: Result | None, outage: Error | None) -> None:
        reason = outage.code if outage else "shutdown"
        cause = outage and outage.model_copy(update={"message": f"{outage.message} That lasted until the deadline."})
        if await until_answered(partial(self._tools.store.hand_back, self.lease, progress, cause)):
            metrics.HANDBACKS.labels(reason).inc()
            log.warning("Job handed back", extra={"reason": reason})


def _read(lease: Lease) -> tuple[Job, Result]:
    """A job from a newer gateway is an outage: a newer worker may yet take it."""
    if lease.version > VERSION:
        raise Outage("unsupported_job", f"The job has format {lease.version}, and the workers read up to {VERSION}.")
    try:
        return read_job(lease.job_json, lease.files_json), Result.model_validate_json(lease.result_json)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise Outage("unsupported_job", f"The workers cannot read the job's {field}: they may be too old.") from error
