"""From the trials so far to "accept", "try these" or "stop"."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from hdflow_worker.reasoning.policy.belief import Belief, believe
from hdflow_worker.reasoning.policy.choice import Choice
from hdflow_worker.reasoning.policy.rules import Policy
from hdflow_worker.reasoning.policy.search import search
from hdflow_worker.reasoning.policy.votes import Offer, Vote

EFFORT_WORTH = {"low": 1 / 3, "medium": 1.0, "high": 8.0}
"""What a right answer is worth, as a multiple of the policy's `worth`."""
METHODS_FOR_A_GUESS = 3
"""How many drafts' methods must give an answer that wrong trials could well share."""


class Goal(NamedTuple):
    """What is known of the problem, and what the caller wants."""

    effort: str = "medium"
    min_confidence: float = 0
    choices: int | None = None
    """The number of options, if the problem lists any."""
    has_check: bool = False
    """Whether every answer so far has failed the caller's check."""
    must_think: bool = False


class Decision(NamedTuple):
    action: Literal["accept", "try", "stop"]
    """To accept is to stop with an answer that agreement verifies. While trials run, to stop is to wait for them."""
    belief: Belief
    methods: tuple[Offer, ...] = ()
    """Those to try, side by side."""


def decide(
    policy: Policy, votes: Sequence[Vote], offers: Sequence[Offer], goal: Goal, running: Sequence[Offer] = ()
) -> Decision:
    """`offers` are the methods that can still be run, and the earlier wins a tie. `running` are yet to vote."""
    belief = believe(policy, votes, goal.choices)
    if goal.has_check:
        methods = search(policy, votes, offers, running, goal.must_think)
        return Decision("try" if methods else "stop", belief, methods)

    effort = EFFORT_WORTH[goal.effort]
    small = Choice.among(policy.small, belief, votes, offers, running, is_larger=False)
    larger = Choice.among(policy.larger, belief, votes, offers, running, is_larger=True)
    agreed = is_agreed(policy, belief) and not larger.running
    is_short = belief.confidence < goal.min_confidence
    may_go_up = bool(larger.offers) and not larger.used
    wants_larger = may_go_up and belief.confidence < (goal.min_confidence or policy.pass_up_below)
    is_untested = may_go_up and len(small.used) < policy.drafts_before_keeping

    if not small.used and small.offers:
        methods = small.opening(goal.must_think)
    elif not is_short and (goal.min_confidence or (agreed and not (wants_larger or is_untested))):
        methods = ()
    elif larger.used:
        methods = larger.worthwhile(effort) or ((larger.best() or small.best()) if is_short and not running else ())
    else:
        tie_break = () if agreed or goal.effort == "low" else small.tie_break()
        methods = tie_break or small.worthwhile(effort) or small.due(agreed, effort)
        if not methods and is_untested:
            methods = small.only_drafts().best()
        if not methods and not running:
            methods = larger.opening(goal.must_think) if wants_larger else small.best() if is_short else ()
    if methods:
        return Decision("try", belief, methods)
    is_final = not running or not (is_short or wants_larger or is_untested)
    return Decision("accept" if agreed and is_final else "stop", belief)


def is_agreed(policy: Policy, belief: Belief) -> bool:
    """Whether different methods agree on the leader, by more than chance would explain."""
    leader = belief.groups.get(belief.leader, [])
    methods = {vote.method for vote in leader}
    if belief.confidence < policy.verify_from or len(methods) < 2:
        return False
    # Where methods also agree on another answer, their agreement shows nothing.
    if any(len({vote.method for vote in group}) > 1 for group in belief.groups.values() if group is not leader):
        return False
    if not any(vote.is_guessable for vote in leader):
        return True
    # Among a few choices, a model's prose leans the same way however it is asked.
    kinds = {method.kind for method in methods}
    return "thinking" in kinds or (kinds != {"words"} and len(methods) >= METHODS_FOR_A_GUESS)
