"""Makes one trial in place of two or more, where a preset's earlier jobs show that a method needs no second."""

from hdflow.learning import PRECEDENT
from hdflow_worker.reasoning.modes.auto.trials import Trials
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.ballot import Ballot


async def follow_precedent(context: Context, ballot: Ballot, trials: Trials, model: str) -> bool:
    """False if the job needs more trials. One that was made here then counts among them."""
    request, record = context.request, context.resources.hints.record
    wants_more = request.effort == "high" or context.answer.has_check or context.steering.wish
    if not record or record.model != model or wants_more or context.journal.route == "slow":
        return False
    trusted = [
        offer
        for offer in trials.offers()
        if offer.is_draft and not offer.is_larger and offer.name in record.chances
        if record.chances[offer.name] >= (request.min_confidence or 0)
    ]
    if not trusted:
        return False
    cheapest = min(trusted, key=lambda offer: context.task.policy.small.of(offer).cost)
    await trials.start(cheapest, may_mend=False)
    if not ballot.groups:
        return False
    ballot.chances = lambda: {group.name: record.chances[cheapest.name] for group in ballot.groups}
    context.journal.take("fast", PRECEDENT)
    return True
