"""Documents never state their own summary, so "they do not say" is no answer to a request for writing."""

from hdflow.result import Reply
from hdflow_worker.reasoning.answers.passage import Passage
from hdflow_worker.reasoning.modes.auto.triage import converse
from hdflow_worker.reasoning.reading.asked import is_a_question
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps import outcome
from hdflow_worker.reasoning.steps.asides import needs_writing
from hdflow_worker.reasoning.voting.ballot import Ballot


async def write_if_refused(context: Context, ballot: Ballot) -> Reply | None:
    """It comes last, so that a question pays nothing for it."""
    answer, is_measured = context.answer, context.options.survey is not None or context.request.proposed_text
    if not isinstance(answer, Passage) or answer.has_check or is_measured or is_a_question(answer.problem.text):
        return None
    if outcome.best(context, ballot, None).found is not False or not await needs_writing(context):
        return None
    reply = await converse(context, written := Ballot(answer, context.journal.record))
    ballot.give_way_to(written)
    return reply
