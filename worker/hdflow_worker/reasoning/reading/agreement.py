"""The one rule for whether two answers are the same. It is pure: the sandbox supplies the values of formulas."""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from hdflow_worker.reasoning.reading.meaning import Meaning, meaning_of
from hdflow_worker.reasoning.reading.options import letter_named
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.reading.rounding import same_quantity
from hdflow_worker.reasoning.reading.values.formula import Evaluated
from hdflow_worker.reasoning.reading.values.moment import Moment
from hdflow_worker.reasoning.reading.values.quantity import Quantity
from hdflow_worker.reasoning.reading.values.words import DOWNWARD

LARGEST_SET = 24
"""Matching items in any order is quadratic, so a larger set is compared in the order of its text."""
IDLE = re.compile(r"(?<!\w)(?<!\d[,.]) | (?!\w)|\b0(?=\d[/-](?:\d\d?[/-])?\d{4}\Z)")
"""What does not tell two texts apart: spaces around signs, and the zeros of `03/04/2026`."""
COUNTED = re.compile(r"# (?:per )?\w+")
"""The words of `18 apples` or `$15 per hour`, which say no more than a unit does."""
MIDNIGHT = datetime.time()


@dataclass(frozen=True)
class Agreement:
    problem: Problem
    evaluated: Mapping[str, Evaluated | None] = field(default_factory=dict)

    def holds(self, one: Meaning, other: Meaning) -> bool:
        if not self._say_the_same(one, other):
            return self._same_equation(one, other)
        if one.arithmetic != other.arithmetic and self._is_about_the_working(one, other):
            return False
        if IDLE.sub("", one.text) == IDLE.sub("", other.text):
            return True
        if one.moment and other.moment:
            return _same_moment(one.moment, other.moment)
        if (ours := self._quantity(one)) and (theirs := self._quantity(other)):
            readings = [(ours, theirs), (_in_radians(one, ours, theirs), _in_radians(other, theirs, ours))]
            return any(same_quantity(*reading, self.problem) for reading in dict.fromkeys(readings))
        if one.items and other.items:
            return self._same_items(one, other)
        return self._same_formula(one, other) or self._same_equation(one, other)

    def option_meant(self, answer: str) -> str | None:
        """The letter of the one option that the answer spells out or names."""
        meaning, options = meaning_of(answer, self.problem.conventions), self.problem.option_meanings
        spelt = [letter for letter, option in options.items() if option == meaning]
        spelt = spelt or [letter for letter, option in options.items() if self.holds(option, meaning)]
        spelt = spelt or [letter for letter, text in self.problem.options.items() if text.upper() == answer]
        if len(spelt) == 1:
            return spelt[0]
        letter, beside = letter_named(answer) or ("", "")
        described = meaning_of(beside, self.problem.conventions)
        others = {other for other, option in options.items() if option == described}
        return letter if letter in options and (letter in others or not others) else None

    def _say_the_same(self, one: Meaning, other: Meaning) -> bool:
        """Whether the names and words around two values are the same, or one is a bare value that answers alone."""
        short, long = sorted((f"{each.label} {each.words}".strip() for each in (one, other)), key=len)
        asked = self.problem.asked
        is_a_part = (asked.wants_name and not one.moment) or (asked.wants_number and one.text in ("yes", "no"))
        if is_a_part and one.words != other.words:
            return False
        if not asked.wants_fall and bool(DOWNWARD.search(one.words)) != bool(DOWNWARD.search(other.words)):
            return False
        return short in ("", long) or bool(COUNTED.fullmatch(short) and f" {short} " in f"{long} ")

    def _is_about_the_working(self, one: Meaning, other: Meaning) -> bool:
        """`6 * 4` is not `8 * 3`, nor is either 24 if the problem itself names 24 as what to reach."""
        if all(each.arithmetic and not each.quantity for each in (one, other)):
            return True
        return any(each.number is not None and self.problem.states(each) for each in (one, other))

    def _quantity(self, meaning: Meaning) -> Quantity | None:
        if meaning.formula and (found := self.evaluated.get(meaning.formula.text)) and found.constant:
            return replace(found.constant, unit=meaning.formula.unit)
        return meaning.quantity

    def _same_formula(self, one: Meaning, other: Meaning) -> bool:
        if self.problem.asked.wants_shape and one.text.count("(") != other.text.count("("):
            return False
        ours, theirs = (each.formula and self.evaluated.get(each.formula.text) for each in (one, other))
        return bool(ours and theirs and ours.equals(theirs))

    def _same_equation(self, one: Meaning, other: Meaning) -> bool:
        ours, theirs = (each.equation and self.evaluated.get(each.equation.text) for each in (one, other))
        return bool(ours and theirs and ours.is_multiple_of(theirs))

    def _same_items(self, one: Meaning, other: Meaning) -> bool:
        if len(one.items) != len(other.items) or _names_others(one, other) or _names_others(other, one):
            return False
        brackets = {one.brackets, other.brackets}
        is_range = one.is_interval or other.is_interval or bool(brackets & {"[)", "(]", "or"})
        if " " in brackets and self.problem.asked.wants_name:  # Mary Ann is not Mary and Ann.
            return False
        if brackets == {" "} or (len(brackets) > 1 and (is_range or brackets == {"()", "[]"})):
            return False
        if paired := _paired_by_name(one.items, other.items):
            return all(self.holds(*pair) for pair in paired)
        asked, items = self.problem.asked, one.items + other.items
        wants_all = asked.wants_all or (asked.wants_roots and all(item.is_value for item in items))
        are_solutions = not asked.is_system or all(item.brackets == "()" for item in items)
        is_set = "{}" in brackets or (wants_all and are_solutions and brackets != {"[]"})
        if is_set and brackets <= {"{}", "[]", ""} and not any(item.label for item in items):
            return self._same_set(one.items, other.items)
        return all(map(self.holds, one.items, other.items))

    def _same_set(self, ours: Sequence[Meaning], theirs: Sequence[Meaning]) -> bool:
        ours, left = (sorted(items, key=lambda item: (item.number or 0, item.text)) for items in (ours, theirs))
        if len(ours) > LARGEST_SET:
            return all(map(self.holds, ours, left))
        for item in ours:
            match = next((other for other in left if self.holds(item, other)), None)
            if match is None:
                return False
            left.remove(match)
        return True


def _in_radians(meaning: Meaning, value: Quantity, other: Quantity) -> Quantity:
    """Beside an angle in degrees, a bare multiple of π may be in radians."""
    is_angle = meaning.formula and "pi" in meaning.formula.text and not value.unit and other.unit == "degree"
    return replace(value, unit="radian") if is_angle else value


def _names_others(several: Meaning, values: Meaning) -> bool:
    """`x = 1, y = 2` are not two values of x."""
    is_of_one = len(values.label) == 1 and values.brackets == "{}"
    return is_of_one and any(item.label not in ("", values.label) for item in several.items)


def _paired_by_name(ours: Sequence[Meaning], theirs: Sequence[Meaning]) -> list[tuple[Meaning, Meaning]]:
    """Each of our parts with theirs whose name begins alike, as `gross price` and `gross` do, if all have one."""
    if len(ours) > LARGEST_SET:
        return []
    names, pairs = [_name(item) for item in theirs], {}
    for item in ours:
        name = _name(item)
        alike = [at for at, other in enumerate(names) if name and other and name[: len(other)] == other[: len(name)]]
        if len(alike) == 1:
            pairs[alike[0]] = (replace(item, label=""), replace(theirs[alike[0]], label=""))
    return list(pairs.values()) if len(pairs) == len(ours) else []


def _name(part: Meaning) -> list[str]:
    return re.findall(r"[^\W_]+", part.label)


def _same_moment(one: Moment, other: Moment) -> bool:
    """Either may leave out the year. Python gives a bare date the time 0:00, and a bare time the year 1900."""
    if not (one.month and other.month):
        return one.time == other.time and all(not each.month or each.year == 1900 for each in (one, other))
    ours, theirs = ((each.month, each.day, each.time or MIDNIGHT) for each in (one, other))
    return ours == theirs and (one.year == other.year or None in (one.year, other.year))
