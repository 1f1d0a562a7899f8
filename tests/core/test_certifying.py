"""The test that certifies a threshold."""

import random

import pytest
from scipy.stats import beta

from hdflow.certifying import RISK, certify, lower_bound, rows_needed


def ranked(*rights):
    return [(1 - at / 10_000, is_right) for at, is_right in enumerate(rights)]


@pytest.mark.parametrize(("errors", "size"), [(0, 45), (1, 77), (2, 105), (5, 184)])
def test_the_sizes_that_pass_are_the_binomials(errors, size):
    claims = [(0.9, at >= errors) for at in range(size)]
    assert certify(claims, 0.95).accepted == size
    assert certify(claims[:-1], 0.95) is None


def test_the_search_ends_at_its_first_failure():
    certificate = certify(ranked(*[True] * 330, *[False] * 30, *[True] * 2000), 0.95)
    assert 300 <= certificate.accepted < 360
    assert certificate.bound >= 0.95


def test_one_sure_mistake_does_not_end_it():
    assert certify(ranked(False, *[True] * 599), 0.95).accepted == 600


@pytest.mark.parametrize("precision", [0.01, 0.5, 0.999])
def test_any_precision_is_taken(precision):
    assert certify(ranked(*[True] * 2400), precision).accepted == 2400
    assert certify(ranked(*[False] * 2400), precision) is None


def test_the_bound_is_clopper_and_pearsons():
    assert lower_bound(190, 200) == pytest.approx(beta.ppf(RISK, 190, 11))


def test_the_promise_is_seldom_broken():
    """An answer is right as often as it says, so the precision above `t` is (1 + t) / 2."""
    draws, thresholds = random.Random(0), []
    for _ in range(300):
        claims = [(confidence := draws.uniform(0.6, 1), draws.random() < confidence) for _ in range(400)]
        if certificate := certify(claims, 0.9):
            thresholds.append(certificate.threshold)
    assert len(thresholds) > 100
    assert sum((1 + threshold) / 2 < 0.9 for threshold in thresholds) <= RISK * 300


def test_it_says_how_many_rows_would_do():
    assert rows_needed([], 0.95) == rows_needed(ranked(*[True] * 10), 0.95) == 45
    assert 85 <= rows_needed(ranked(*[True] * 10, *[False] * 10), 0.95) <= 105
    assert rows_needed(ranked(*[True, False] * 50), 0.95) is None
