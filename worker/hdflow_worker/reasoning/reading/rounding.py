"""When two quantities are the same one."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from hdflow_worker.reasoning.reading.asked import Asked
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.reading.values import units
from hdflow_worker.reasoning.reading.values.quantity import Quantity
from hdflow_worker.reasoning.reading.values.words import FALL, are_compatible

CENT = Fraction(1, 100)


def same_quantity(first: Quantity, second: Quantity, problem: Problem) -> bool:
    """Whether the more exact one rounds to the other, at the other's stated decimals."""
    if (
        not are_compatible(first.words, second.words)
        or _counts_another(first, second)
        or _counts_another(second, first)
    ):
        return False
    is_money = any(units.is_currency(each.unit) and each.scale == 1 for each in (first, second))
    first, second = (replace(each, step=_step(each, is_money, problem.asked)) for each in (first, second))
    return any(
        _rounds_to(reading, other) or _rounds_to(other, reading) or _differ_by_noise(reading, other)
        for one, other in ((first, second), (second, first))
        for reading in _in_terms_of(other, one, problem)
    )


def _counts_another(one: Quantity, other: Quantity) -> bool:
    """`5 crates` is not `5 kg`."""
    return one.is_count and bool(other.unit) and not one.words <= other.words


def _step(quantity: Quantity, is_money: bool, asked: Asked) -> Fraction:
    """What it may have been rounded to. Unless rounding was asked for, an integer is exact, and so is zero."""
    step = asked.step and asked.step * (quantity.scale if asked.step <= 1 else 1)
    if asked.figures and (size := abs(quantity.value)):
        magnitude = math.floor(math.log10(size.numerator) - math.log10(size.denominator))
        step = Fraction(10) ** (magnitude - asked.figures + 1)
    if step and quantity.value % step == 0:
        return step
    if is_money and quantity.scale == 1 and quantity.step < 1:
        return min(quantity.step, CENT)  # A program prints 12.50 as 12.5.
    return quantity.step if quantity.value else Fraction(0)


def _in_terms_of(other: Quantity, one: Quantity, problem: Problem) -> Iterator[Quantity]:
    """The ways to read `one` in the unit and the scale of `other`."""
    if one.unit and other.unit:
        if not (ratio := units.ratio(one.unit, other.unit)):
            return
        one = replace(one.times(ratio), value=one.value * ratio + units.offset(one.unit, other.unit))
    if FALL in one.words - other.words and other.value < 0 < one.value:
        one = replace(one, value=-one.value)
    yield one
    # A program may print 50% as 0.5. That 0.5 is not 54% rounded.
    if one.unit == "%" and not other.unit and (other.step <= CENT or one.value == 100 * other.value):
        yield one.times(CENT)
    if one.scale > 1 and other.scale == 1:
        for scale in problem.scales & {one.scale} | problem.table_scales:
            yield one.times(Fraction(1, scale))


def _rounds_to(exact: Quantity, rounded: Quantity) -> bool:
    """A half may go either way, since people round it up and Python to the even digit."""
    return abs(exact.value - rounded.value) <= rounded.step / 2


def _differ_by_noise(one: Quantity, other: Quantity) -> bool:
    if not (one.is_float or other.is_float):
        return False
    size = max(abs(one.value), abs(other.value))
    noise = min(size / 10**9, max(Fraction(1, 10**6), size / 10**14))
    if not (one.value and other.value):
        # What is left of a subtraction has all of a float's digits, which a small constant has not.
        return size <= Fraction(1, 10**12) and size >= 10**13 * (one if one.value else other).step
    return abs(one.value - other.value) <= noise
