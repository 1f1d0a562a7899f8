"""How a policy does on problems that it was not fitted to."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from hdflow.certifying import Claim
from hdflow_lab.calibration.cases import Case, Models
from hdflow_lab.calibration.fitting import fit
from hdflow_lab.calibration.replay import replay
from hdflow_lab.evaluation.confidence import calibration_error
from hdflow_worker import Policy, Vote

FOLDS = 4
MOST_PROBLEMS = 2000
"""Of a larger file, a sample is assessed."""
EFFORTS = ("low", "medium", "high")


class Outcome(NamedTuple):
    is_right: bool
    tokens: int
    confidence: float | None = None
    is_verified: bool = False
    is_passed_up: bool = False


def scored(policy: Policy, cases: Iterable[Case], effort: str = "medium") -> list[Outcome]:
    replays = ((case, replay(policy, case, effort)) for case in cases)
    return [
        Outcome(done.answer == case.gold, done.tokens, done.confidence, done.is_verified, done.is_passed_up)
        for case, done in replays
    ]


def cross_validated(cases: Sequence[Case], models: Models, chosen: dict[str, float]) -> dict[str, list[Outcome]]:
    """By effort. Each problem is scored by a policy that was fitted without it, but for the fields in `chosen`."""
    cases = random.Random(0).sample(cases, min(len(cases), MOST_PROBLEMS))
    outcomes: dict[str, list[Outcome]] = {effort: [] for effort in EFFORTS}
    for fold in range(min(FOLDS, len(cases))):
        policy = fit([case for number, case in enumerate(cases) if number % FOLDS != fold], models, "fold")
        for effort in EFFORTS:
            outcomes[effort] += scored(policy.model_copy(update=chosen), cases[fold::FOLDS], effort)
    return outcomes


def plain_vote(case: Case, votes: Sequence[Vote]) -> Outcome:
    counts = Counter(vote.candidate for vote in votes if vote.candidate is not None)
    is_right = any(candidate == case.gold for candidate, _ in counts.most_common(1))
    return Outcome(is_right, sum(vote.tokens for vote in votes))


def vote_of_all(case: Case, is_larger: bool) -> Outcome:
    return plain_vote(case, list(chain(*case.of_one_model(is_larger).pools.values())))


def claims(outcomes: Iterable[Outcome]) -> list[Claim]:
    return [(outcome.confidence, outcome.is_right) for outcome in outcomes if outcome.confidence is not None]


def error_by_chance(stated: Sequence[Claim]) -> float:
    """The calibration error that so few answers would show if every confidence were exactly true."""
    rng = random.Random(0)
    return fmean(calibration_error([(chance, rng.random() < chance) for chance, _ in stated]) for _ in range(20))
