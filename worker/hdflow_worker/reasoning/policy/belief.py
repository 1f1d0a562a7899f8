"""How likely each candidate is to be right: a softmax over the candidates' scores and that of "none of them"."""

from collections.abc import Hashable, Sequence
from math import exp, log, log2
from typing import NamedTuple

from hdflow_worker.reasoning.policy.rules import Part, Policy, Rules
from hdflow_worker.reasoning.policy.votes import Vote, by_candidate

Features = dict[str, float]
"""Named as the weights that multiply them."""

SHORTEST_LOG_RATIO, LONGEST_LOG_RATIO = -1.5, 2
"""A trial that is far from its method's usual length says no more than one at these distances."""
LOGPROB_UNIT, MOST_LOGPROB_UNITS = 0.1, 3
"""About how far trials differ in their mean log-probability, so that its weight is on the scale of the others."""
LONG_DIGITS = 5.5
"""About where a small model begins to slip when it calculates in words."""


class Belief(NamedTuple):
    chances: dict[Hashable, float]
    """By candidate, the likeliest first. The earlier wins a tie."""
    groups: dict[Hashable, list[Vote]]
    """The votes that count, by candidate."""

    @property
    def leader(self) -> Hashable | None:
        return next(iter(self.chances), None)

    @property
    def confidence(self) -> float:
        return next(iter(self.chances.values()), 0.0)


class Evidence(NamedTuple):
    candidates: dict[Hashable, Features]
    none: Features
    groups: dict[Hashable, list[Vote]]


def believe(policy: Policy, votes: Sequence[Vote], choices: int | None = None) -> Belief:
    """Once the larger model has answered, its votes decide, and the small model's belief is one feature among them."""
    small = weigh(policy.small, evidence(policy.small, [vote for vote in votes if not vote.method.is_larger], choices))
    larger = [vote for vote in votes if vote.method.is_larger]
    if all(vote.candidate is None for vote in larger):
        return small
    return weigh(policy.larger, evidence(policy.larger, larger, choices, small))


def evidence(rules: Rules, votes: Sequence[Vote], choices: int | None, small: Belief | None = None) -> Evidence:
    """The features of one model's votes."""
    groups = by_candidate(votes)
    # The small model's other answers count for nothing, unless the larger model gives them too.
    earlier = {name: p for name, p in small.chances.items() if name in groups or name == small.leader} if small else {}
    is_contested = any(vote.method.is_draft for group in groups.values() for vote in group)
    candidates = {
        candidate: _features(rules, groups.get(candidate, []), is_contested)
        | {"small_model": earlier.get(candidate, 0.0)}
        for candidate in groups | earlier
    }
    methods = {vote.method for group in groups.values() for vote in group}
    none = {
        "base": 1,
        "votes": log2(1 + sum(map(len, groups.values()))),
        "disagreement": log2(min(len(groups), len(methods)) or 1),
        "blanks": log2(1 + sum(vote.candidate is None for vote in votes)),
        "length": length(rules, votes),
        "choices": 1 / choices if choices else 0,
        "small_model": 1 - sum(earlier.values()) if small else 0,
    }
    return Evidence(candidates, none, groups)


def weigh(rules: Rules, seen: Evidence) -> Belief:
    scores = {}
    for candidate, features in seen.candidates.items():
        methods = sorted({vote.method for vote in seen.groups.get(candidate, [])})
        scores[candidate] = _score(rules.candidate, features) + sum(rules.of(method).trust for method in methods)
    none = _score(rules.none, seen.none)
    top = max([none, *scores.values()])
    total = sum(exp(score - top) for score in (none, *scores.values()))
    ranking = sorted(scores, key=lambda candidate: -scores[candidate])
    return Belief({candidate: exp(scores[candidate] - top) / total for candidate in ranking}, seen.groups)


def gain(rules: Rules, belief: Belief, votes: Sequence[Vote]) -> float:
    """By how much one more draft is expected to raise the chance of a right answer."""
    return 1 / (1 + exp(min(-_score(rules.gain, gain_features(belief, votes)), 50)))


def gain_features(belief: Belief, votes: Sequence[Vote]) -> Features:
    leader = belief.groups.get(belief.leader, [])
    rival = max((len(group) for group in belief.groups.values() if group is not leader), default=0)
    return {
        "base": 1,
        "doubt": log(max(1 - belief.confidence, 1e-6)),
        "lead": len(leader) - rival,
        "trials": log2(max(len(votes), 1)),
        "none": 1 - sum(belief.chances.values()),
        "guessable": any(vote.is_guessable for vote in leader),
    }


def length(rules: Rules, votes: Sequence[Vote]) -> float:
    """The mean log of the trials' tokens over their methods' usual tokens. Long trials are more often wrong."""
    ratios = [log(max(vote.tokens, 1) / usual) for vote in votes if (usual := rules.of(vote.method).tokens)]
    return max(SHORTEST_LOG_RATIO, min(_mean(ratios), LONGEST_LOG_RATIO))


def _features(rules: Rules, votes: Sequence[Vote], is_contested: bool) -> Features:
    methods = {vote.method for vote in votes}
    kinds = {method.kind for method in methods}
    count = log2(1 + len(votes))
    is_guessable = any(vote.is_guessable for vote in votes)
    logprobs = [
        vote.logprob - usual
        for vote in votes
        if vote.logprob is not None and (usual := rules.of(vote.method).logprob) is not None
    ]
    return {
        "votes": count,
        "methods": log2(len(methods) or 1),
        "kinds": log2(len(kinds) or 1),
        "guessable": is_guessable,
        "guessable_votes": is_guessable * count,
        "length": length(rules, votes),
        "logprob": max(-MOST_LOGPROB_UNITS, min(_mean(logprobs) / LOGPROB_UNIT, MOST_LOGPROB_UNITS)),
        "long_numbers": long_numbers(votes) * (("program" in kinds) - ("words" in kinds)),
        "lone_thinking": is_contested and kinds == {"thinking"},
    }


def long_numbers(votes: Sequence[Vote]) -> float:
    """From -1 to 1. It is 0 for a problem with no numbers."""
    digits = max((vote.digits for vote in votes), default=0)
    return digits and max(-1, min(digits - LONG_DIGITS, 1))


def _score(weights: Part, features: Features) -> float:
    by_name: dict[str, float] = vars(weights)
    return sum(by_name[name] * value for name, value in features.items())


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0.0
