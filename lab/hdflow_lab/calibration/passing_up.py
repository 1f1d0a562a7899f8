"""How many problems a policy sends to a larger model, and the threshold that keeps them to a share."""

from collections.abc import Iterator, Sequence
from math import floor, prod

from hdflow_lab.calibration.cases import Case
from hdflow_lab.calibration.replay import replay
from hdflow_lab.calibration.trial_file import Recorded, RecordedScore
from hdflow_worker import LARGER, Policy, chance


def own_confidences(policy: Policy, cases: Sequence[Case], scored: Sequence[Recorded]) -> Iterator[float]:
    """Each problem's, at the moment when the small model keeps it or passes it up."""
    never_up = policy.model_copy(update={"pass_up_below": 0})
    for case in cases:
        if case.of_one_model(is_larger=False).pools:
            yield replay(never_up, case).confidence or 0
    for problem in scored:
        # Several modes of an evaluation may have scored the same field.
        by_field = {score.field: score for score in problem.scores or ()}
        yield prod(_own_chance(policy, score) for score in by_field.values())


def threshold_for(share: float, confidences: Sequence[float]) -> float:
    """The highest one under which at most that share of them lies."""
    return [*sorted(confidences), 1][floor(share * len(confidences))] if share else 0


def report_share(policy: Policy, confidences: Sequence[float]) -> str:
    share = sum(each < policy.pass_up_below for each in confidences) / max(1, len(confidences))
    return (
        f"A larger model would get about {share:.0%} of such problems: those that end below a confidence of "
        f"{policy.pass_up_below:.2f}. --pass-up sets the share."
    )


def _own_chance(policy: Policy, score: RecordedScore) -> float:
    own = {name: value for name, value in score.features.items() if not name.endswith(LARGER)}
    return chance((policy.scores or {})[score.kind], own)
