"""Trials in words."""

from hdflow.events import Call
from hdflow_worker.reasoning.reading.answer import FINAL_ANSWER, extract, lone_answer
from hdflow_worker.reasoning.reading.sections import without_markers
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import FORMULATE
from hdflow_worker.reasoning.steps import forms
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial


def marked_answer(call: Call) -> str | None:
    """The answer that the reply marks. One that was cut off may be all thinking, so a passing remark is none."""
    if call.is_whole:
        return extract(call.reply) or lone_answer(call.reply.strip())
    whole_lines = call.reply.rpartition("\n")[0]
    return extract(whole_lines) if FINAL_ANSWER.search(whole_lines) else None


def stated_answer(context: Context, call: Call) -> str | None:
    """The answer that rules can find in the reply, in the form that the job asks for."""
    marked = marked_answer(call)
    if schema := context.form.schema:
        return schema.read(call.reply if call.is_whole else "", marked)
    return forms.code_of(context, call, marked) or (None if context.form.is_code else marked)


async def conclude(context: Context, ballot: Ballot, method: str, call: Call) -> Trial:
    """Casts the answer that a reply reached, asking the model to restate it if no rule finds it."""
    answer, working = stated_answer(context, call), without_markers(call.reply)
    try:
        if answer is None and working and call.is_whole:
            if schema := context.form.schema:
                answer = await forms.shaped(context, schema, call.trial, working)
            elif not context.form.is_code:
                answer = await formulate(context, call.trial, working)
    finally:
        # If the budget ends here, the working is still worth returning.
        await ballot.cast(trial := Trial(call.trial, method, answer, working))
    return trial


async def formulate(context: Context, name: str, working: str) -> str | None:
    """EOP's answer formulator."""
    for sampled in (False, True):
        if answer := marked_answer(await context.ask(FORMULATE, name, sampled=sampled, working=working)):
            return answer
    return None
