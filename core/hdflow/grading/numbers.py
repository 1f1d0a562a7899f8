"""Compares numbers exactly, as fractions."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from hdflow.grading.dress import plain

FLOAT_DIGITS = 15
"""A decimal this long is what a program printed, and its last digits are noise."""
ROUNDED_DIGITS = 6
"""A decimal this long may stand for a fraction that has no end, such as 1/3."""

_CURRENCY = "$\u20ac\u00a3\u00a5\u20b9"
GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)(?:\.\d+)?"
DECIMAL = r"(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3}\b)?"
_NUMBER = re.compile(
    rf"""(?<![\w.])(?P<sign>[-+]\ ?)?(?:[{_CURRENCY}]\ ?(?P<late_sign>-)?)?
    (?: (?:(?P<whole>\d+)\ )?(?P<top>\d+)\ ?/\ ?(?P<bottom>-?0*[1-9]\d*)(?!\.?\d)
      | (?P<decimal>{GROUPED}|[1-9]\d{{0,2}}(?:[ ']\d{{3}})+(?!\d)(?:\.\d+)?|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!\d)|{DECIMAL})
    )(?P<percent>\ ?(?:%|per\ ?cent\b))?(?:\ (?P<scale>thousand|million|billion|trillion)\b)?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac ?(?:\{(-?\d+)\}|(\d)) ?(?:\{(-?\d+)\}|(\d))")
_EUROPEAN = re.compile(r"(\D*)(\d{1,3}(?:[. ]\d{3})+|\d+)(?:,(\d+))?(\D*)")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SPELT = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty",
)

# `What percentage passed?` and `Give the margin in %`, but not `What is 20 percent of 8?`.
_ASKS_PERCENTAGE = re.compile(
    r"""\bpercentages?\b
    | (?<![\d}$\\])(?<![\d}$][ ]) (?:\\?%|\bper[ ]?cent\b)""",
    re.VERBOSE | re.IGNORECASE,
)
# `What was the growth?`. A gold above 1 is then no share, so it counts in hundredths.
_MAY_BE_PERCENTAGE = re.compile(
    r"""% | \bper[ ]?cent
    | \b(?:rate|share|margin|growth|yield|return|discount|interest|chance|probability|proportion)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_HEDGE = re.compile(r"\b(?:or|either|between|maybe|perhaps|possibly)\b", re.IGNORECASE)
_LISTED = re.compile(r"#[^#A-Za-z]*#|#[^#]{0,20}?(?:[,;]|\band|\bto|-) ?#")
# With each number replaced by `#`: signs that it is only a part of the value, or is denied.
_NOT_THE_VALUE = re.compile(
    r"""[\\^*+<>\u00b1\u00d7\u221a\u03c0]|\#\ ?/|/\ ?\#|\w\(\#|\#[a-z]\b|\#\ (?![acfghlms])[a-z]\b|\#\ ?:\ ?\#
    |\#\ ?(?:pi|squared|cubed|factorial|hundred|dozen)\b|\#\ and\ a\ half
    |(?:\bnot|n't|\bthan|\bminus|\bnegative|\broot\ of)\ \#""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Number:
    value: Fraction
    percent: bool = False
    digits: int = 0
    """The significant digits of a decimal."""
    places: int | None = 0
    """The digits after its point, or None for a fraction."""
    scale: str | None = None

    @property
    def unit(self) -> int:
        """What its scale has multiplied it by."""
        return _SCALES.get(self.scale or "", 1)


def _number(match: re.Match[str]) -> Number:
    sign = -1 if "-" in (match["sign"] or "") + (match["late_sign"] or "") else 1
    percent, scale = bool(match["percent"]), match["scale"] and match["scale"].lower()
    factor = sign * _SCALES.get(scale, 1)
    if match["top"]:
        value = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
        return Number(factor * value, percent, places=None, scale=scale)
    written = re.sub("[, ']", "", match["decimal"]).lower()
    mantissa, _, exponent = written.partition("e")
    places = max(0, len(mantissa.partition(".")[2]) - int(exponent or 0))
    return Number(factor * Fraction(written), percent, len(mantissa.replace(".", "").lstrip("0")), places, scale)


def with_slashes(text: str) -> str:
    """Plain text, with each LaTeX fraction of two integers as `1/2`."""
    text = _LATEX_FRACTION.sub(lambda part: f" {part[1] or part[2]}/{part[3] or part[4]}", plain(text))
    return " ".join(text.split()).replace("- ", "-")


def number(text: str, *, decimal_comma: bool = False) -> Number | None:
    """The value of text that is only a number, separators and currency aside."""
    text = re.sub(rf"(?i)^(?:usd|eur|gbp|us) ?| ?(?:[{_CURRENCY}\u00b0]|usd|eur|gbp)$", "", with_slashes(text))
    match = _NUMBER.fullmatch(text)
    if not match and decimal_comma and (european := _EUROPEAN.fullmatch(text)):
        before, whole, decimals, after = european.groups()
        match = _NUMBER.fullmatch(f"{before}{whole.replace('.', '')}.{decimals or 0}{after}")
    return _number(match) if match else None


def stated(answer: str, problem: str) -> Number | None:
    """The one value that an answer states, as in `x = 5` or `She earns $18 in 7 days`. A hedge states none."""
    if bare := number(answer):
        return bare
    text = re.sub(r"\*\*(?=[-$\d])(.{1,30}?)\*\*", r"\1", with_slashes(answer))
    if text.lower() in _SPELT:
        return Number(Fraction(_SPELT.index(text.lower())))
    sides = text.split("=")
    if len(sides) > 1 and (_HEDGE.search(text) or any(re.search(r"[,;] |\band\b", side) for side in sides[1:-1])):
        return None
    text = re.sub(r"(?<=[a-z]{2})\^[23]\b", "", sides[-1])
    numbers = [_number(match) for match in _NUMBER.finditer(text)]
    rest = _NUMBER.sub("#", text.replace("#", ""))
    if _NOT_THE_VALUE.search(rest) or re.search(r"\d", rest):
        return None
    values = {found.value for found in numbers}
    if len(values) > 1 and not (_HEDGE.search(rest) or _LISTED.search(rest)):
        # A sentence may repeat what the problem gave.
        values -= {_number(match).value for match in _NUMBER.finditer(problem) if len(match[0]) < 100}
    return next(found for found in numbers if found.value in values) if len(values) == 1 else None


def equal(gold: Number, answer: Number, problem: str = "") -> bool:
    if answer.scale and answer.scale in problem.lower() and answer.value == gold.value * _SCALES[answer.scale]:
        return True  # "How many million?" is answered by "5 million" as well as by "5".
    if not has_stray_percent(gold, answer, problem) and (_close(gold, answer) or _close(answer, gold)):
        return True
    if gold.percent == answer.percent:
        return False
    share, percentage = (answer, gold) if gold.percent else (gold, answer)
    return equal(share, replace(percentage, value=percentage.value / 100, percent=False))


def has_stray_percent(gold: Number, answer: Number, problem: str) -> bool:
    """Whether the answer is a percentage and the gold is not: `5%` stands for `5` only where one was asked for."""
    if not answer.percent or gold.percent or not gold.value or _ASKS_PERCENTAGE.search(problem):
        return False
    return abs(gold.value) <= 1 or not _MAY_BE_PERCENTAGE.search(problem)


def _close(exact: Number, decimal: Number) -> bool:
    error = abs(exact.value - decimal.value)
    if not error or not decimal.places:
        return not error
    if decimal.digits >= FLOAT_DIGITS and (exact.places or 0) + 3 < decimal.places:
        relative = abs(exact.value) / 10**9 or Fraction(1, 10**12)
        if error <= min(relative, Fraction(1, 10 ** ((exact.places or 0) + 3))):
            return True
    return exact.places is None and decimal.digits >= ROUNDED_DIGITS and error < Fraction(1, 10**decimal.places)
