"""Finds what kind of job this is, and so where its trials come from."""

from hdflow.result import Reply
from hdflow_worker.reasoning.modes.auto.loop import settle
from hdflow_worker.reasoning.modes.auto.survey import survey
from hdflow_worker.reasoning.modes.auto.triage import has_one_answer
from hdflow_worker.reasoning.modes.auto.trials import Trials
from hdflow_worker.reasoning.modes.direct import as_reply, relay, value_of
from hdflow_worker.reasoning.reading.answer import extract
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial


async def auto(context: Context, ballot: Ballot) -> Reply | None:
    if context.options.survey is not None:
        await survey(context, ballot, context.options.survey)
        return None
    context.take("fast", "first_try")
    is_quiz = ballot.answers.options and "?" in context.request.problem
    if not (is_quiz or await has_one_answer(context)):
        return await _converse(context, ballot)
    await settle(context, ballot, Trials(context, ballot))
    return None


async def _converse(context: Context, ballot: Ballot) -> Reply:
    context.take("fast", "no_single_answer")
    call = await relay(context)
    text = call.reply.strip()
    answer = value_of(context, call) if context.form.schema else extract(text) or text or None
    await ballot.cast(Trial("direct", "direct", answer, text))
    return as_reply(call)
