"""Finds a threshold of confidence above which answers are right at least as often as a precision says.

Thresholds are tested from strict to loose with an exact binomial test, and the first failure ends the search. Only
the first false claim of such a sequence can be made, so the risk of one test is the risk of them all.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

RISK = 0.1
"""The chance that a certificate is false."""
# A test of few answers fails at one error. So the first takes this share of them all, or this many.
FIRST_SHARE, MOST_IN_FIRST = 1 / 3, 300
MOST_ROWS_ASKED = 100_000

Claim = tuple[float, bool]
"""An answer's confidence, and whether it was right."""


class Certificate(NamedTuple):
    threshold: float
    bound: float
    """The lower confidence bound on the precision of the answers that reach the threshold."""
    accepted: int
    right: int


def certify(claims: Sequence[Claim], precision: float, risk: float = RISK) -> Certificate | None:
    """The loosest threshold that passes, if any does. Nothing may have been fitted to these answers."""
    passed = None
    for threshold, accepted, right in _tests(claims, precision, risk):
        if _chance_of_at_most(accepted - right, accepted, 1 - precision) > risk:
            break
        passed = threshold, accepted, right
    if passed is None:
        return None
    threshold, accepted, right = passed
    return Certificate(threshold, lower_bound(right, accepted, risk), accepted, right)


def curve(claims: Sequence[Claim]) -> list[tuple[float, int, int]]:
    """For each distinct confidence, from the highest: it, how many answers reach it, and how many of them rightly."""
    ranked = sorted(claims, reverse=True)
    rights = accumulate(int(is_right) for _, is_right in ranked)
    last = {
        claim[0]: (claim[0], count, right) for count, (claim, right) in enumerate(zip(ranked, rights, strict=True), 1)
    }
    return list(last.values())


def lower_bound(right: int, total: int, risk: float = RISK) -> float:
    """Clopper and Pearson's, by bisection."""
    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if _chance_of_at_most(total - right, total, 1 - middle) <= risk else (low, middle)
    return low


def rows_needed(claims: Sequence[Claim], precision: float, risk: float = RISK) -> int | None:
    """About how many answers like these would certify a threshold. None if even the surest are wrong too often."""
    total = len(claims)
    fewest = next(_sizes(precision, risk))
    if not total:
        return fewest
    # A few sure answers say little of those to come, so the first test's share of them is the least that counts.
    points = [(accepted, right) for _, accepted, right in curve(claims) if accepted >= FIRST_SHARE * total]
    needed = []
    for accepted, right in points[:: max(1, len(points) // 20)] + points[-1:]:
        if right > precision * accepted:
            for errors, size in enumerate(_sizes(precision, risk)):
                if errors >= size * (1 - right / accepted) or size > MOST_ROWS_ASKED:
                    needed.append(math.ceil(size * total / accepted))
                    break
    return max(min(needed), total + 1) if needed else None


def _tests(claims: Sequence[Claim], precision: float, risk: float) -> Iterator[tuple[float, int, int]]:
    """The points of the curve to test. They are chosen by the confidences alone, never by which answers were right."""
    sizes = []
    for size in _sizes(precision, risk):
        if size > len(claims):
            break
        sizes.append(size)
    first = max(0, sum(size <= min(FIRST_SHARE * len(claims), MOST_IN_FIRST) for size in sizes) - 1)
    points = iter(curve(claims))
    reached = 0
    for size in [*sizes[first:], len(claims)] if sizes else []:
        if size > reached:
            point = next(point for point in points if point[1] >= size)
            reached = point[1]
            yield point


def _sizes(precision: float, risk: float) -> Iterator[int]:
    """The fewest answers that pass with no error, with one, and so on. A size between two allows no more errors."""
    errors, size, chance, last_term = 0, 0, 1.0, 1.0
    miss = 1 - precision
    while True:
        # The chances of at most `errors` errors among `size` answers, and of exactly so many, are carried along.
        while chance > risk:
            size += 1
            chance -= last_term * miss
            last_term *= precision * size / (size - errors)
        yield size
        last_term *= (size - errors) / (errors + 1) * miss / precision
        chance += last_term
        errors += 1


def _chance_of_at_most(errors: int, total: int, miss: float) -> float:
    log_miss, log_hit, whole = math.log(miss), math.log1p(-miss), math.lgamma(total + 1)
    return sum(
        math.exp(whole - math.lgamma(k + 1) - math.lgamma(total - k + 1) + k * log_miss + (total - k) * log_hit)
        for k in range(errors + 1)
    )
