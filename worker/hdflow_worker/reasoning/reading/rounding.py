"""When two quantities are the same one."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from hdflow_worker.reasoning.reading.asked import Asked
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.reading.values import units
from hdflow_worker.reasoning.reading.values.quantity import Quantity

CENT = Fraction(1, 100)


def same_quantity(first: Quantity, second: Quantity, problem: Problem) -> bool:
    """Whether they are equal, or one is the other rounded: as asked, to the cent, or because it runs on."""
    if _counts_another(first, second) or _counts_another(second, first) or _may_be_names(first, second, problem.asked):
        return False
    if _is_in_another_unit(first, second, problem.asked) or _is_in_another_unit(second, first, problem.asked):
        return False
    is_money = any(units.is_currency(each.unit) and each.scale == 1 for each in (first, second))
    one, other = (replace(each, step=_agreed_step(each, is_money, problem.asked)) for each in (first, second))
    return any(_rounds_to(*pair) for pair in _readings(one, other, problem)) or any(
        _differ_by_noise(*pair) or (_runs_past(*pair) and _rounds_to(*pair))
        for pair in _readings(first, second, problem)
    )


def _counts_another(one: Quantity, other: Quantity) -> bool:
    """`5 crates` is not `5 kg`, nor is `$5/lb` `$5/kg`."""
    if one.per and other.per and one.per != other.per:
        return True
    return bool(other.unit and not one.unit and re.search(r"# (?!per )", one.words)) and one.words != other.words


def _is_in_another_unit(one: Quantity, bare: Quantity, asked: Asked) -> bool:
    """A bare number is in the unit that is asked for: `90` is not `90 minutes` if that is hours, nor `0.5` `0.5%`."""
    if bare.unit or not one.unit:
        return False
    if one.unit == "%":
        return not asked.wants_percent and 0 < abs(bare.value) < 1 and abs(one.value) < 10 * abs(bare.value)
    sizes = {units.ratio(one.unit, unit) for unit in asked.units}
    is_money = units.is_currency(one.unit) and any(map(units.is_currency, asked.units))
    return 1 not in sizes and (any(sizes) or is_money)


def _may_be_names(one: Quantity, other: Quantity, asked: Asked) -> bool:
    """`3.10` and `3.1` are two versions or sections, unless something shows them to be amounts."""
    are_amounts = asked.wants_number or asked.step or any(each.unit or each.is_float for each in (one, other))
    is_padded = one.value == other.value and one.value.denominator > 1 and len({one.step, other.step} - {0}) == 2
    return is_padded and not are_amounts


def _agreed_step(quantity: Quantity, is_money: bool, asked: Asked) -> Fraction:
    """What it was rounded to, if the problem or custom says."""
    step = asked.step and asked.step * (quantity.scale if asked.step <= 1 else 1)
    if asked.figures and (size := abs(quantity.value)):
        magnitude = math.floor(math.log10(size.numerator) - math.log10(size.denominator))
        step = Fraction(10) ** (magnitude - asked.figures + 1)
    if step and quantity.value % step == 0:
        return step
    return CENT if is_money and quantity.value and CENT <= quantity.step < 1 else Fraction(0)


def _readings(first: Quantity, second: Quantity, problem: Problem) -> Iterator[tuple[Quantity, Quantity]]:
    for one, other in ((first, second), (second, first)):
        for reading in _in_terms_of(other, one, problem):
            yield from ((reading, other), (other, reading))


def _in_terms_of(other: Quantity, one: Quantity, problem: Problem) -> Iterator[Quantity]:
    """The ways to read `one` in the unit and the scale of `other`."""
    if one.unit and other.unit:
        if not (ratio := units.ratio(one.unit, other.unit)):
            return
        one = replace(one.times(ratio), value=one.value * ratio + units.offset(one.unit, other.unit))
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


def _runs_past(long: Quantity, short: Quantity) -> bool:
    """Whether it has three or more digits beyond a figure of two or more. A program's `20.0` is no rounding."""
    is_figure = 0 < 10 * short.step <= abs(short.value) and not (short.step == 10 * CENT and short.value % 1 == 0)
    return is_figure and round(100 * long.value / short.step, 6) % 1 != 0


def _differ_by_noise(one: Quantity, other: Quantity) -> bool:
    if not (one.is_float or other.is_float):
        return False
    size = max(abs(one.value), abs(other.value))
    noise = min(size / 10**9, max(Fraction(1, 10**6), size / 10**14))
    if not (one.value and other.value):
        # What is left of a subtraction has all of a float's digits, which a small constant has not.
        return size <= Fraction(1, 10**12) and size >= 10**13 * (one if one.value else other).step
    return abs(one.value - other.value) <= noise
