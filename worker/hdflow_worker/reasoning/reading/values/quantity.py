"""Reads one number, with its sign, scale and unit, however a locale writes it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar

from hdflow_worker.reasoning.reading.values import units
from hdflow_worker.reasoning.reading.values.locales import Conventions
from hdflow_worker.reasoning.reading.values.words import SPELT, words_around

T = TypeVar("T")

LONGEST = 1000
FLOAT_DECIMALS, FLOAT_DIGITS = 9, 15
"""A decimal with this many places, or this many digits, is a program's float, whose last digits are noise."""
NUMBER = re.compile(
    r"""(?P<sign>[-+]\ ?)? (?:(?P<currency>(?:US|R)?[$€£¥₹₩₽₺])\ ?)? (?P<late_sign>-)?
    (?: (?:(?P<whole>\d+)(?:\ and)?\ )? (?P<top>\d+(?:\.\d+)?) \ ?/\ ? (?P<bottom>-?0*[1-9]\d*)    # 2 1/2
      | (?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?(?!\d) | \d+(?:[.,]\d+)* | (?<![\w.])\.\d+)    # 1.249,50
        (?: (?:[eE]|\ ?\*\ ?10(?:\^|\*\*)[{(]?) (?P<exponent>[-+]?\d{1,3}) [})]? )?                # 1.2 * 10^6
    )""",
    re.VERBOSE,
)
POINTED = re.compile(r"(?P<whole>\d*|[1-9]\d{,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(?P<decimals>\d+))?")
"""A number with a decimal point, grouped in thousands or in lakhs. Swap its marks, and it has a decimal comma."""
SWAPPED = str.maketrans(".,", ",.")
NAME_END = re.compile(r"(?<=\S)(?=[ ,;)/]|$)|(?<=[%°\u3040-\ud7af])")
ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")


@dataclass(frozen=True)
class Quantity:
    value: Fraction
    """With its scale applied. A percentage is as written: 50 for 50%."""
    step: Fraction = Fraction(0)
    """The worth of its last decimal, and 0 for an integer or a fraction, which are exact."""
    is_float: bool = False
    scale: int = 1
    unit: str = ""
    """`%`, a currency's code, or the English name of a unit of measure."""
    words: frozenset[str] = frozenset()
    """What else is said of it, such as `apple` for `18 apples`."""

    def times(self, factor: Fraction) -> "Quantity":
        return replace(self, value=self.value * factor, step=self.step * factor)


def read_quantity(text: str, conventions: Conventions = Conventions()) -> Quantity | None:  # noqa: B008
    """The one number that plain text states, bare or in a sentence."""
    if len(text) > LONGEST:
        return None
    if text.casefold() in SPELT:
        return Quantity(Fraction(SPELT[text.casefold()]))
    found = list(NUMBER.finditer(text))
    if len(found) in (2, 3):
        return _compound(text, found, conventions)
    return _single(text, found[0], conventions) if len(found) == 1 or _has_power(found) else None


def _has_power(found: list[re.Match[str]]) -> bool:
    """The 2 of `12 cm^2` is no second number."""
    return len(found) == 2 and bool(re.search(r"[a-z] ?\^\Z", found[1].string[: found[1].start()]))


def _compound(text: str, found: list[re.Match[str]], conventions: Conventions) -> Quantity | None:
    """`1 h 30 min`, in the smallest of its units."""
    if _has_power(found):
        return _single(text.replace(" ^", "^"), found[0], conventions)
    starts = [0, *(number.start() for number in found[1:]), len(text)]
    total = None
    for start, end in pairwise(starts):
        part = read_quantity(text[start:end], conventions) if text[start:end] != text else None
        if not (part and part.unit) or part.value < 0 or (total and part.words):
            return None
        if total:
            size = units.ratio(total.unit, part.unit)
            if not size or size <= max(1, part.value) or total.step:
                return None
            part = replace(part, value=total.value * size + part.value, words=total.words)
        total = part
    return total


def _single(text: str, found: re.Match[str], conventions: Conventions) -> Quantity | None:
    before, after = text[: found.start()], text[found.end() :]
    if before[-1:].isascii() and before[-1:].isalpha():
        return None
    unit = units.unit_named(found["currency"]) if found["currency"] else None
    if not unit and (code := re.search(r"\b(?:[A-Z]{3}|Rs\.?) \Z", before)) and (unit := units.unit_named(code[0])):
        before = before[: code.start()]
    scale, after = _leading(after, lambda name: _scale(name, bool(unit), after, conventions))
    if after.lstrip()[:1] in conventions.variables and not after.lstrip()[1:2].isalpha():
        return None
    named, after = _leading(after, units.unit_named)
    after = re.sub(r"^ ?/ ?(?=[^\W\d]{2})", " per ", after)
    is_attached = re.match("[A-Za-z(]", after) and not ORDINAL.match(after)
    words = words_around(before, after)
    if words is None or is_attached or (not named and re.fullmatch(" [a-z]", after)):
        return None
    unit = (named if named and (not unit or units.is_currency(named)) else unit) or ""
    number = _number(found, conventions.decimal_comma, may_be_list=not (unit or scale))
    return number and replace(number.times(Fraction(scale or 1)), scale=scale or 1, unit=unit, words=words)


def _leading(text: str, named: Callable[[str], T | None]) -> tuple[T | None, str]:
    """What the longest name at the start of the text stands for, and the text after it."""
    for end in reversed([end.start() for end in NAME_END.finditer(text[:30] + "_" * (len(text) > 30))]):
        is_preposition = text[:end].strip() == "in" and text[end:]
        if not is_preposition and (meant := named(text[:end].strip())):
            return meant, text[end:]
    return None, text


def _scale(name: str, is_money: bool, after: str, conventions: Conventions) -> int | None:
    is_money = is_money or bool(re.match(r" ?\w+ ?(?:[$€£]|USD|EUR|GBP|dollars|euros)", after))
    is_short = after.startswith(("k", "M", "B")) and len(name) == 1 and name not in conventions.variables
    return (units.LETTER_SCALES.get(name.lower()) if is_money or is_short else None) or units.scale_named(name)


def _number(found: re.Match[str], decimal_comma: bool, may_be_list: bool) -> Quantity | None:
    sign = -1 if "-" in f"{found['sign']}{found['late_sign']}" else 1
    if found["top"]:
        fraction = Fraction(found["top"]) / int(found["bottom"])
        if found["whole"] and not 0 < fraction < 1:
            return None
        return Quantity(sign * (int(found["whole"] or 0) + fraction))
    digits = re.sub("[ ']", "", found["digits"])
    spellings = [digits, digits.translate(SWAPPED)]
    if decimal_comma:
        spellings.reverse()
    elif may_be_list and re.fullmatch(r"\d+,\d+", found["digits"]):
        spellings.pop()
    parts = next(filter(None, map(POINTED.fullmatch, spellings)), None)
    # With a leading zero it is a code, such as `0110`.
    if not parts or re.match(r"0\d", digits):
        return None
    decimals = parts["decimals"] or ""
    figures = parts["whole"].replace(",", "") + decimals
    step = Fraction(10) ** (int(found["exponent"] or 0) - len(decimals))
    is_float = len(decimals.lstrip("0")) >= FLOAT_DECIMALS or (len(decimals) > 2 and len(figures) >= FLOAT_DIGITS)
    return Quantity(sign * int(figures) * step, step if decimals else Fraction(0), is_float)
