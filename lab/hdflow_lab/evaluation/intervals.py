"""95% confidence intervals that hold for small samples, and at 0% and 100%."""

from collections.abc import Sequence
from math import exp, sqrt
from statistics import NormalDist, stdev

Z = NormalDist().inv_cdf(0.975)
FEWEST_FOR_A_RATIO = 5

Interval = tuple[float, float]


def wilson(right: int, total: int) -> Interval:
    """For a proportion (Wilson, 1927)."""
    centre = (right + Z**2 / 2) / (total + Z**2)
    half = Z * sqrt(right * (total - right) / total + Z**2 / 4) / (total + Z**2)
    return (centre - half if right else 0.0), (centre + half if right < total else 1.0)


def paired(gained: int, lost: int, total: int) -> Interval:
    """For a difference between proportions on the same problems: half a case in each cell (Agresti and Min, 2005)."""
    cases = total + 2
    centre = (gained - lost) / cases
    half = Z * sqrt(gained + lost + 1 - (gained - lost) ** 2 / cases) / cases
    return max(-1.0, centre - half), min(1.0, centre + half)


def ratio(pairs: Sequence[tuple[int, int]]) -> Interval | None:
    """For the ratio of two totals over the same problems: the delta method on its logarithm, with Student's t."""
    top, bottom = sum(one for one, _ in pairs), sum(other for _, other in pairs)
    if len(pairs) < FEWEST_FOR_A_RATIO or not (top and bottom):
        return None
    from scipy.special import stdtrit  # Slow to import, and `hdflow batch` needs none of it.

    error = sqrt(len(pairs)) * stdev(one / top - other / bottom for one, other in pairs)
    t = float(stdtrit(len(pairs) - 1, 0.975))
    return top / bottom * exp(-t * error), top / bottom * exp(t * error)
