"""How well the confidence that a mode states foretells that its answer is right."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

from hdflow.certifying import Claim
from hdflow_lab.evaluation.intervals import Interval, wilson

EDGES = 0.0, 0.5, 0.7, 0.9, 1.0
"""Few bands, since an evaluation has few answers to put in each."""


class Band(BaseModel):
    """The answers with a confidence from `least` up to `most`, which only the top band includes."""

    least: float
    most: float
    answers: int
    mean_confidence: float
    right: int
    interval: Interval


class Reliability(BaseModel):
    answers: int
    """Those that came with a confidence."""
    calibration_error: float
    auroc: float | None
    """The chance that a right answer has a higher confidence than a wrong one. Null unless there are both."""
    bands: list[Band]
    """Those that have answers, from the least sure up."""


def reliability(claims: Sequence[Claim]) -> Reliability | None:
    if not claims:
        return None
    found = defaultdict(list)
    for claim in claims:
        found[bisect_right(EDGES[1:-1], claim[0])].append(claim)
    bands = [_band(EDGES[at], EDGES[at + 1], found[at]) for at in sorted(found)]
    return Reliability(
        answers=len(claims), calibration_error=calibration_error(claims), auroc=auroc(claims), bands=bands
    )


def calibration_error(claims: Sequence[Claim]) -> float:
    """The mean gap between confidence and accuracy, over ten bands of equal width."""
    gaps: dict[int, float] = defaultdict(float)
    for confidence, right in claims:
        gaps[min(int(confidence * 10), 9)] += confidence - right
    return sum(map(abs, gaps.values())) / max(len(claims), 1)


def auroc(claims: Sequence[Claim]) -> float | None:
    """A tie counts as a half."""
    wrong = sorted(confidence for confidence, right in claims if not right)
    beaten = [bisect_left(wrong, confidence) + bisect_right(wrong, confidence) for confidence, right in claims if right]
    return fmean(beaten) / 2 / len(wrong) if wrong and beaten else None


def _band(least: float, most: float, claims: Sequence[Claim]) -> Band:
    right = sum(right for _, right in claims)
    return Band(
        least=least,
        most=most,
        answers=len(claims),
        mean_confidence=fmean(confidence for confidence, _ in claims),
        right=right,
        interval=wilson(right, len(claims)),
    )
