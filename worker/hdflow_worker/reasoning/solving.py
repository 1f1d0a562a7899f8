"""Takes a job through its mode, within its deadline and budget."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from hdflow.errors import JobError
from hdflow.request import ModeName
from hdflow.result import Reply, Solution
from hdflow_worker.reasoning.modes.auto import auto
from hdflow_worker.reasoning.modes.direct import direct
from hdflow_worker.reasoning.modes.eop import eop
from hdflow_worker.reasoning.modes.fast import fast
from hdflow_worker.reasoning.modes.hybrid import hybrid
from hdflow_worker.reasoning.modes.slow import slow
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.retries import is_outage
from hdflow_worker.reasoning.runtime.stages import DIRECT
from hdflow_worker.reasoning.steps import attachments, check, outcome, reply
from hdflow_worker.reasoning.voting.ballot import Ballot

# A mode returns a reply only if the model wrote one for the caller's eyes.
MODES: dict[ModeName, Callable[[Context, Ballot], Awaitable[Reply | None]]] = {
    "direct": direct,
    "fast": fast,
    "slow": slow,
    "hybrid": hybrid,
    "eop": eop,
    "auto": auto,
}


async def solve(context: Context) -> Solution:
    """The best that the job comes to. Raises `JobError` if it comes to nothing."""
    job, ballot = context.job, Ballot(context)
    context.best_so_far = partial(_interrupted, context, ballot, "deadline")
    if job.chat:
        reply.hold_back_tokens(context, job.chat)
    try:
        async with asyncio.timeout(job.deadline - time.time()):
            solution = await _think(context, ballot)
            if job.chat and not solution.reply:
                solution.reply = await reply.write(context, job.chat, solution)
    except TimeoutError:
        if best := context.best_so_far():
            return best
        limit_s = job.deadline - job.accepted_at
        raise JobError("deadline_exceeded", f"No answer was found within {limit_s:g} s.", "timeout_s") from None
    return outcome.explained(context, solution)


async def _think(context: Context, ballot: Ballot) -> Solution:
    await attachments.attach(context)
    if context.request.check is not None:
        await check.require_valid(context)
    try:
        written = await MODES[context.request.mode](context, ballot)
    except OutOfTokens:
        return outcome.best(context, ballot, "budget")
    except JobError as failure:
        # After an outage the job goes on elsewhere, from its trace.
        if is_outage(failure) or not ballot.ranking():
            raise
        context.warn("stopped_early", f"This is the best answer from before a failure: {failure}")
        # A problem may fit the first prompt and not a later, longer one.
        return outcome.best(context, ballot, "budget" if failure.error.code == "context_length_exceeded" else None)
    solution = outcome.best(context, ballot, "budget" if written and written.finish_reason == "length" else None)
    if written and context.job.chat:
        written.reasoning_tokens = context.usage.completion_tokens - context.tokens_of[DIRECT.name]
        solution.reply = written
    return solution


def _interrupted(context: Context, ballot: Ballot, stopped_by: outcome.Stop) -> Solution | None:
    solution = outcome.best(context, ballot, stopped_by)
    if solution.answer is None:
        return None
    if context.job.chat:
        solution.reply = reply.plain_reply(context, context.job.chat, solution)
    return outcome.explained(context, solution)
