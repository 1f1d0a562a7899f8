"""Takes a job through its mode, within its deadline and budget."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from hdflow.errors import JobError
from hdflow.events import Event
from hdflow.job import Chat, Job
from hdflow.request import ModeName
from hdflow.result import Reply, Solution
from hdflow_worker.reasoning.answers import ToolCalls
from hdflow_worker.reasoning.modes.agent import take_turn
from hdflow_worker.reasoning.modes.auto import auto
from hdflow_worker.reasoning.modes.auto.triage import has_one_answer
from hdflow_worker.reasoning.modes.direct import direct
from hdflow_worker.reasoning.modes.eop import eop
from hdflow_worker.reasoning.modes.fast import fast
from hdflow_worker.reasoning.modes.hybrid import hybrid
from hdflow_worker.reasoning.modes.slow import slow
from hdflow_worker.reasoning.resolving import context_for, resolve
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.journal import Journal
from hdflow_worker.reasoning.runtime.resources import Resources
from hdflow_worker.reasoning.runtime.retries import is_outage
from hdflow_worker.reasoning.runtime.stages import DIRECT
from hdflow_worker.reasoning.steps import check, doubts, outcome, proposal, reply
from hdflow_worker.reasoning.steps.plain_reply import plain_reply
from hdflow_worker.reasoning.voting.ballot import Ballot

# A mode returns a reply only if the model wrote one for the caller's eyes.
Mode = Callable[[Context, Ballot], Awaitable[Reply | None]]
MODES: dict[ModeName, Mode] = {"direct": direct, "fast": fast, "slow": slow, "hybrid": hybrid, "eop": eop, "auto": auto}


class Solver:
    """One worker's try at a job. `earlier` is the trace of those before it, whose calls are not paid for again."""

    def __init__(
        self, job: Job, resources: Resources, record: Callable[[Event], None], earlier: Sequence[Event] = ()
    ) -> None:
        self.journal = Journal(record, earlier)
        self._job, self._resources = job, resources
        self._votes: list[tuple[Context, Ballot]] = []
        self._basis: str | None = None

    async def solve(self) -> Solution:
        """The best that the job comes to. Raises `JobError` if it comes to nothing."""
        job = self._job
        try:
            async with asyncio.timeout(job.deadline - time.time()):
                context, solution = await self._think()
                ballot = next(ballot for own, ballot in self._votes if own is context)
                await doubts.weigh(context, ballot, solution)
                await proposal.weigh(context, ballot, solution)
                if job.chat and not solution.reply:
                    solution.reply = await reply.write(context, job.chat, solution)
        except TimeoutError:
            if best := self.best_so_far():
                return best
            raise JobError("deadline_exceeded", self._why_late(), "timeout_s") from None
        solution.basis = self._basis
        return outcome.explained(context, solution)

    def best_so_far(self) -> Solution | None:
        """What the job would return if it had to end now, if it has an answer."""
        for context, ballot in reversed(self._votes):
            if (solution := outcome.best(context, ballot, "deadline")).answer is not None:
                doubts.presume(context, ballot, solution)
                proposal.presume(context, solution)
                if chat := context.job.chat:
                    solution.reply = plain_reply(context, chat, solution)
                solution.basis = self._basis
                return outcome.explained(context, solution)
        return None

    def _why_late(self) -> str:
        message = f"No answer was found within {self._job.deadline - self._job.accepted_at:g} s."
        if not self.journal.parts:
            return message
        return (
            f"{message} The documents do not fit the model's context, and reading them took time: it had read "
            f"{self.journal.parts_read} of their {self.journal.parts} parts. Raise `timeout_s`, or send less."
        )

    async def _think(self) -> tuple[Context, Solution]:
        job, context = self._job, await context_for(self._job, self._resources, self.journal)
        if job.preset and job.preset.takes_examples:
            self._basis = self._resources.basis_for(await self._resources.model.served())
        await check.require_valid(context)
        proposal.require_valid(context)
        if job.chat:
            reply.hold_back_tokens(context, job.chat)
            if isinstance(context.answer, ToolCalls):
                return await self._take_turn(context, job.chat)
        return context, await self._run(context, MODES[job.request.mode])

    async def _take_turn(self, context: Context, chat: Chat) -> tuple[Context, Solution]:
        """A turn that calls no tool may be the answer to a problem, which is then worked out."""
        turn = await self._run(context, take_turn)
        has_format = bool(chat.response_format or context.answer.constraint)
        # A turn that asks the user something lacks what reasoning would need.
        asks = (turn.answer or "").endswith(("?", "\uff1f")) and not context.answer.constraint
        if turn.answer and not (turn.reply or turn.value or turn.stopped_by or asks):
            try:
                if context.answer.constraint or await has_one_answer(context):
                    problem = replace(
                        context, task=await resolve(self._job, self._resources, context.prompt, tools=False)
                    )
                    reasoned = await self._run(problem, MODES[context.request.mode])
                    if reasoned.answer is not None or has_format:
                        return problem, reasoned
            except OutOfTokens:
                turn.stopped_by = "budget"
            except JobError as failure:
                if is_outage(failure) or has_format:
                    raise
                self.journal.warn("stopped_early", f"This is the best answer from before a failure: {failure}")
        if too_long := context.prompt.too_long:
            self.journal.warn("file_not_shown", f"The model saw only the start of {', '.join(too_long)}.")
        return context, turn

    async def _run(self, context: Context, mode: Mode) -> Solution:
        journal = self.journal
        self._votes.append((context, ballot := Ballot(context.answer, journal.record)))
        try:
            written = await mode(context, ballot)
        except OutOfTokens:
            return outcome.best(context, ballot, "budget")
        except JobError as failure:
            # After an outage the job goes on elsewhere, from its trace.
            if is_outage(failure) or not ballot.ranking():
                raise
            journal.warn("stopped_early", f"This is the best answer from before a failure: {failure}")
            # A problem may fit the first prompt and not a later, longer one.
            return outcome.best(context, ballot, "budget" if failure.error.code == "context_length_exceeded" else None)
        solution = outcome.best(context, ballot, "budget" if written and written.finish_reason == "length" else None)
        if written and context.job.chat:
            written.reasoning_tokens = journal.usage.completion_tokens - journal.tokens_of[DIRECT.name]
            solution.reply = written
        return solution
