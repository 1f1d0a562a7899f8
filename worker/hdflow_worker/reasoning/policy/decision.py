"""From the trials so far to "accept", "try these" or "stop"."""

from collections.abc import Sequence
from math import exp
from typing import Literal, NamedTuple

from hdflow_worker.reasoning.policy.belief import Belief, believe, gain, length
from hdflow_worker.reasoning.policy.rules import Policy, Rules
from hdflow_worker.reasoning.policy.votes import Method, Vote

EFFORT_WORTH = {"low": 1 / 3, "medium": 1.0, "high": 8.0}
"""What a right answer is worth, as a multiple of the policy's `worth`."""
FIRST_DRAFTS = 4
"""Costlier methods wait for this many drafts, unless those disagree."""
COSTLY = 3
"""In drafts."""


class Goal(NamedTuple):
    """What is known of the problem, and what the caller wants."""

    effort: str = "medium"
    min_confidence: float = 0
    choices: int | None = None
    """The number of options, if the problem lists any."""


class Decision(NamedTuple):
    action: Literal["accept", "try", "stop"]
    """To accept is to stop with an answer that agreement between methods verifies."""
    belief: Belief
    methods: tuple[Method, ...] = ()
    """Those to try, side by side."""


def decide(
    policy: Policy, votes: Sequence[Vote], offers: Sequence[Method], goal: Goal, running: Sequence[Method] = ()
) -> Decision:
    """`offers` are the methods that can still be run, and the earlier wins a tie. `running` are yet to vote."""
    belief = believe(policy, votes, goal.choices)
    small, larger = ([method for method in offers if method.is_larger == side] for side in (False, True))
    is_up = any(vote.method.is_larger for vote in votes) or any(method.is_larger for method in running)
    is_short = belief.confidence < goal.min_confidence
    may_go_up = bool(larger) and not is_up
    wants_larger = may_go_up and (is_short or belief.confidence < policy.pass_up_below)
    drafts = [method for method in small if method.is_draft]
    is_untested = may_go_up and bool(drafts) and len(votes) + len(running) < policy.drafts_before_keeping
    if is_agreed(policy, belief) and not (is_short or wants_larger or is_untested):
        return Decision("accept", belief)

    def next_of(rules: Rules, methods: list[Method], insist: bool) -> tuple[Method, ...]:
        return _next(rules, belief, votes, methods, running, EFFORT_WORTH[goal.effort], insist)

    if is_up:
        methods = next_of(policy.larger, larger, is_short) or (next_of(policy.small, small, True) if is_short else ())
    else:
        methods = next_of(policy.small, small, is_short and not larger)
        if not methods and is_untested:
            methods = next_of(policy.small, drafts, True)
        if not methods and not running and wants_larger:
            methods = next_of(policy.larger, larger, True)
    return Decision("try" if methods else "stop", belief, methods)


def is_agreed(policy: Policy, belief: Belief) -> bool:
    """Whether different methods agree on the leader, by more than chance would explain."""
    leader = belief.groups.get(belief.leader, [])
    methods = {vote.method for vote in leader}
    if belief.confidence < policy.verify_from or len(methods) < 2:
        return False
    # Where methods also agree on another answer, their agreement shows nothing.
    if any(len({vote.method for vote in group}) > 1 for group in belief.groups.values() if group is not leader):
        return False
    # Among a few choices, a model's prose leans the same way however it is asked.
    return not any(vote.is_guessable for vote in leader) or any(method.kind != "words" for method in methods)


def _next(
    rules: Rules,
    belief: Belief,
    votes: Sequence[Vote],
    offers: Sequence[Method],
    running: Sequence[Method],
    effort: float,
    insist: bool,
) -> tuple[Method, ...]:
    """One model's next trials: those worth their tokens, or the best there are if it must `insist`."""
    if not offers:
        return ()
    votes = [vote for vote in votes if vote.method.is_larger == offers[0].is_larger]
    used = [*(vote.method for vote in votes), *running]
    if not used:
        return _opening(rules, offers)
    has_disagreed = len({vote.candidate for vote in votes} - {None}) > 1
    if len(used) < FIRST_DRAFTS and not has_disagreed:
        offers = [method for method in offers if method.is_draft] or offers

    # In drafts of this problem's length: where trials run long, a right answer buys fewer of them.
    value = effort * rules.worth * gain(rules, belief, votes) / exp(length(rules, votes)) / (1 + len(running))
    worthwhile = [method for method in offers if value * rules.of(method).skill > _price(rules, method, used)]
    if worthwhile:
        return (max(worthwhile, key=lambda method: value * _promise(rules, method, used) - rules.of(method).cost),)
    if insist or (belief.leader is None and len(used) < FIRST_DRAFTS):
        return (max(offers, key=lambda method: _promise(rules, method, used)),)
    return ()


def _opening(rules: Rules, offers: Sequence[Method]) -> tuple[Method, ...]:
    """Two different methods, since agreement takes two."""
    offers = [method for method in offers if method.is_draft] or offers
    chosen: list[Method] = []
    while len(chosen) < 2 and (others := [method for method in offers if method not in chosen]):
        chosen.append(max(others, key=lambda method: _promise(rules, method, chosen) / rules.of(method).cost ** 0.25))
    return tuple(chosen)


def _price(rules: Rules, method: Method, used: Sequence[Method]) -> float:
    """The gain is a draft's, and allows for drafts' repeats. A costly method must earn each repeat of its own."""
    cost = rules.of(method).cost
    return cost * (1 + used.count(method)) if cost > COSTLY else cost


def _promise(rules: Rules, method: Method, used: Sequence[Method]) -> float:
    """A method's skill, less what it would repeat. Unmeasured methods keep the order in which they are offered."""
    kin = sum(other.kind == method.kind for other in used) if method.name in rules.methods else 0
    return rules.of(method).skill / (1 + used.count(method) + kin / 2)
