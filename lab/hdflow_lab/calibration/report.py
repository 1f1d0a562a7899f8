"""What `hdflow calibrate` prints."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from statistics import fmean

from hdflow_lab.calibration.assessment import (
    Outcome,
    claims,
    cross_validated,
    error_by_chance,
    plain_vote,
    vote_of_all,
)
from hdflow_lab.calibration.cases import Case, Models
from hdflow_lab.evaluation.confidence import calibration_error
from hdflow_lab.evaluation.intervals import wilson
from hdflow_worker import Policy

BANDS = (0, 0.5, 0.7, 0.8, 0.9, inf)
MOST_METHODS_SHOWN = 16
ENOUGH_PROBLEMS = 100
ENOUGH_SURE_ANSWERS = 35
"""With none wrong, so many answers put the low end of the interval over 90%."""


def report(policy: Policy, cases: Sequence[Case], models: Models, chosen: dict[str, float]) -> Iterator[str]:
    by_effort = cross_validated(cases, models, chosen)
    yield f"Cross-validated on {len(by_effort['medium']):,} problems, with 95% intervals:\n"
    rows = {f"effort {effort}": outcomes for effort, outcomes in by_effort.items()} | _baselines(cases, models)
    width = max(map(len, rows))
    yield f"{'':{width}}  {'Accuracy':22}  {'Tokens':>9}" + ("  Passed up" if models.larger else "")
    for name, outcomes in rows.items():
        line = f"{name:{width}}  {_accuracy(outcomes):22}  {fmean(outcome.tokens for outcome in outcomes):9,.0f}"
        passed_up = fmean(outcome.is_passed_up for outcome in outcomes)
        yield line + (f"  {passed_up:9.0%}" if models.larger and name.startswith("effort") else "")
    yield from _reliability(by_effort["medium"])
    if any(method.logprob is not None for method in policy.small.methods.values()):
        is_useful = policy.small.candidate.logprob > 0
        yield "Log-probabilities help, and are used." if is_useful else "Log-probabilities add too little to be used."
    yield from _caveats(by_effort["medium"])


def _baselines(cases: Sequence[Case], models: Models) -> dict[str, list[Outcome]]:
    rows = {}
    for method in list(dict.fromkeys(method for case in cases for method in case.pools))[:MOST_METHODS_SHOWN]:
        whose = f" ({models[method.is_larger]})" if models.larger else ""
        rows[f"one trial: {method.name}{whose}"] = [
            plain_vote(case, case.pools[method][:1]) for case in cases if method in case.pools
        ]
    for model in filter(None, models):
        rows[f"vote of all: {model}"] = [vote_of_all(case, model == models.larger) for case in cases]
    return rows


def _reliability(outcomes: Sequence[Outcome]) -> Iterator[str]:
    yield f"\n{'Confidence':10}  {'Answers':>7}  Right, at medium effort"
    for low, high in pairwise(BANDS):
        if band := [one for one in outcomes if one.confidence is not None and low <= one.confidence < high]:
            yield f"{low:.1f} to {min(high, 1):.1f}  {len(band):7,}  {_accuracy(band)}"
    if verified := [outcome for outcome in outcomes if outcome.is_verified]:
        yield f"{'verified':10}  {len(verified):7,}  {_accuracy(verified)}"
    stated = claims(outcomes)
    yield (
        f"\nThe calibration error is {calibration_error(stated):.3f}. "
        f"Exactly true confidences would show about {error_by_chance(stated):.3f} on so many answers."
    )


def _caveats(outcomes: Sequence[Outcome]) -> Iterator[str]:
    if (count := len(outcomes)) < ENOUGH_PROBLEMS:
        low, high = wilson(sum(outcome.is_right for outcome in outcomes), count)
        yield (
            f"{count} problems are too few: they cannot show the accuracy to within {50 * (high - low):.0f} points "
            f"either way, or whether the confidences are calibrated. The fit leans on the general policy. "
            f"Give {ENOUGH_PROBLEMS} or more."
        )
    if (sure := sum((outcome.confidence or 0) >= 0.9 for outcome in outcomes)) < ENOUGH_SURE_ANSWERS:
        yield (
            f"Only {sure} of the answers had a confidence of 0.9 or more. Fewer than {ENOUGH_SURE_ANSWERS} cannot show "
            "that such answers are right 9 times in 10, even if all are right."
        )


def _accuracy(outcomes: Sequence[Outcome]) -> str:
    right = sum(outcome.is_right for outcome in outcomes)
    low, high = wilson(right, len(outcomes))
    return f"{right / len(outcomes):6.1%} ({100 * low:.1f} to {100 * high:.1f})"
