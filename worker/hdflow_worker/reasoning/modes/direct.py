"""One call, with the caller's messages passed through."""

from hdflow.events import Call
from hdflow.result import Reply
from hdflow_worker.reasoning.reading.thinking import without_thinking
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import DIRECT
from hdflow_worker.reasoning.steps import check
from hdflow_worker.reasoning.steps.chain import stated_answer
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
    call = await relay(context)
    # The reply stays as it was streamed, with any tags that the caller asked for.
    text = without_thinking(call.reply)
    is_bare = call.is_whole and len(text.splitlines()) == 1
    answer = stated_answer(context, call.model_copy(update={"reply": text}))
    if is_bare and not (answer or context.form.schema or context.form.is_code):
        answer = text
    await ballot.cast(trial := Trial(DIRECT.name, DIRECT.name, answer, text))
    await check.apply(context, ballot, trial)
    return as_reply(call)


async def relay(context: Context) -> Call:
    """A call that is the final reply itself, so it gets the whole budget and the caller's format."""
    context.budget.held_back = 0
    fields = {}
    if chat := context.job.chat:
        fields = chat.model_dump(include={"stop", "response_format"}, exclude_defaults=True) | chat.passthrough
    if context.form.schema and context.request.answer_schema is not None:
        fields["response_format"] = context.form.schema.response_format
    return await context.relay(fields)


def value_of(context: Context, call: Call) -> str | None:
    """The value in a reply that the engine held to the schema, or in its call of the forced function."""
    text = call.tool_calls[0]["function"]["arguments"] if call.tool_calls else call.reply
    return context.form.schema.read(text) if context.form.schema else None


def as_reply(call: Call) -> Reply:
    return Reply(
        content=call.reply if call.reply or not call.tool_calls else None,
        tool_calls=call.tool_calls,
        reasoning=call.reasoning,
        logprobs=call.logprobs,
        finish_reason=FINISH_REASONS.get(call.finish_reason, "stop"),
    )
