"""Chooses a method, runs it, scores the candidates, and stops or goes on."""

from collections.abc import Callable

from hdflow.events import Verdict
from hdflow_worker.reasoning.modes.auto.precedent import follow_precedent
from hdflow_worker.reasoning.modes.auto.trials import OPENING, Trials
from hdflow_worker.reasoning.policy.belief import Belief, believe
from hdflow_worker.reasoning.policy.choice import FIRST_DRAFTS
from hdflow_worker.reasoning.policy.decision import Goal, decide, is_agreed
from hdflow_worker.reasoning.policy.votes import Offer
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.parallel import Pool
from hdflow_worker.reasoning.voting.ballot import Ballot

WIDTH = 3


async def settle(context: Context, ballot: Ballot, is_futile: Callable[[], bool] = lambda: False) -> None:
    """Leaves the ballot with each candidate's chance, and with the leader accepted if agreement verifies it."""
    policy, journal, goal = context.task.policy, context.journal, _goal(context)
    served = await context.resources.model.served()
    trials = Trials(context, ballot, served)
    ballot.chances = lambda: believe(policy, trials.votes(), goal.choices).chances
    journal.climb(1)
    if await follow_precedent(context, ballot, trials, served.name):
        return
    try:
        async with Pool(WIDTH) as pool:
            while not (ballot.is_verified or is_futile()):
                action, belief, chosen = decide(policy, trials.votes(), trials.offers(), goal, trials.running)
                if action == "try" and pool.has_room:
                    for offer in trials.in_turn(chosen):
                        _route(context, offer, len(trials.started), belief)
                        # Against a check a repair has a fault to go by, so only the first two go unmended.
                        may_mend = journal.route == "slow" or (goal.has_check and len(trials.started) >= OPENING)
                        pool.start(trials.start(offer, may_mend))
                elif action == "accept" or not await pool.wait():
                    break
    except OutOfTokens:
        _accept_if_agreed(context, ballot, believe(policy, trials.votes(), goal.choices))
        raise
    _accept_if_agreed(context, ballot, believe(policy, trials.votes(), goal.choices))
    if journal.route == "fast":
        verified = "check_passed" if goal.has_check else "methods_agreed"
        journal.take("fast", verified if ballot.is_verified else "nothing_to_gain")


def _goal(context: Context) -> Goal:
    return Goal(
        effort=context.request.effort or "medium",
        min_confidence=context.request.min_confidence or 0,
        choices=len(context.answer.options) or None,
        has_check=context.answer.has_check,
        must_think=bool(context.steering.wish),
    )


def _route(context: Context, offer: Offer, started: int, belief: Belief) -> None:
    """Records why the job leaves the fast route, if this trial does."""
    journal = context.journal
    if journal.route == "slow" or (offer.is_draft and not offer.is_larger and started < FIRST_DRAFTS):
        return
    journal.climb(2)
    if not started:
        journal.take("slow", "thinking_requested")
    elif context.answer.has_check:
        journal.take("slow", "check_failed")
    else:
        journal.take("slow", "low_confidence" if is_agreed(context.task.policy, belief) else "no_agreement")


def _accept_if_agreed(context: Context, ballot: Ballot, belief: Belief) -> None:
    if context.answer.has_check or not is_agreed(context.task.policy, belief):
        return
    leader = ballot.ranking()[0]
    for trial in leader.trials:
        ballot.accept(trial, "agreement")
    answer, reason = ballot.candidate(leader).answer, f"These methods agree: {', '.join(leader.methods)}."
    name = leader.trials[-1].name
    context.journal.record(Verdict(trial=name, by="agreement", answer=answer, passed=True, reason=reason))
