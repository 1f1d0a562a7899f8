"""Takes a job through its mode, within its deadline and budget."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Literal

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
from hdflow_worker.reasoning.steps import attachments, check, reply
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
    if job.chat:
        reply.hold_back_tokens(context, job.chat)
    try:
        async with asyncio.timeout(job.deadline - time.time()):
            solution = await _think(context, ballot)
            if job.chat and not solution.reply:
                solution.reply = await reply.write(context, job.chat, solution)
    except TimeoutError:
        solution = _best(context, ballot, "deadline")
        if solution.answer is None:
            limit_s = job.deadline - job.accepted_at
            raise JobError("deadline_exceeded", f"No answer was found within {limit_s:g} s.", "timeout_s") from None
        if job.chat:
            solution.reply = reply.plain_reply(context, job.chat, solution)
    solution.warnings = context.warnings
    return solution


async def _think(context: Context, ballot: Ballot) -> Solution:
    await attachments.attach(context)
    if context.request.check is not None:
        await check.require_valid(context)
    try:
        written = await MODES[context.request.mode](context, ballot)
    except OutOfTokens:
        return _best(context, ballot, "budget")
    except JobError as failure:
        # A problem may fit the first prompt and not a later, longer one.
        if failure.error.code == "context_length_exceeded" and ballot.ranking():
            return _best(context, ballot, "budget")
        raise
    solution = _best(context, ballot, "budget" if written and written.finish_reason == "length" else None)
    if written and context.job.chat:
        written.reasoning_tokens = context.usage.completion_tokens - context.usage.by_stage["direct"].completion_tokens
        solution.reply = written
    return solution


def _best(context: Context, ballot: Ballot, stopped_by: Literal["budget", "deadline"] | None) -> Solution:
    ranking = ballot.ranking()
    # With no answer, working in words is worth more to a reader than a program that failed.
    unanswered = min(ballot.trials, key=lambda trial: trial.code is not None, default=None)
    spokesman = ballot.spokesman(ranking[0]) if ranking else unanswered
    candidates = [ballot.candidate(group) for group in ranking]
    return Solution(
        answer=candidates[0].answer if candidates else None,
        explanation=spokesman.working if spokesman else None,
        route=context.route,
        route_reason=context.route_reason,
        verified_by=candidates[0].verified_by if candidates else None,
        stopped_by=stopped_by,
        candidates=candidates,
    )
