"""Trials in words."""

from contextlib import suppress

from hdflow.errors import JobError
from hdflow.events import Call
from hdflow_worker.reasoning.reading.answer import extract
from hdflow_worker.reasoning.reading.echoes import is_drawn_from
from hdflow_worker.reasoning.reading.sections import without_markers
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import CHOOSE, FORMULATE, SHAPE, SHORTEN
from hdflow_worker.reasoning.steps.choosing import choose
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

ALONE = "Give that answer alone: only the name, number or list, with no sentence around it."
SHORT_TOKENS = 96


async def read(context: Context, method: str, call: Call) -> Trial:
    """The answer that a reply reached. The model restates it if no rule finds it."""
    answer, working = context.answer.read(call), without_markers(call.reply)
    if answer is None and working and call.is_whole:
        # If the budget ends here, the working is still worth returning.
        with suppress(OutOfTokens):
            if labels := list(context.answer.labels):
                chances = await choose(context, CHOOSE, call.trial, labels, working=working)
                answer = context.answer.labelled(max(labels, key=chances.__getitem__)) if chances else None
            elif context.answer.constraint:
                answer = await _shaped(context, call.trial, working)
            elif not context.answer.is_code:
                answer = await _formulated(context, call.trial, working)
    elif answer and context.answer.is_wordy(answer):
        with suppress(OutOfTokens):
            answer = await _shortened(context, call, answer)
    return Trial(call.trial, method, answer, working)


async def cast(context: Context, ballot: Ballot, trial: Trial) -> None:
    await ballot.cast(trial)
    if trial.answer is None and context.budget.left < 1:
        raise OutOfTokens


async def conclude(context: Context, ballot: Ballot, method: str, call: Call) -> Trial:
    await cast(context, ballot, trial := await read(context, method, call))
    return trial


async def _shortened(context: Context, call: Call, sentence: str) -> str:
    """Asked in the same conversation, which the engine has in its cache."""
    asked = call.messages[:-1] if call.messages[-1]["role"] == "assistant" else call.messages
    turns = [*asked, {"role": "assistant", "content": call.reply}, {"role": "user", "content": ALONE}]
    again = await context.ask(SHORTEN, call.trial, conversation=turns, most_tokens=SHORT_TOKENS)
    short = extract(again.reply) or again.reply.strip()
    return short if again.is_whole and is_drawn_from(short, sentence, context.request.problem) else sentence


async def _shaped(context: Context, trial: str, working: str) -> str | None:
    """The engine holds the reply to the form, if it can."""
    try:
        call = await context.ask(SHAPE, trial, fields={"response_format": context.answer.constraint}, working=working)
    except JobError as refusal:
        if refusal.error.code != "engine_rejected":
            raise
        call = await context.ask(SHAPE, trial, working=working)
    return context.answer.read_restated(call)


async def _formulated(context: Context, trial: str, working: str) -> str | None:
    """EOP's answer formulator."""
    for sampled in (False, True):
        call = await context.ask(FORMULATE, trial, sampled=sampled, working=working)
        if answer := context.answer.read_restated(call):
            return answer
    return None
