"""Compares JSON by its value, and field by field."""

import json
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from hdflow.grading import numbers, text
from hdflow.schemas import referred

MOST_ALIGNED = 200
"""The items of longer lists are compared in their order."""

_NO_ITEM = object()
_EMPTY: tuple[Any, ...] = None, "", [], {}
_ID = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])\S+")
_PIECE = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[^\s,.;]")

Graded = Iterator[tuple[str, bool]]


def by_field(
    gold_text: str, answer: str, schema: dict[str, Any], same_otherwise: Callable[[str, str], bool] = operator.eq
) -> dict[str, bool]:
    """Whether each leaf of the gold or the answer is right, by its JSON Pointer in the answer.

    `same_otherwise` is asked about a gold string and an answer's that differ as text.
    """
    gold, said = value_in(gold_text), value_in(answer)
    try:
        grades = dict(_Comparison(schema, same_otherwise).leaves(gold, said, schema, ""))
    except RecursionError:
        return {"": False}
    return grades if isinstance(said, type(gold)) else dict.fromkeys(grades, False)


def value_in(answer: str) -> Any:
    """The object or list in an answer, which may have a fence or words around it."""
    span = re.search(r"[\[{].*[\]}]", answer, re.DOTALL)
    try:
        return span and json.loads(span[0], parse_float=Decimal, strict=False)
    except (ValueError, RecursionError):
        return None


def described(schema: Any, root: dict[str, Any]) -> dict[str, Any]:
    """What a schema says of a value, through a `$ref` and beside a choice of null."""
    for _ in range(8):
        if not isinstance(schema, dict):
            break
        others = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
        if "$ref" not in schema and len(others) != 1:
            return schema
        schema = referred(schema["$ref"], root) if "$ref" in schema else others[0]
    return {}


@dataclass(frozen=True)
class _Comparison:
    root: dict[str, Any]
    same_otherwise: Callable[[str, str], bool]

    def leaves(self, gold: Any, said: Any, schema: Any, pointer: str) -> Graded:
        """A field that is absent, null or empty says the same: there is nothing."""
        schema, sides = described(schema, self.root), [side for side in (gold, said) if side not in (*_EMPTY, _NO_ITEM)]
        if not sides or not isinstance(sides[0], dict | list):
            yield pointer, self._same(gold, said)
            return
        kind = type(sides[0])
        parts = self._fields if kind is dict else self._items
        wanted, given = (side if isinstance(side, kind) else kind() for side in (gold, said))
        is_comparable = _NO_ITEM not in (gold, said) and all(isinstance(side, kind) for side in sides)
        for inner, right in parts(wanted, given, schema, pointer):
            yield inner, right and is_comparable

    def _fields(self, gold: Any, said: Any, schema: dict[str, Any], pointer: str) -> Graded:
        """A field that the schema requires and the gold leaves out was not labelled, so it is not graded."""
        for name in gold | said:
            if name in gold or not gold or name not in schema.get("required", ()):
                inner = f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}"
                yield from self.leaves(gold.get(name), said.get(name), schema.get("properties", {}).get(name), inner)

    def _items(self, gold: Any, said: Any, schema: dict[str, Any], pointer: str) -> Graded:
        """Order counts, unless the schema has `uniqueItems`. An item that is missing does not shift the rest."""
        size, each = max(len(gold), len(said)), schema.get("items")
        gold, said = ([*side, *[_NO_ITEM] * (size - len(side))] for side in (gold, said))
        if (_NO_ITEM in gold + said or schema.get("uniqueItems")) and size <= MOST_ALIGNED:
            gold = self._aligned(gold, said, each)
        for at, pair in enumerate(zip(gold, said, strict=True)):
            yield from self.leaves(pair[0], pair[1], each, f"{pointer}/{at}")

    def _aligned(self, gold: list[Any], said: list[Any], schema: Any) -> list[Any]:
        """The gold's items, each at the place of the answer's item that is most like it."""

        def faults(pair: tuple[int, int]) -> float:
            grades = [right for _, right in self.leaves(gold[pair[1]], said[pair[0]], schema, "")]
            return grades.count(False) / max(len(grades), 1) + (_NO_ITEM in (gold[pair[1]], said[pair[0]]))

        partners: dict[int, int] = {}
        for at, other in sorted(((at, other) for at in range(len(said)) for other in range(len(gold))), key=faults):
            if at not in partners and other not in partners.values():
                partners[at] = other
        return [gold[partners[at]] for at in range(len(said))]

    def _same(self, gold: Any, said: Any) -> bool:
        if gold in _EMPTY or said in _EMPTY:
            return gold in _EMPTY and said in _EMPTY
        if _NO_ITEM in (gold, said) or isinstance(said, dict | list):
            return False
        if isinstance(gold, bool) or isinstance(said, bool):
            return text.truth(str(gold)) is text.truth(str(said))
        if not (isinstance(gold, str) and isinstance(said, str)):
            return _amount(gold) is not None and _amount(gold) == _amount(said)
        return _same_text(gold, said) or self.same_otherwise(gold, said)


def _amount(value: Any) -> Fraction | None:
    number = numbers.number(str(value))
    return number.value if number else None


def _same_text(gold: str, said: str) -> bool:
    """Spacing, commas and stops between words are forgiven, and so is case, except in an id such as `aB3x`."""
    if _ID.fullmatch(gold.strip()):
        return gold.strip() == said.strip()
    wanted, given = (_PIECE.findall(unicodedata.normalize("NFKC", side).casefold()) for side in (gold, said))
    return wanted == given if wanted else gold.strip() == said.strip()
