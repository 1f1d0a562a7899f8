"""Certifies a version's thresholds on held-out rows, and measures it there."""

import math
from collections.abc import Sequence
from statistics import fmean

from hdflow.certifying import RISK, Certificate, Claim, certify, curve, rows_needed
from hdflow.learning import HELD_OUT_SHARE, LARGER_MODELS_RUNG, Point, Row, Version
from hdflow_lab.errors import LabError
from hdflow_lab.learning.marking import Mark, Marker

USUAL_PRECISION = 0.95
"""For a preset that names none. It then decides only when the model is asked."""
CLASSIFIERS_RISK = 0.8 * RISK
"""A classifier's threshold and the model's are two claims, which share the risk."""
TRYOUT_ROWS = 50
CURVE_POINTS = 50


async def assess(id: str, rows: Sequence[Row], has_classifier: bool, marker: Marker) -> tuple[Version, list[Mark]]:
    """The version, and the marks that it gets as a whole."""
    precision, version = marker.preset.precision or USUAL_PRECISION, Version(id=id, task=marker.preset.task)
    classified = await marker.mark("Classifying held-out rows", rows, id) if has_classifier else []
    first = certify(_claims(classified), precision, CLASSIFIERS_RISK)
    doubted = [at for at in range(len(rows)) if not (first and (classified[at].confidence or 0) >= first.threshold)]

    async def ask(step: str, places: list[int]) -> dict[int, Mark]:
        marks = await marker.mark(step, [rows[at] for at in places], id, ask_model=True)
        return dict(zip(places, marks, strict=True))

    asked: dict[int, Mark] = {}
    if has_classifier and rows:
        asked = await ask("Trying the model on doubtful rows", doubted[:TRYOUT_ROWS])
        version.asks_model = is_better([*asked.values()], [classified[at] for at in asked])
    if version.asks_model:
        asked |= await ask("Asking the model", [at for at in doubted if at not in asked])
    else:
        asked = {}
    _require_one_answerer([*asked.values()], marker)
    second = certify(_claims([*asked.values()]), precision, RISK - CLASSIFIERS_RISK if has_classifier else RISK)

    marks = [asked.get(at) or classified[at] for at in range(len(rows))]
    version.classifier_threshold, version.model_threshold = first and first.threshold, second and second.threshold
    version.models = sorted({mark.model for mark in asked.values() if mark.model})
    version.basis = next((mark.basis for mark in asked.values() if mark.basis), None)
    if rows:
        _add_figures(version, marks, [each for each in (first, second) if each])
    by_classifier = bool(first) or (has_classifier and not asked)
    claims = _claims(classified if by_classifier else marks)
    version.curve = _curve(claims, len(rows))
    if not (first or second):
        risk = CLASSIFIERS_RISK if by_classifier else RISK - CLASSIFIERS_RISK if has_classifier else RISK
        version.shortfall = _shortfall(claims, len(rows), precision, risk)
    return version, marks


def is_better(these: Sequence[Mark], those: Sequence[Mark]) -> bool:
    """On the same rows, and by more than a standard error, so that a row or two of luck decides nothing."""
    changes = [one.is_right - other.is_right for one, other in zip(these, those, strict=True)]
    return sum(changes) > math.sqrt(sum(map(abs, changes)))


def _require_one_answerer(marks: Sequence[Mark], marker: Marker) -> None:
    """Or one model's answers, from before a stop, would certify the next."""
    if len(models := {mark.model for mark in marks if mark.model and mark.rung != LARGER_MODELS_RUNG}) > 1:
        marker.progress.forget()
        raise LabError(f"Both {' and '.join(sorted(models))} have answered. Give the same command to begin anew.")
    if len({mark.basis for mark in marks if mark.basis}) > 1:
        marker.progress.forget()
        raise LabError("Workers with different policies or prompts have answered. Give the same command to begin anew.")


def _claims(marks: Sequence[Mark]) -> list[Claim]:
    return [(mark.confidence, mark.is_right) for mark in marks if mark.confidence is not None]


def _add_figures(version: Version, marks: list[Mark], certificates: list[Certificate]) -> None:
    version.held_out = len(marks)
    version.accuracy, version.tokens = fmean(mark.is_right for mark in marks), fmean(mark.tokens for mark in marks)
    version.share_accepted = sum(each.accepted for each in certificates) / len(marks)
    version.bound = min((each.bound for each in certificates), default=None)


def _curve(claims: list[Claim], rows: int) -> list[Point]:
    points = curve(claims)
    return [
        Point(threshold=threshold, share_accepted=accepted / rows, precision=right / accepted)
        for threshold, accepted, right in points[:: -max(1, math.ceil(len(points) / CURVE_POINTS))][::-1]
    ]


def _shortfall(claims: list[Claim], rows: int, precision: float, risk: float) -> str:
    if rows and not claims:
        return "Its answers have no confidence, so no threshold can be certified. Mode `auto` gives one."
    if (needed := rows_needed(claims, precision, risk)) is None:
        return (
            f"Even the surest answers to {rows:,} held-out rows are right less than {precision:.4g} of the time. "
            f"Try about {_as_labelled(rows):,} more labelled rows to learn from, or a lower `precision`."
        )
    more = _as_labelled(needed - len(claims))
    return f"{rows:,} held-out rows are too few to certify {precision:.4g}. It needs about {more:,} more labelled rows."


def _as_labelled(held_out: int) -> int:
    """About how many labelled rows give so many held-out ones."""
    return math.ceil(held_out / HELD_OUT_SHARE / 10) * 10
