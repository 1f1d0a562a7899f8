"""The arithmetic that a reply does in prose, such as `12 * 3,456 = 41,472`. Nothing is evaluated here."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from hdflow_worker.reasoning.reading.meaning import DIGITS
from hdflow_worker.reasoning.reading.values.latex import plain

LONGEST_LINE = 1000
LONGEST_SIDE = 200
FEWEST_FIGURES = 4
"""A model seldom gets a shorter result wrong, and there an odd one is likelier to be a clock's or another base's."""
NEAR = Decimal("0.15")
"""A result that is further off is taken for a change of unit, or for an expression that we have misread."""

EQUALS = re.compile(r"(?<![<>=!])&?=(?![=>])|≈|\\approx")
RESULT = re.compile(
    r"""(?:[-\ *$€£]|\\[$(,])* (?P<digits> (?> \d{1,3}(?:(?:,|\{,\})\d{3})+ | \d{1,40} ) (?:\.\d{1,40})?+ )
    (?! [.,:]?\d | \w | \ ?(?:[-+/^!\u00d7÷]|\*(?!\*)|x\ \d|\(\d|\\(?:times|cdot|div|frac|sqrt|pi)) )  # It is whole.
    (?P<percent> \ ?\\?% )?""",
    re.VERBOSE,
)
TERM = re.compile(
    rf"(?P<digits>{DIGITS})(?P<percent> ?%)?(?P<unit>(?: [^\W\d]{{2,}}(?:/[^\W\d]+)?){{1,3}}(?= ?(?:[-+*/)]|$)))?"
)
ENDS_IN_ARITHMETIC = re.compile(rf"(?>{TERM.pattern}|[-+*/^() ])++$")
CONTINUES = re.compile(r"(?:[\w}_!|\\]|\d[.,:])$|(?:% of|\b(?:plus|minus|times|by|less|log|ln|sin|cos|tan|mod)) $")
"""What shows that an expression began earlier than its arithmetic."""
BRACKETED_TERM = re.compile(r"[-+] ?\([\d,.]+%?\)|(?<![/^])\([\d,.]+%?\) ?[-+]")
"""In accounts, it is negative."""
ROUNDED = re.compile(r"\d*\.(?:\d{3,}|33|67)")
"""An operand that may stand for a longer number, which the model then worked with."""
IN_PYTHONS_SIGNS = [
    (re.compile(written), sign)
    for written, sign in (
        (r"[$€£&]| ?\([^\W\d]{2}[^\d()]*\)", ""),  # With a remark, such as (first month).
        (r"\^\{([^{}]*)\}", r"^(\1)"),
        (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))"),
        (r"÷", "/"),
        (r"\[", "("),
        (r"\]", ")"),
        (r"(?<=[\d)]) x (?=[\d(])|(?<=[\d)])(?=\((?!\())", "*"),
    )
]


class Calculation(NamedTuple):
    expression: str
    """As Python, of numbers and operators alone."""
    result: str
    """Its digits, as the reply has them."""
    start: int
    """Where the reply has them."""
    is_percentage: bool

    def corrected(self, value: Decimal) -> str | None:
        """The digits that the result should have, if it is a slip and not the value rounded."""
        stated, value = _number(self.result), abs(value) * (100 if self.is_percentage else 1)
        rounded = filter(None, map(Decimal, ROUNDED.findall(self.expression)))
        slack = _last_place(stated.normalize()) + sum(value * _last_place(each) / each for each in rounded)
        if not slack <= abs(stated - value) <= NEAR * value:
            return None
        decimals = max(FEWEST_FIGURES - min(0, value.adjusted()), len(self.result.partition(".")[2]))
        return format(value, f"{',' * (',' in self.result)}.{decimals}f").rstrip("0").removesuffix(".")


def calculations_in(reply: str) -> Iterator[Calculation]:
    """Those whose result is long enough to have been got wrong."""
    above = [""]
    for line in re.finditer(rf"^.{{1,{LONGEST_LINE}}}$", reply, re.MULTILINE):
        sides = [_in_pythons_signs(side) for side in EQUALS.split(line[0].lstrip().removeprefix("- "))]
        for number, sign in enumerate(EQUALS.finditer(line[0])):
            found = RESULT.match(line[0], sign.end())
            if not found or len(_number(found["digits"]).normalize().as_tuple().digits) < FEWEST_FIGURES:
                continue
            # `x = 84 / 4` on one line, and `x = 21` or `= 21` on the next.
            goes_on = number == 0 and sides[0] in ("", above[0])
            if expression := _arithmetic_at_end(sides[number]) or (goes_on and _arithmetic_at_end(above[-1])):
                start = line.start() + found.start("digits")
                yield Calculation(expression, found["digits"], start, bool(found["percent"]))
        above = sides if any(sides) else above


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
    is_part = CONTINUES.search(before) or re.match("[-+*/^]" if before else "[+*/^]", text) or len(text) >= LONGEST_SIDE
    adds_unlike_things = len(set(units)) > 1 and re.search("[-+]", text)
    if len(units) < 2 or is_part or adds_unlike_things or BRACKETED_TERM.search(text):
        return None
    return TERM.sub(_as_python, text).replace("^", "**")


def _as_python(term: re.Match[str]) -> str:
    digits = term["digits"].replace(",", "")
    return f"({digits}/100)" if term["percent"] else digits
