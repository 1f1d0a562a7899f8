"""One call, with the caller's messages passed through."""

from typing import Any

from hdflow.events import Call
from hdflow.result import Reply
from hdflow_worker.reasoning.modes.fast import caller_sampling
from hdflow_worker.reasoning.reading.thinking import without_thinking
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps import check
from hdflow_worker.reasoning.steps.chain import marked_answer
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

# Engines have reasons of their own, which strict clients refuse.
FINISH_REASONS = {
    "tool_calls": "tool_calls",
    "content_filter": "content_filter",
    **dict.fromkeys(("length", "abort", "error", "repetition"), "length"),
}


async def direct(context: Context, ballot: Ballot) -> Reply:
    chat = context.job.chat
    context.take("fast", (chat and chat.direct_reason) or "requested")
    call = await relay(context, caller_sampling(context))
    text = without_thinking(call.reply)
    is_bare = call.is_whole and len(text.splitlines()) == 1
    trial = Trial("direct", "direct", marked_answer(call) or (text if is_bare else None), text)
    await ballot.cast(trial)
    if context.request.check is not None:
        await check.apply(context, ballot, trial)
    return as_reply(call)


async def relay(context: Context, sampling: dict[str, Any]) -> Call:
    """A call that is the final reply itself, so it gets the whole budget and the caller's format."""
    context.budget.held_back = 0
    fields = dict(sampling)
    if chat := context.job.chat:
        fields |= chat.model_dump(include={"stop", "response_format"}, exclude_defaults=True) | chat.passthrough
    return await context.relay("direct", fields)


def as_reply(call: Call) -> Reply:
    content = call.reply if call.reply or not call.tool_calls else None
    finish_reason = FINISH_REASONS.get(call.finish_reason, "stop")
    return Reply(content=content, tool_calls=call.tool_calls, reasoning=call.reasoning, finish_reason=finish_reason)
