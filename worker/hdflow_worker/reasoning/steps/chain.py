"""Trials in words."""

from hdflow.events import Call
from hdflow_worker.reasoning.reading.answer import extract, lone_answer
from hdflow_worker.reasoning.reading.sections import without_markers
from hdflow_worker.reasoning.reading.thinking import without_thinking
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

RESTATEMENT_TEMPERATURES = (0, 0.7)


def marked_answer(call: Call) -> str | None:
    """The answer that the reply marks, unless the reply broke off inside it."""
    if not call.is_whole:
        return extract(call.reply.rpartition("\n")[0])
    return extract(call.reply) or lone_answer(without_thinking(call.reply))


async def conclude(context: Context, ballot: Ballot, method: str, call: Call) -> Trial:
    """Casts the answer that a reply reached, asking the model to restate it if no rule finds it."""
    answer, working = marked_answer(call), without_markers(without_thinking(call.reply))
    try:
        if answer is None and working:
            answer = await formulate(context, call.trial, working)
    finally:
        # If the budget ends here, the working is still worth returning.
        await ballot.cast(trial := Trial(call.trial, method, answer, working))
    return trial


async def formulate(context: Context, name: str, working: str) -> str | None:
    """EOP's answer formulator."""
    for temperature in RESTATEMENT_TEMPERATURES:
        call = await context.ask("formulate", name, sampling={"temperature": temperature}, working=working)
        if answer := marked_answer(call):
            return answer
    return None
