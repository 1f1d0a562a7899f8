"""One call, with the caller's messages passed through."""

import math

from hdflow.events import Call
from hdflow.result import Reply
from hdflow_worker.reasoning.reading.thinking import without_thinking
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import DIRECT
from hdflow_worker.reasoning.steps import check
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

# Engines have reasons of their own, which strict clients refuse.
FINISH_REASONS = {
    "tool_calls": "tool_calls",
    "content_filter": "content_filter",
    **dict.fromkeys(("length", "abort", "error", "repetition"), "length"),
}


async def direct(context: Context, ballot: Ballot) -> Reply | None:
    chat = context.job.chat
    context.journal.take("fast", (chat and chat.direct_reason) or "requested")
    call = await relay(context)
    # The reply stays as it was streamed, with any tags that the caller asked for.
    text = without_thinking(call.reply)
    answer = context.answer.read_direct(call.model_copy(update={"reply": text}))
    await ballot.cast(trial := Trial(DIRECT.name, DIRECT.name, answer, text))
    await check.apply(context, ballot, trial)
    is_no_label = context.request.labels and call.reply not in context.request.labels and not call.tool_calls
    return None if is_no_label else as_reply(call)


async def relay(context: Context, most_tokens: float = math.inf) -> Call:
    """A call that is the final reply itself, so it may have the whole budget, and gets the caller's format."""
    context.budget.held_back = 0
    fields = {}
    if chat := context.job.chat:
        fields = chat.model_dump(include={"stop", "response_format"}, exclude_defaults=True) | chat.passthrough
    if context.answer.constraint and context.answer.is_ours_to_ask:
        fields["response_format"] = context.answer.constraint
    elif context.answer.labels and context.answer.is_ours_to_ask and not context.steering.wish:
        fields["choice"] = list(context.answer.labels)
    return await context.relay(fields, most_tokens)


def as_reply(call: Call) -> Reply:
    return Reply(
        content=call.reply if call.reply or not call.tool_calls else None,
        tool_calls=call.tool_calls,
        reasoning=call.reasoning,
        logprobs=call.logprobs,
        finish_reason=FINISH_REASONS.get(call.finish_reason, "stop"),
    )
