"""What accepting only the answers at or above some confidence would keep, and which such threshold is safe."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal

from pydantic import BaseModel

from hdflow.certifying import Claim, certify, rows_needed
from hdflow_lab.evaluation.intervals import Interval, wilson

PRECISION = 0.9
ROUND_ONES = 0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99


class Threshold(BaseModel):
    least: float
    kept: int
    right: int
    interval: Interval


class Thresholds(BaseModel):
    precision: float
    """The share of kept answers that must be right."""
    safe: Threshold | None
    """The lowest that is certified for it, by the test that certifies a preset's."""
    bound: float | None
    """The share of right answers at the safe one is at least this, with 90% confidence."""
    answers_needed: int | None
    """Where none is safe: about how many answers like these would certify one, if any number would."""
    each: list[Threshold]
    """From the strictest down. Of round ones that keep the same answers, the strictest stands for all."""


def thresholds(claims: Sequence[Claim], precision: float) -> Thresholds | None:
    if not claims:
        return None
    certificate = certify(claims, precision)
    safe = _at(_shortened(certificate.threshold, claims), claims) if certificate else None
    reached = (least for least in ROUND_ONES if least <= max(claims)[0])
    by_kept = {each.kept: each for each in (*(_at(least, claims) for least in reached), safe) if each}
    return Thresholds(
        precision=precision,
        safe=safe,
        bound=certificate.bound if certificate else None,
        answers_needed=None if certificate else rows_needed(claims, precision),
        each=[by_kept[kept] for kept in sorted(by_kept)],
    )


def _at(least: float, claims: Sequence[Claim]) -> Threshold:
    rights = [right for confidence, right in claims if confidence >= least]
    return Threshold(least=least, kept=len(rights), right=sum(rights), interval=wilson(sum(rights), len(rights)))


def _shortened(threshold: float, claims: Sequence[Claim]) -> float:
    """With three decimals, or as many more as it takes to keep the very same answers."""
    below = max((confidence for confidence, _ in claims if confidence < threshold), default=-1)
    cuts = (float(Decimal(str(threshold)).quantize(Decimal(10) ** -places, ROUND_FLOOR)) for places in range(3, 17))
    return next((cut for cut in cuts if cut > below), threshold)
