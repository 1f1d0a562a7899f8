"""What an answer states, as far as that can be told without evaluating it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from hdflow_worker.reasoning.reading.values import parts
from hdflow_worker.reasoning.reading.values.formula import ARITHMETIC, Formula, read_formula
from hdflow_worker.reasoning.reading.values.latex import plain
from hdflow_worker.reasoning.reading.values.locales import Conventions
from hdflow_worker.reasoning.reading.values.moment import Moment, calendar_name, read_moment
from hdflow_worker.reasoning.reading.values.notation import in_usual_notation
from hdflow_worker.reasoning.reading.values.quantity import Quantity, read_accounting, read_quantity
from hdflow_worker.reasoning.reading.values.words import QUALIFIER, TRUTH

LONGEST_READ = 2000
DEEPEST = 6
DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+"
INFINITY = re.compile(r"\+?(-?)(?:∞|oo|inf|infinity)")
EQUALS = re.compile(r" ?(?:(?<![<>=!])=(?![=>])|≈) ?")
LABEL = re.compile(
    r"""['"]? (?P<name> \\?[^\W\d][\w{}']* (?:[ -][\w%'{}]*[\w%}]){,7}? (?:\ ?\([\w%$€£,\ ]{1,20}\))?  # VAT at 19%
                      | \([a-z](?:,\ ?[a-z])+\) ) ['"]?                                             # (x, y)
    \ ?(?: =(?![=>]) | ≈ | (?<!\d):(?!\S*:) | :(?=\ ) ) \ ?
    | \(?(?P<item>[a-h])\)\ (?=[^-+*/])                                                            # (a) 38""",
    re.VERBOSE | re.IGNORECASE,
)
ORDINALS = ("first", "second", "third", "fourth")
QUARTER = re.compile(
    rf"""(?:(?P<early>\d{{4}})[ -]?)?                                            # 2026-Q3
    (?: q(?P<number>[1-4]) | (?:the\ )?(?P<ordinal>{"|".join(ORDINALS)})\ quarter )
    (?(early)|(?:(?:\ of\ |,?\ |[-/])(?P<year>\d{{4}}))?)                        # third quarter of 2026""",
    re.VERBOSE | re.IGNORECASE,
)
REMARKED = re.compile(r"(.+) \((?!or\b)(?=[^()]*(?:[^\W\d]{4}|%|=))[^()]*\)")
"""391 (17 rows of 23)"""
CIRCUMSTANCE = re.compile(
    r"""\b(?:after|in|for|over|at|on|with|including|excluding) (?:\ the|\ an?|\ all)?   # after 3 years,
    \ [$€£]?(?P<number>\d+(?:[.,]\d+)*+)\ ?%? (?:[ -][^\W\d]+)? ,?""",
    re.VERBOSE | re.IGNORECASE,
)
RANGE = re.compile(
    r"""between\ (\S+)\ and\ (.+) | (?:from\ )?(\S+)\ to\ (.+)   # between $5 and $7
    | ([$€£]?[\d.,]+%?)(?:-|\ -\ (?=[$€£]))([$€£]?[\d.,]+(?:%|\ [^\W\d]+)?)  # 5-7 days""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Meaning:
    """Text can have two readings: `38 238` is a quantity, and also two items."""

    text: str
    """The answer without its dress, in lower case."""
    label: str = ""
    """The `x` of `x = 5`."""
    quantity: Quantity | None = None
    moment: Moment | None = None
    duration: Quantity | None = None
    """`2:30:00` is a time of day, and also how Python prints two and a half hours."""
    formula: Formula | None = None
    equation: Formula | None = None
    """Its left side less its right."""
    arithmetic: str = ""
    """The `3+9` of `3 + 9` or of `3 + 9 = 12`."""
    items: tuple["Meaning", ...] = ()
    brackets: str = ""
    """Those around the items: `{}` if they have no order."""
    is_interval: bool = False

    @property
    def number(self) -> Fraction | None:
        return self.quantity.value if self.quantity else None

    def walk(self) -> Iterator["Meaning"]:
        yield self
        for item in self.items:
            yield from item.walk()


def meaning_of(answer: str, conventions: Conventions = Conventions()) -> Meaning:  # noqa: B008
    if len(answer) > LONGEST_READ:
        return Meaning(" ".join(answer.strip("[] \n").replace(", ", " ").split()))
    text = in_usual_notation(plain(answer), conventions)
    first, *rest = re.split(r"[,.]? ", text.casefold())
    if first in TRUTH and text[len(first) :][:1] in ",." and not {*TRUTH.values(), "true", "false"} & set(rest):
        detail = _read(text[len(first) + 1 :], conventions, 2)
        items = (Meaning(TRUTH[first]), detail) if detail.quantity or detail.moment else ()
        return Meaning(TRUTH[first], items=items)
    return _read(text, conventions, DEEPEST)


def _read(text: str, conventions: Conventions, depth: int) -> Meaning:
    text = text.strip()
    if len(text) > 2 and text[0] == text[-1] in "'\"" and text.count(text[0]) == 2:
        text = text[1:-1]
    folded = " ".join(text.casefold().split())
    if infinity := INFINITY.fullmatch(folded):
        return Meaning(f"{infinity[1]}∞")
    if not depth or folded in TRUTH:
        return Meaning(TRUTH.get(folded, folded))
    if name := calendar_name(folded):
        return Meaning(name)
    for reader in (_quarter, _interval, _in_brackets, _labelled, _value, _range, _several, _equation):
        if meaning := reader(text, conventions, depth - 1):
            return meaning if meaning.text else replace(meaning, text=folded)
    if formula := read_formula(text):
        return Meaning(folded, formula=formula, arithmetic=_arithmetic(text))
    return Meaning(folded, items=_each(text.split(), conventions, 1) if " " in text else ())


def _each(texts: list[str], conventions: Conventions, depth: int) -> tuple[Meaning, ...]:
    return tuple(_read(text, conventions, depth) for text in texts)


def _arithmetic(text: str) -> str:
    return text.replace(" ", "") if ARITHMETIC.fullmatch(text) and not read_quantity(text) else ""


def _quarter(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    if not (found := QUARTER.fullmatch(text)):
        return None
    number = found["number"] or ORDINALS.index(found["ordinal"].lower()) + 1
    return Meaning(f"q{number} {found['early'] or found['year'] or ''}".strip())


def _interval(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    if not re.search(r"[<>∈\u222aU]|Interval", text):
        return None
    if len(pieces := parts.united(text)) > 1 and not text[1:].lstrip().startswith("∈"):
        items = _each(pieces, conventions, depth)
        if all(item.brackets for item in items):
            return Meaning("", items=items, brackets="{}", is_interval=True)
    if not (interval := parts.as_interval(text)):
        return None
    meaning = _read(interval, conventions, depth)
    return meaning if meaning.brackets == "{}" else replace(meaning, is_interval=True)


def _range(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    found = RANGE.fullmatch(text) if text.count(" to ") < 2 else None
    ends = _each([end for end in found.groups() if end], conventions, depth) if found else ()
    is_range = ends and all(end.quantity or end.moment for end in ends)
    return Meaning("", items=ends, brackets="to", is_interval=True) if is_range else None


def _in_brackets(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    if not (found := parts.bracketed(text)) or not found[1] or read_accounting(text, conventions):
        return None
    brackets, inner = found
    if len(listed := parts.parts_of(inner)) == 1:
        if brackets == "[]" and re.search(r"\d +-?\d", inner):  # NumPy prints no commas.
            return Meaning("", items=_each(inner.split(), conventions, depth), brackets=brackets)
        return _read(listed[0], conventions, depth) if brackets in ("()", "[]", "{}") else None
    return _gathered(_each(listed, conventions, depth), brackets)


def _labelled(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    found = LABEL.match(text)
    if not found or not (rest := text[found.end() :]):
        return None
    label = (found["name"] or found["item"]).casefold()
    is_one_of_several = any(map(LABEL.match, parts.parts_of(rest)[1:]))
    if is_one_of_several or any(map(QUALIFIER.fullmatch, set(label.split()) - {"quarter", "half"})):
        return None
    meaning = _read(rest, conventions, depth)
    if len(label) == 1 and found["name"] and meaning.items and not (meaning.brackets or meaning.quantity):
        meaning = replace(meaning, brackets="{}") if "," in rest else meaning  # x = 4, -1
    if len(label) == 1 and meaning.formula and re.search(r"(?<![a-z\\])[a-z](?![a-z])", meaning.formula.text):
        meaning = replace(meaning, equation=Formula(f"{found['name']} - ({meaning.formula.text})"))
    return replace(meaning, label=meaning.label or label)


def _value(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    if moment := read_moment(text, conventions):
        clock = re.fullmatch(r"(\d+):(\d\d)(?::(\d\d))?", text)
        duration = clock and read_quantity("{} h {} min {} s".format(*map(int, clock.groups("0"))))
        return Meaning("", moment=moment, duration=duration)
    if quantity := read_quantity(text, conventions):
        is_also_list = re.fullmatch(r"\d+(?: \d{3})+(?:\.\d+)?", text)
        return Meaning("", quantity=quantity, items=_each(text.split(), conventions, depth) if is_also_list else ())
    if remarked := REMARKED.fullmatch(text):
        return _value(remarked[1], conventions, depth)
    return _amid_circumstances(text, conventions)


def _amid_circumstances(text: str, conventions: Conventions) -> Meaning | None:
    """The one new number of a sentence that repeats the problem's: `After 3 years, it is worth $500`."""
    repeated = {found["number"] for found in CIRCUMSTANCE.finditer(text)}
    if not repeated or not repeated <= conventions.stated:
        return None
    quantity = read_quantity(" ".join(CIRCUMSTANCE.sub("", text).split()), conventions)
    # They stay as words, since `$5 in 2024` is not `$5 in 2025`.
    return Meaning("", quantity=replace(quantity, words=quantity.words | repeated)) if quantity else None


def _several(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    if len(listed := parts.parts_of(text.removeprefix("- ") if "\n- " in text else text)) > 1:
        return _gathered(_each(listed, conventions, depth), "{}" if re.search(" or |±", text) else "")
    if text.count("±") == 1:
        signed = [re.sub(r"^\+ ?", "", text.replace("±", sign)) for sign in "+-"]
        return Meaning("", items=_each(signed, conventions, depth), brackets="{}")
    return None


def _gathered(items: tuple[Meaning, ...], brackets: str) -> Meaning:
    """Several values of one unknown, as in `x_1 = 4, x_2 = -1`, have no order."""
    items = tuple(each for item in items for each in (item.items if "±" in item.text and item.items else [item]))
    labels = {re.sub(r"(?<=^[a-z])_?\{?\d\}?$", "", item.label) for item in items}
    if len(labels) == 1 and len(label := labels.pop()) == 1:
        return Meaning("", label, items=tuple(replace(item, label="") for item in items), brackets="{}")
    return Meaning("", items=items, brackets=brackets)


def _equation(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    """`3 + 9 = 12` states 12, and `2x + y = 12` does not."""
    sides = EQUALS.split(text)
    if len(sides) < 2 or not all(sides):
        return None
    if not re.search(r"(?<![a-zA-Z\\])(?!x \d)(?!pi\b)[a-zA-Z]{1,2}(?![a-zA-Z])", sides[0]):
        return replace(_read(sides[-1], conventions, depth), arithmetic=_arithmetic(sides[0]))
    return Meaning("", equation=read_formula(f"{sides[0]} - ({sides[1]})")) if len(sides) == 2 else None
