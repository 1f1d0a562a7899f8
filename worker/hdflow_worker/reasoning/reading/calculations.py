"""The arithmetic that a reply does in prose, such as `12 * 3,456 = 41,472`. Nothing is evaluated here.

To mend what was right does more harm than to miss a slip, so whatever could be read in two ways is left out.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from hdflow_worker.reasoning.reading.meaning import DIGITS, meaning_of
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.reading.values.latex import plain

LONGEST_SIDE = 200
FEWEST_FIGURES = 4
"""A model seldom gets a shorter result wrong, unless it is a quotient with decimals."""
NEAR = Decimal("0.15")
"""A result that is further off is taken for a change of unit, or for an expression that we have misread."""

OTHER_ARITHMETIC = re.compile(r"(?i)\b(?:binary|octal|hexadecimal|base[- ]\$?\d+|xor|p?mod(?:ulo)?|24-hour)\b")
OWN_OPERATOR = re.compile(r"(?i)\b(?:operat|denote|define)|\b[a-z] ?\* ?[a-z] ?=")
PROSE_LINE = re.compile(r'```.*?(?:```|\Z)|^(?P<line>[^\n"`]{1,1000})$', re.MULTILINE | re.DOTALL)
EQUALS = re.compile(r"(?<![<>=!])&?=(?![=>])|≈|\\approx")
RESULT = re.compile(
    r"""(?:[-\ *$€£]|\\[$(,]|\\(?:boxed|mathbf|textbf)\{)*
    (?P<digits> (?> \d{1,3}(?:(?:,|\{,\})\d{3})+ | \d{1,40} ) (?:\.\d{1,40})?+ ) (?![.,:]?\d|\w)
    (?P<percent>\ ?\\?%)?""",
    re.VERBOSE,
)
OPERATOR_WORDS = r"plus|minus|less|times|than|with|after|off|(?:divided|multiplied) by|log|ln|sin|cos|tan"
UNIT = rf"(?: (?!(?:{OPERATOR_WORDS})\b)[^\W\d]{{2,}}(?:/[^\W\d]+)?){{1,3}}"
UNIT_OF_A_TERM = rf"{UNIT}(?= ?(?:[-+*/)]|$))"
TERM = re.compile(rf"(?P<digits>{DIGITS})(?P<percent> ?%)?(?P<unit>{UNIT_OF_A_TERM})?")
ENDS_IN_ARITHMETIC = re.compile(rf"(?>(?:{DIGITS})(?: ?%)?(?:{UNIT_OF_A_TERM})?|[-+*/^() ])++$")
BEGAN_EARLIER = re.compile(rf"(?:[\w}}_!|\\]|\d[.,:]|[-+*/] ?|(?:[\d%)] of|\b(?:{OPERATOR_WORDS})) )$")
GOES_FURTHER = re.compile(rf"-?(?:{DIGITS})(?: ?%)?(?:{UNIT})? ?(?:[-+*^!]|/ ?[\d(]|\([\d(]|\\(?!\\))")
AMBIGUOUS = re.compile(
    r"""[-+]\ ?\([\d,.]+%?\) | (?<![/^])\([\d,.]+%?\)\ ?[-+]   # In accounts, (120) is negative.
    | ^[\d,.]+\ ?[-+]\ ?[\d.]+\ ?%$                           # 1200 + 8% is 8% more.
    | //""",
    re.VERBOSE,
)
IN_PYTHONS_SIGNS = [
    (re.compile(written), sign)
    for written, sign in (
        (rf"[$€£&]| ?\((?!(?:{OPERATOR_WORDS})\b)[^\W\d]{{2}}[^\d()]*\)", ""),  # With a remark, such as (first month).
        (r"\^\{([^{}]*)\}", r"^(\1)"),
        (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))"),
        (r"÷", "/"),
        (r"\[", "("),
        (r"\]", ")"),
        (r"(?<=[\d)]) x (?=[\d(])|(?<=[\d)])(?=\((?!\())", "*"),
    )
]
OFTEN_ROUNDED = re.compile(r"\d*\.(?:\d{3,}|33|67)|3\.14")

WHOLE_NUMBERS = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d+|[-+*/^() ])++")


class Calculation(NamedTuple):
    expression: str
    """As Python, of numbers and operators alone."""
    result: str
    """Its digits, as the reply has them."""
    start: int
    """Where the reply has them."""
    is_percentage: bool
    is_approximate: bool
    own_decimals: list[str]
    """The operands that the model may have rounded."""

    @property
    def expressions(self) -> list[str]:
        return [self.expression]

    def corrected(self, values: Sequence[Decimal]) -> str | None:
        """The digits that the result should have, if it is a slip and not the value rounded."""
        stated, value = _number(self.result), abs(values[0])
        if self.is_percentage and abs(stated - 100 * value) < abs(stated - value):
            value *= 100
        slack = _last_place(stated.normalize()) + value * self._roughness(value)
        if not slack <= abs(stated - value) <= NEAR * value:
            return None
        decimals = max(FEWEST_FIGURES - min(0, value.adjusted()), len(self.result.partition(".")[2]))
        return format(value, f"{',' * (',' in self.result)}.{decimals}f").rstrip("0").removesuffix(".")

    def _roughness(self, value: Decimal) -> Decimal:
        """The share of the value that is in doubt, as the model may have worked with more decimals than it wrote."""
        is_finer = _last_place(_number(self.result).normalize()) < min(_last_place(value.normalize()), Decimal(1))
        rounded = [
            Decimal(operand)
            for operand in self.own_decimals
            if self.is_approximate or is_finer or OFTEN_ROUNDED.fullmatch(operand)
        ]
        if "**" in self.expression:  # A power multiplies the doubt.
            return Decimal(any(OFTEN_ROUNDED.fullmatch(str(operand)) for operand in rounded))
        return sum((_last_place(operand) / operand for operand in rounded if operand), Decimal(0))


class Rewriting(NamedTuple):
    """A line that goes on from the one above, such as `= 8892 - 8265` below `y = 468 * 19 - 8265`."""

    expressions: list[str]
    """Before and after, as Python."""
    start: int
    """Where the reply has the second."""

    def corrected(self, values: Sequence[Decimal]) -> str | None:
        """Their value, if they differ. One with a fraction may have been rounded."""
        before, after = (round(Fraction(value), 9) for value in values)
        return f" {before}" if before != after and before.denominator == 1 else None


def calculations_in(reply: str, problem: Problem) -> Iterator[Calculation | Rewriting]:
    """Those whose result is the model's own, and likely enough to have been got wrong."""
    if problem.conventions.decimal_comma or OTHER_ARITHMETIC.search(problem.text):
        return
    has_own_operator = OWN_OPERATOR.search(problem.text)
    exact: set[Decimal] = set()
    for line, sides, earlier in _lines(reply):
        for number, sign in enumerate(EQUALS.finditer(line[0])):
            found = RESULT.match(line[0], sign.end())
            expression = _arithmetic_at_end(sides[number]) or (number == 0 and _arithmetic_at_end(earlier))
            if found and expression and not GOES_FURTHER.match(sides[number + 1]):
                digits, is_approximate = found["digits"], "=" not in sign[0]
                decimals = [each for each in re.findall(r"\d*\.\d+", expression) if Decimal(each) not in exact]
                own = [each for each in decimals if not problem.states(meaning_of(each))]
                if not (own or is_approximate or re.search("[*/]", expression)):
                    exact.add(_number(digits))
                if _is_worth_checking(expression, digits, problem):
                    start = line.start() + found.start("digits")
                    yield Calculation(expression, digits, start, bool(found["percent"]), is_approximate, own)
            if number == 0 and "=" in sign[0] and not has_own_operator and _rewrites(earlier, sides[1], problem):
                yield Rewriting([_whole_as_python(earlier), _whole_as_python(sides[1])], line.start() + sign.end())


def _lines(reply: str) -> Iterator[tuple[re.Match[str], list[str], str]]:
    """Each with its sides, and the side of an earlier line that it goes on from: `84 / 4`, where `x = 84 / 4` is
    followed by `= 21`, or by `x = 21` with no other equation between them."""
    above, equation = [""], [""]
    for line in (found for found in PROSE_LINE.finditer(reply) if found["line"]):
        sides = [_in_pythons_signs(side) for side in EQUALS.split(re.sub(r"^ *[-*] ", "", line[0]))]
        if above[-1].endswith(("+", " -", " *", " /")):
            sides[0] = f"{above[-1]} {sides[0]}"
        yield line, sides, above[-1] if not sides[0] else equation[-1] if sides[0] == equation[0] else ""
        above, equation = sides if any(sides) else above, sides if len(sides) > 1 else equation


def _rewrites(before: str, after: str, problem: Problem) -> bool:
    """Whether both have only whole numbers, and the second works something out.

    With no number of its own, it may be a part of the first, or a like case with other signs, such as another root.
    """
    if len(after) > LONGEST_SIDE or not all(map(WHOLE_NUMBERS.fullmatch, (before, after))):
        return False
    first, second = (re.findall(DIGITS, side) for side in (before, after))
    is_given = len(second) == 1 and problem.states(meaning_of(second[0]))
    is_whole = _arithmetic_at_end(before) == _whole_as_python(before)
    return is_whole and len(second) <= len(first) and not (is_given or {*second} <= {*first})


def _whole_as_python(side: str) -> str:
    return side.replace(",", "").replace("^", "**")


def _is_worth_checking(expression: str, digits: str, problem: Problem) -> bool:
    """A result that the problem states may be the very mistake that it asks about."""
    figures = len(_number(digits).normalize().as_tuple().digits)
    is_quotient = "/" in expression and "." in digits and figures > 1
    return (figures >= FEWEST_FIGURES or is_quotient) and not problem.states(meaning_of(digits))


def _number(digits: str) -> Decimal:
    return Decimal(re.sub(r"[{,}]", "", digits))


def _last_place(number: Decimal) -> Decimal:
    return Decimal(10) ** int(number.as_tuple().exponent)


def _in_pythons_signs(side: str) -> str:
    side = plain(side)
    for written, sign in IN_PYTHONS_SIGNS:
        side = written.sub(sign, side)
    return side.strip()


def _arithmetic_at_end(side: str) -> str | None:
    if not (found := ENDS_IN_ARITHMETIC.search(side, max(0, len(side) - LONGEST_SIDE))):
        return None
    text = found[0].lstrip()
    while text.startswith("(") and text.count("(") > text.count(")"):
        text = text[1:]
    before, units = side.removesuffix(text), [term["unit"] for term in TERM.finditer(text)]
    is_part = BEGAN_EARLIER.search(before) or re.match("[-+*/^]" if before else "[+*/^]", text)
    adds_unlike_things = len(set(units)) > 1 and re.search("[-+]", text)
    if len(units) < 2 or len(found[0]) == LONGEST_SIDE or is_part or adds_unlike_things or AMBIGUOUS.search(text):
        return None
    return TERM.sub(_as_python, text).replace("^", "**")


def _as_python(term: re.Match[str]) -> str:
    digits = term["digits"].replace(",", "")
    return f"({digits}/100)" if term["percent"] else digits
