"""Orders in which a problem's trials could have come, and the points along them that a fit learns from."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from hdflow_lab.calibration.cases import Case
from hdflow_worker import Belief, Evidence, Rules, Vote, evidence

RUNS = 600
"""Over all problems. It bounds the time of a fit, whatever the size of the file."""
LONGEST_RUN = 32
CLEAR_LEAD = 4
"""A policy seldom goes past a lead of this many votes, so a fit spends no effort there."""


class Run(NamedTuple):
    """One model's trials of one problem."""

    case: Case
    votes: list[Vote]
    stops: list[int]
    """The numbers of trials at which the fit looks."""
    small: Belief | None
    """For the larger model's trials, where the small one had got to."""

    def after(self, rules: Rules, count: int) -> Evidence:
        return evidence(rules, self.votes[:count], self.case.choices, self.small)


def drawn(cases: Sequence[Case], rng: random.Random) -> list[Case]:
    """`RUNS` shuffled cases, which cover the problems evenly."""
    chosen = rng.sample(cases, min(len(cases), RUNS))
    return [chosen[number % len(chosen)].shuffled(rng) for number in range(RUNS if chosen else 0)]


def run_of(case: Case, rng: random.Random, small: Belief | None = None) -> Run:
    """As in a job: two drafts first, and then the methods in turn."""
    methods = rng.sample(list(case.pools), len(case.pools))
    order = dict.fromkeys([method for method in methods if method.is_draft][:2] + methods)
    votes = [vote for vote in chain(*zip_longest(*(case.pools[method] for method in order))) if vote][:LONGEST_RUN]
    # Each stop is drawn by itself: a fixed number a run would tell the fit how long the run goes on.
    stops = [count for count in range(1, first_lead(votes, CLEAR_LEAD) + 1) if rng.random() < count**-0.5]
    return Run(case, votes, stops, small)


def first_lead(votes: Sequence[Vote], lead: float, after: int = 0) -> int:
    """How many of the trials it takes, and more than `after`, until a candidate leads by so many votes."""
    counts: Counter[object] = Counter()
    for count, vote in enumerate(votes, 1):
        if vote.candidate is not None:
            counts[vote.candidate] += 1
        first, second, *_ = [*sorted(counts.values(), reverse=True), 0, 0]
        if count > after and first - second >= lead:
            return count
    return len(votes)
