"""Runs trials in rounds until the evidence settles the matter."""

from itertools import chain, cycle

from hdflow.events import Verdict
from hdflow.result import Reply
from hdflow_worker.reasoning.modes.auto import evidence
from hdflow_worker.reasoning.modes.auto.methods import WORKFLOW, Method
from hdflow_worker.reasoning.modes.auto.survey import survey
from hdflow_worker.reasoning.modes.auto.triage import has_one_answer
from hdflow_worker.reasoning.modes.auto.trials import Trials
from hdflow_worker.reasoning.modes.direct import as_reply, relay
from hdflow_worker.reasoning.reading.answer import extract
from hdflow_worker.reasoning.runtime.budget import trial_limit
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.parallel import run_until
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

# The fast route. A round waits for the last, so that nothing is spent if that one settles the matter.
FAST_ROUNDS = (2, 1, 1)
SLOW_WIDTH = 3
WORKFLOW_TRIAL = 9


async def auto(context: Context, ballot: Ballot) -> Reply | None:
    if context.options.survey is not None:
        await survey(context, ballot, context.options.survey)
        return None
    context.take("fast", "first_try")
    has_check = context.has_check
    is_quiz = ballot.answers.options and "?" in context.request.problem
    if not (has_check or is_quiz or await has_one_answer(context)):
        return await _converse(context, ballot)

    trials, limit = Trials(context, ballot), trial_limit(context.request)
    ballot.strength = lambda group: (evidence.support(group), max(map(trials.seniority, group.trials)))

    def is_verified() -> bool:
        return ballot.is_verified or (not has_check and _accept_if_agreed(context, ballot))

    def is_settled() -> bool:
        trials_left = limit - len(ballot.trials)
        return is_verified() or (not has_check and evidence.is_unlikely_to_change(ballot, trials_left))

    offers = await trials.offers()
    drafts = cycle(method for method in offers if method.kind in ("words", "program"))
    thinking = [method for method in offers if method.kind == "thinking"]
    first = chain(thinking if context.steering.wish else [], drafts)
    context.rung = 1
    for size in FAST_ROUNDS:
        await run_until(
            is_verified, (trials.start(next(first)) for _ in range(min(size, limit - trials.started))), size
        )
    if is_verified():
        context.take("fast", "check_passed" if has_check else "methods_agreed")
    elif is_settled() or trials.started == limit or _is_content_to_guess(context, ballot):
        context.take("fast", "nothing_to_gain")
    else:
        context.take("slow", "check_failed" if has_check else "no_agreement")
        context.rung = 2
        later = chain(thinking, drafts)

        def next_method() -> Method:
            is_stuck = has_check or all(len(group.trials) == 1 for group in ballot.ranking())
            return WORKFLOW if trials.started + 1 == WORKFLOW_TRIAL and is_stuck and WORKFLOW in offers else next(later)

        rest = (trials.start(next_method(), repair=True) for _ in range(limit - trials.started))
        await run_until(is_settled, rest, 1 if thinking and (await context.profile()).name != "general" else SLOW_WIDTH)
    return None


def _is_content_to_guess(context: Context, ballot: Ballot) -> bool:
    """Among a few choices, further trials mend as many answers as they spoil. A caller may still ask for them."""
    wants_more = context.has_check or context.request.effort == "high" or context.options.trials
    return not wants_more and evidence.has_few_choices(ballot)


async def _converse(context: Context, ballot: Ballot) -> Reply:
    context.take("fast", "no_single_answer")
    call = await relay(context)
    text = call.reply.strip()
    await ballot.cast(Trial("direct", "direct", extract(text) or text or None, text))
    return as_reply(call)


def _accept_if_agreed(context: Context, ballot: Ballot) -> bool:
    if not evidence.is_agreed(ballot):
        return False
    leader = ballot.ranking()[0]
    for trial in leader.trials:
        ballot.accept(trial, "agreement")
    context.record(
        Verdict(
            trial=leader.trials[-1].name,
            by="agreement",
            answer=ballot.candidate(leader).answer,
            passed=True,
            reason=f"These methods agree: {', '.join(leader.methods)}.",
        )
    )
    return True
