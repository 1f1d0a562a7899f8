"""Ours: answer once cheap evidence suffices, and think longer when it does not."""

from hdflow.result import Reply
from hdflow_worker.reasoning.modes.auto.loop import settle
from hdflow_worker.reasoning.modes.auto.scored import score
from hdflow_worker.reasoning.modes.auto.survey import survey
from hdflow_worker.reasoning.modes.auto.triage import converse, has_one_answer
from hdflow_worker.reasoning.modes.auto.writing import write_if_refused
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.ballot import Ballot


async def auto(context: Context, ballot: Ballot) -> Reply | None:
    if not context.steering.wish and await score(context, ballot):
        return await write_if_refused(context, ballot)
    if context.options.survey is not None:
        await survey(context, ballot, context.options.survey)
        return None
    context.journal.take("fast", "first_try")
    if not await has_one_answer(context):
        return await converse(context, ballot)
    await settle(context, ballot)
    return await write_if_refused(context, ballot)
