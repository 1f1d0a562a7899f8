"""What an answer states, as far as that can be told without evaluating it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from hdflow_worker.reasoning.reading.values import parts
from hdflow_worker.reasoning.reading.values.formula import ARITHMETIC, Formula, read_formula
from hdflow_worker.reasoning.reading.values.latex import plain
from hdflow_worker.reasoning.reading.values.locales import Conventions
from hdflow_worker.reasoning.reading.values.moment import Moment, read_moment
from hdflow_worker.reasoning.reading.values.notation import in_usual_notation
from hdflow_worker.reasoning.reading.values.quantity import Quantity, read_accounting, read_quantity
from hdflow_worker.reasoning.reading.values.words import QUALIFIER, TRUTH, folded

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
REMARKED = re.compile(r"(.+) \((?=[^()]*(?:[^\W\d]{4}|%|=))([^()]*)\)")
"""391 (17 rows of 23)"""
RANKING = re.compile(r"[A-Z][A-Za-z]*(?: ?[<>]=? ?[A-Z][A-Za-z]*)+")
"""`A > B > C` is no interval of B."""


@dataclass(frozen=True)
class Meaning:
    """Text can have two readings: `38 238` is a quantity, and also two items."""

    text: str
    """The answer without its dress."""
    label: str = ""
    """The `x` of `x = 5`."""
    words: str = ""
    """What is said beside a value, a yes or a no."""
    quantity: Quantity | None = None
    moment: Moment | None = None
    formula: Formula | None = None
    equation: Formula | None = None
    """Its left side less its right."""
    arithmetic: str = ""
    """The `3+9` of `3 + 9` or of `3 + 9 = 12`."""
    items: tuple["Meaning", ...] = ()
    brackets: str = ""
    """Those around the items: `{}` if they have no order, a space if they are words, and `or` for a choice."""
    is_interval: bool = False

    @property
    def number(self) -> Fraction | None:
        return self.quantity.value if self.quantity else None

    @property
    def is_value(self) -> bool:
        return bool(self.quantity or self.formula or self.label or self.brackets.strip())

    def walk(self) -> Iterator["Meaning"]:
        yield self
        for item in self.items:
            yield from item.walk()


def meaning_of(answer: str, conventions: Conventions = Conventions()) -> Meaning:  # noqa: B008
    if len(answer) > LONGEST_READ:
        return Meaning(" ".join(answer.strip("[] \n").replace(", ", " ").split()))
    text = in_usual_notation(plain(answer), conventions)
    first, *rest = re.split(r"[,.] ", text.casefold())
    if rest and first in TRUTH and not any(word in TRUTH for word in re.split(",? ", rest[0])[:2]):
        return Meaning(TRUTH[first], words=folded(text[len(first) + 2 :]))
    return _read(text, conventions, DEEPEST)


def _read(text: str, conventions: Conventions, depth: int) -> Meaning:
    text = text.strip()
    if len(text) > 2 and text[0] == text[-1] in "'\"" and text.count(text[0]) == 2:
        text = text[1:-1]
    if infinity := INFINITY.fullmatch(text.casefold()):
        return Meaning(f"{infinity[1]}∞")
    if not depth or text.casefold() in TRUTH:
        return Meaning(TRUTH.get(text.casefold(), folded(text)))
    for reader in (_quarter, _interval, _in_brackets, _labelled, _value, _several, _equation):
        if meaning := reader(text, conventions, depth - 1):
            return meaning if meaning.text else replace(meaning, text=folded(text))
    if formula := read_formula(text):
        return Meaning(folded(text), formula=formula, arithmetic=_arithmetic(text))
    items = _each(text.split(), conventions, 1) if " " in text else ()
    return Meaning(folded(text), items=items, brackets="" if all(item.quantity for item in items) else " ")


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
    if not re.search(r"[<>∈\u222aU]|Interval", text) or RANKING.fullmatch(text):
        return None
    unknowns = sorted(set(parts.COMPARED.findall(text)))
    if len(unknowns) > 1 and re.search(r" (?:and|or|&|\|) ", text):
        return None
    label = " ".join(unknowns).casefold()
    if len(pieces := parts.united(text)) > 1 and not text[1:].lstrip().startswith("∈"):
        items = tuple(replace(item, label="") for item in _each(pieces, conventions, depth))
        if all(item.brackets for item in items):
            return Meaning("", label, items=items, brackets="{}", is_interval=True)
    if not (interval := parts.as_interval(text)):
        return None
    meaning = _read(interval, conventions, depth)
    return replace(meaning, label=label, is_interval=meaning.is_interval or meaning.brackets != "{}")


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
    label = (found["name"] or f"({found['item']})").casefold()
    is_one_of_several = any(map(LABEL.match, parts.parts_of(rest)[1:]))
    if is_one_of_several or any(map(QUALIFIER.fullmatch, set(label.split()) - {"quarter", "half"})):
        return None
    meaning = _read(rest, conventions, depth)
    if len(label) == 1 and meaning.items and "," in rest and not (meaning.brackets or meaning.quantity):
        meaning = replace(meaning, brackets="{}")  # x = 4, -1
    if len(label) == 1 and meaning.formula and re.search(r"(?<![a-z\\])[a-z](?![a-z])", meaning.formula.text):
        meaning = replace(meaning, equation=Formula(f"{found['name']} - ({meaning.formula.text})"))
    return replace(meaning, label=f"{label} {meaning.label}".strip())


def _value(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    if moment := read_moment(text, conventions):
        return Meaning("", words=f"{moment.weekday} {moment.words}".strip(), moment=moment)
    if quantity := read_quantity(text, conventions):
        items = _each(text.split(), conventions, depth) if re.fullmatch(r"\d+(?: \d{3})+(?:\.\d+)?", text) else ()
        return Meaning("", words=quantity.words, quantity=quantity, items=items)
    remarked = REMARKED.fullmatch(text)
    if not remarked or any(map(QUALIFIER.fullmatch, remarked[2].casefold().split())):
        return None
    value = _value(remarked[1], conventions, depth)
    return value and replace(value, words=f"{value.words} ({folded(remarked[2])})")


def _several(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    if len(listed := parts.parts_of(text.removeprefix("- ") if "\n- " in text else text)) > 1:
        items = _each(listed, conventions, depth)
        are_roots = all(item.is_value for item in items)
        return _gathered(items, "" if not re.search(" (?:or|oder|ou) |±", text) else "{}" if are_roots else "or")
    if text.count("±") == 1:
        signed = [re.sub(r"^\+ ?", "", text.replace("±", sign)) for sign in "+-"]
        return Meaning("", items=_each(signed, conventions, depth), brackets="{}")
    return None


def _gathered(items: tuple[Meaning, ...], brackets: str) -> Meaning:
    """Several values of one unknown, as in `x_1 = 4, x_2 = -1`, have no order."""
    items = tuple(each for item in items for each in (item.items if "±" in item.text and item.items else [item]))
    if [item.label for item in items] == [f"({letter})" for letter in "abcdefgh"[: len(items)]]:
        items = tuple(replace(item, label="") for item in items)
    labels = {re.sub(r"(?<=^[a-z])_?\{?\d\}?$", "", item.label) for item in items}
    if len(labels) == 1 and len(label := labels.pop()) == 1:
        return Meaning("", label, items=tuple(replace(item, label="") for item in items), brackets="{}")
    return Meaning("", items=items, brackets=brackets)


def _equation(text: str, conventions: Conventions, depth: int) -> Meaning | None:
    """`3 + 9 = 12` states 12, and `2x + y = 12` does not."""
    sides = EQUALS.split(text)
    if len(sides) < 2 or not all(sides):
        return None
    if not re.search(r"(?<![a-zA-Z\\])(?!x \d|pi\b|sqrt)[a-zA-Z]", sides[0]):
        return replace(_read(sides[-1], conventions, depth), arithmetic=_arithmetic(sides[0]))
    return Meaning("", equation=read_formula(f"{sides[0]} - ({sides[1]})")) if len(sides) == 2 else None
