"""A chain of thought."""

from typing import Any

from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps import chain, check
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial


async def fast(context: Context, ballot: Ballot) -> None:
    context.take("fast", "requested")
    trial = await think_fast(context, ballot, caller_sampling(context))
    if context.request.check is not None:
        await check.apply(context, ballot, trial)


async def think_fast(context: Context, ballot: Ballot, sampling: dict[str, Any] | None = None) -> Trial:
    return await chain.conclude(context, ballot, "chain", await context.ask("fast", "fast", sampling=sampling))


def caller_sampling(context: Context) -> dict[str, Any]:
    chat = context.job.chat
    return chat.model_dump(include={"temperature", "top_p"}, exclude_none=True) if chat else {}
