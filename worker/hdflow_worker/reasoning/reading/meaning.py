"""Whether two answers mean the same, as far as that can be told without evaluating them."""

import re
from dataclasses import dataclass
from fractions import Fraction

LONGEST_READ = 2000
OPTION = re.compile(r"^\W{0,2}([A-Z])[).] +(\S.*)$", re.MULTILINE)
LETTER = re.compile(r"(?:option )?\(?([a-z])(?:\).*|[.:](?: .*)?)?", re.DOTALL)
TRUTH = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
LATEX_DRESS = re.compile(r"\\(?:left|right|[,;! ])|\\(?=[$%])")
LATEX_TEXT = re.compile(r"\\(?:text|mathrm|textbf)\{([^{}]*)\}")
LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+"
QUANTITY = re.compile(
    rf"(?P<before>(?:[^\W\d]+[ :=]+)*+)(?P<sign>-?)(?P<currency>[$€£¥]?)(?P<value>-?(?:{DIGITS})(?:e[-+]?\d\d?)?)"
    r"(?: ?/ ?(?P<divisor>\d+))?(?P<percent> ?%)?°?(?P<after>(?: [^\W\d]+(?:/[^\W\d]+)?)*+)"
)
# With one of these words beside it, a number is not the answer by itself.
QUALIFIER = re.compile(
    r"not|no|than|least|most|or|minus|negative|squared|cubed|pi|sqrt|root|ln|log|sin|cos|tan|exp|factorial|[pa]m"
    r"|half|halves|thirds?|\w+(?<!mon)ths|dozen|hundred|thousand|\w+illion"
)
SEPARATOR = re.compile(r",\s*(?:and )?|(?<=\d) and |\s+")


@dataclass(frozen=True)
class Meaning:
    text: str
    """The answer without its dress."""
    number: Fraction | None = None
    percent: bool = False
    inexact: bool = False
    """Whether it has the many decimals of a float, whose last ones are noise."""
    unit: frozenset[str] = frozenset()
    items: tuple["Meaning", ...] = ()

    def agrees_with(self, other: "Meaning") -> bool:
        if self.number is not None and other.number is not None:
            compatible = self.unit <= other.unit or other.unit <= self.unit
            return compatible and self._equals(other)
        if self.items and len(self.items) == len(other.items):
            return all(map(Meaning.agrees_with, self.items, other.items))
        return self.text == other.text

    def _equals(self, other: "Meaning") -> bool:
        assert self.number is not None and other.number is not None
        tolerance = abs(self.number) / 10**9 if self.inexact or other.inexact else 0
        if self.inexact and other.number.denominator == 1:
            tolerance = min(tolerance, Fraction(1, 10**6))
        readings = [other.number]
        if self.percent != other.percent:
            # A program may print 50% as 50 or as 0.5.
            readings.append(other.number * 100 if self.percent else other.number / 100)
        return any(abs(self.number - reading) <= tolerance for reading in readings)


def options_in(problem: str) -> dict[str, str]:
    """A multiple-choice problem's options, by letter."""
    options = {letter.lower(): text for letter, text in OPTION.findall(problem)}
    return options if {"a", "b"} <= options.keys() else {}


def option_meant(answer: str, options: dict[str, str]) -> str | None:
    """The letter of the one option that the answer names or spells out."""
    meant = meaning_of(answer)
    spelt = [letter for letter, text in options.items() if meaning_of(text).agrees_with(meant)]
    if len(spelt) == 1:
        return spelt[0]
    named = LETTER.fullmatch(meant.text)
    return named[1] if named and named[1] in options and len(re.findall(r"\([a-z]\)", meant.text)) < 2 else None


def meaning_of(answer: str) -> Meaning:
    if len(answer) > LONGEST_READ:
        return Meaning(answer)
    text = LATEX_FRACTION.sub(r"\1/\2", LATEX_TEXT.sub(r" \1", LATEX_DRESS.sub("", answer)))
    text = " ".join(text.casefold().replace("\N{MINUS SIGN}", "-").split()).removesuffix(".")
    if text.startswith(("yes, ", "no, ")) and not set(SEPARATOR.split(text)[1:]) & TRUTH.keys():
        return Meaning(text.partition(",")[0])
    if quantity := _quantity(text):
        return quantity
    listed = text[1:-1] if text[:1] + text[-1:] == "[]" else text
    items = tuple(_single(item) for item in SEPARATOR.split(listed) if item)
    return items[0] if len(items) == 1 else Meaning(text, items=items)


def _single(text: str) -> Meaning:
    text = text.strip("'\"")
    return _quantity(text) or Meaning(TRUTH.get(text, text))


def _quantity(text: str) -> Meaning | None:
    """One number, bare or with a label, a currency or a unit."""
    found = QUANTITY.fullmatch(text)
    if not found or not int(found["divisor"] or 1):
        return None
    before, after = re.findall(r"\w+", found["before"]), found["after"].split()
    is_code = re.match(r"0\d", found["value"])
    if is_code or any(map(QUALIFIER.fullmatch, before + after)) or after in (["x"], ["y"], ["z"]):
        return None
    is_label = found["before"].rstrip().endswith((":", "="))
    number = Fraction(found["value"].replace(",", "")) / int(found["divisor"] or 1)
    currency = {"$": ["dollar"], "": []}.get(found["currency"], [found["currency"]])
    return Meaning(
        text,
        -number if found["sign"] else number,
        percent=bool(found["percent"]),
        inexact=bool(re.search(r"\.\d{9}", found["value"])),
        unit=frozenset(map(_singular, [*([] if is_label else before), *after, *currency])),
    )


def _singular(unit: str) -> str:
    return unit if len(unit) <= len("ms") else unit.removesuffix("s")
