"""Fits the weights of scored tasks: one logistic regression for each kind, on the features that jobs record."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import get_args

from hdflow import Result
from hdflow.certifying import Claim
from hdflow.result import ScoredKind
from hdflow_lab.calibration.assessment import FOLDS, error_by_chance
from hdflow_lab.calibration.regression import Choice, Prior, regress
from hdflow_lab.calibration.report import ENOUGH_PROBLEMS
from hdflow_lab.calibration.trial_file import Recorded, RecordedScore
from hdflow_lab.evaluation.confidence import auroc, calibration_error
from hdflow_worker import Policy, chance, profile_for, shipped_policy

SPREAD = 0.7
"""How far, in log-odds, a feature of its usual size is expected to count for more or less than it does as shipped."""

Weights = dict[str, float]
Job = Sequence[RecordedScore]
"""The scores of one problem: one for each field, or one in all."""


def scores_of(result: Result, is_right: bool, field_grades: Mapping[str, bool]) -> list[RecordedScore]:
    """A field that the gold does not grade is left out."""
    if not (scoring := result.scoring) or scoring.kind not in get_args(ScoredKind):
        return []
    grades = {**field_grades, "": is_right}
    return [
        RecordedScore(model=result.model or "", kind=scoring.kind, field=pointer, right=grades[pointer], features=named)
        for pointer, named in scoring.features.items()
        if pointer in grades
    ]


def starting_policy(problems: Iterable[Recorded]) -> Policy:
    """The one that a worker would take for the model that gave most of the scores."""
    [(model, _)] = Counter(score.model for problem in problems for score in problem.scores or ()).most_common(1)
    profile = profile_for(model)
    return shipped_policy(profile.name) if profile else shipped_policy()


def fit_scores(problems: Sequence[Recorded]) -> dict[ScoredKind, Weights]:
    return {kind: _fit(jobs, _shipped(problems, kind)) for kind, jobs in _by_kind(problems).items()}


def report_scores(problems: Sequence[Recorded]) -> Iterator[str]:
    yield "Scored answers, each with weights that were fitted without its problem:\n"
    yield f"{'Kind':9}{'Problems':>9}{'Values':>8}{'Right':>8}  {'Weights':8}{'AUROC':>7}  Calibration error"
    for kind, jobs in (by_kind := _by_kind(problems)).items():
        shipped = _shipped(problems, kind)
        fitted = _cross_validated(jobs, shipped)
        counts = f"{kind:9}{len(jobs):9,}{len(fitted):8,}{sum(right for _, right in fitted) / len(fitted):8.1%}"
        yield f"{counts}  {'fitted':8}{_figures(fitted)} (true confidences would show {error_by_chance(fitted):.3f})"
        yield f"{'':34}  {'shipped':8}{_figures(_claims(jobs, shipped))}"
    if few := [kind for kind, jobs in by_kind.items() if len(jobs) < ENOUGH_PROBLEMS]:
        yield f"\nFewer than {ENOUGH_PROBLEMS} problems cannot show whether a fit is calibrated: {', '.join(few)}."


def _by_kind(problems: Sequence[Recorded]) -> dict[ScoredKind, list[Job]]:
    kinds: dict[ScoredKind, list[Job]] = {}
    for problem in problems:
        for kind in dict.fromkeys(score.kind for score in problem.scores or ()):
            kinds.setdefault(kind, []).append([score for score in problem.scores or () if score.kind == kind])
    return kinds


def _shipped(problems: Sequence[Recorded], kind: ScoredKind) -> Weights:
    return (starting_policy(problems).scores or {})[kind]


def _fit(jobs: Sequence[Job], shipped: Weights) -> Weights:
    """A weight that the data say nothing of stays as it was shipped."""
    scores = [score for job in jobs for score in job]
    names = dict.fromkeys([*shipped, *(name for score in scores for name in score.features)])
    priors = {name: Prior(shipped.get(name, 0), SPREAD / _usual_size(name, scores)) for name in names}
    return regress(
        [Choice([score.features, {}], [score.right, not score.right], 1) for score in scores], priors
    ).weights


def _usual_size(name: str, scores: Job) -> float:
    sizes = [abs(size) for score in scores if (size := score.features.get(name))]
    return max(1, fmean(sizes)) if sizes else 1


def _cross_validated(jobs: Sequence[Job], shipped: Weights) -> list[Claim]:
    jobs = random.Random(0).sample(jobs, len(jobs))
    folds = ((fold, [job for at, job in enumerate(jobs) if at % FOLDS != fold]) for fold in range(FOLDS))
    return [claim for fold, others in folds for claim in _claims(jobs[fold::FOLDS], _fit(others, shipped))]


def _claims(jobs: Sequence[Job], weights: Weights) -> list[Claim]:
    return [(chance(weights, score.features), score.right) for job in jobs for score in job]


def _figures(claims: Sequence[Claim]) -> str:
    area = auroc(claims)
    return f"{'-' if area is None else f'{area:.3f}':>7}  {calibration_error(claims):.3f}"
