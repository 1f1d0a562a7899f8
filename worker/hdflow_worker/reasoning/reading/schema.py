"""Finds, in a reply or in a program's output, a value that fits the caller's schema."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from hdflow.schemas import referred, validator
from hdflow_worker.reasoning.reading.fields import COMMENTARY, as_json, as_text, values_in
from hdflow_worker.reasoning.reading.meaning import meaning_of
from hdflow_worker.reasoning.reading.values.locales import Conventions

Node = dict[str, Any]

CHOICES = ("anyOf", "oneOf", "allOf")
NARROWING = {"enum", "const", "format", "pattern"}
DEEPEST = 32
LIKE_AN_OBJECT = re.compile(r"""\s*\{\s*['"]?\w+['"]?\s*:""")
"""`{'city': 'Paris'}` is a failed try at the whole value, and not the text of a field."""


class Schema:
    def __init__(self, definition: Node, conventions: Conventions = Conventions()) -> None:  # noqa: B008
        """Raises `ValueError` for a schema that cannot be used."""
        self.definition = definition
        self._validator = validator(definition)
        self._conventions = conventions

    @property
    def is_only_text(self) -> bool:
        """Whether all that it holds is plain strings, as a poem with its title would be."""
        leaves = list(self._leaves(self.definition, DEEPEST // 8))
        return all(not NARROWING & leaf.keys() and _types([leaf]) <= {"string", "null", "object"} for leaf in leaves)

    @property
    def response_format(self) -> Node:
        return {"type": "json_schema", "json_schema": {"name": "answer", "schema": self.definition}}

    def read(self, text: str, stated: str | None = None) -> str | None:
        """As JSON: the bare answer that was `stated`, or the last value in the text, if it can be made to fit."""
        values = [*values_in(stated or ""), *self._from_bare(stated), *values_in(text), *self._from_bare(text, True)]
        fitted = (self.fitted(value) for value in values if self._is_meant(value))
        return next((as_json(value) for value in fitted if not self.fault(value)), None)

    def fitted(self, value: Any) -> Any:
        """With the slips mended that leave its meaning plain, such as "391" for 391. What fits has no slips."""
        mended = self._fitted(value, self.definition, DEEPEST)
        return mended if mended == value or self.fault(value) else value

    def with_defaults(self, value: Node) -> Node:
        parts = _properties(self._branches(self.definition))
        return {name: part["default"] for name, part in parts.items() if "default" in part} | value

    def fault(self, value: Any) -> str | None:
        try:
            # Python's reader lets through what no result can hold: NaN, half an emoji, any depth.
            from_json(json.dumps(value), allow_inf_nan=False)
            error = next(iter(self._validator.iter_errors(value)), None)
        except ValueError as unfit:
            return str(unfit)
        if error is None:
            return None
        return ": ".join(filter(None, ["/".join(map(str, error.instance_path)), error.message[:300]]))

    def _from_bare(self, answer: str | None, must_be_json: bool = False) -> list[Any]:
        """The answer as the whole value, and as the one field that is not commentary."""
        if answer is None:
            return []
        try:
            value = json.loads(answer)
        except (ValueError, RecursionError):
            if must_be_json or LIKE_AN_OBJECT.match(answer):
                return []
            value = answer

        def meant_for(node: Node) -> Any:
            """As text, 3.10 is not 3.1."""
            is_text = _types(self._branches(node)) - {"null"} == {"string"}
            return answer.strip() if is_text and isinstance(value, int | float) else value

        parts = _properties(self._branches(self.definition))
        fields = [{name: meant_for(part)} for name, part in parts.items() if not COMMENTARY.search(name)]
        return [meant_for(self.definition), *(fields if len(fields) == 1 else ())]

    def _is_meant(self, value: Any) -> bool:
        """Where no field is required, any object fits, even a copy of the schema. With no type, so does any text."""
        branches = self._branches(self.definition)
        if not (names := _properties(branches)):
            return True
        return bool(not value or names.keys() & value.keys()) if isinstance(value, dict) else bool(_types(branches))

    def _fitted(self, value: Any, node: Any, depth: int) -> Any:
        if not depth:
            return value
        branches = self._branches(node)
        if isinstance(value, dict):
            known, is_closed = _properties(branches), any(b.get("additionalProperties") is False for b in branches)
            kept = {name: each for name, each in value.items() if name in known or not is_closed}
            return {name: self._fitted(each, known.get(name), depth - 1) for name, each in kept.items()}
        if isinstance(value, list):
            item = next((branch["items"] for branch in branches if "items" in branch), None)
            return [self._fitted(each, item, depth - 1) for each in value]
        options = [option for branch in branches for option in branch.get("enum", ())]
        alike = [option for option in options if as_text(option).casefold() == as_text(value).casefold()]
        return alike[0] if len(alike) == 1 else self._converted(value, _types(branches))

    def _converted(self, value: Any, types: set[str]) -> Any:
        if isinstance(value, str) and types and "string" not in types:
            meaning = meaning_of(value, self._conventions)
            if "boolean" in types and meaning.text in ("yes", "no"):
                return meaning.text == "yes"
            # Whether 20% is 20 or 0.2, or 3 million is 3, is for the model to say.
            if (
                (quantity := meaning.quantity)
                and quantity.unit != "%"
                and quantity.scale == 1
                and abs(quantity.value) < 1e300
            ):
                value = int(quantity.value) if quantity.value.denominator == 1 else float(quantity.value)
        elif type(value) in (int, float) and "string" in types and not types & {"number", "integer"}:
            return str(value)
        return int(value) if isinstance(value, float) and value.is_integer() and "integer" in types else value

    def _branches(self, node: Any, followed: tuple[str, ...] = ()) -> list[Node]:
        """The node, and all that it refers to or chooses among."""
        if not isinstance(node, dict):
            return []
        found = [node, *(b for key in CHOICES for each in node.get(key, ()) for b in self._branches(each, followed))]
        if (reference := node.get("$ref")) and reference not in followed:
            found += self._branches(referred(reference, self.definition), (*followed, reference))
        return found

    def _leaves(self, node: Any, depth: int) -> Iterator[Node]:
        for branch in self._branches(node) if depth else ():
            others = [branch.get("items"), branch.get("additionalProperties"), *branch.get("prefixItems", ())]
            if children := [each for each in (*branch.get("properties", {}).values(), *others) if each]:
                yield from (leaf for child in children for leaf in self._leaves(child, depth - 1))
            else:
                yield branch


def _properties(branches: list[Node]) -> dict[str, Node]:
    parts = (each for branch in branches for each in branch.get("properties", {}).items())
    return {name: part if isinstance(part, dict) else {} for name, part in parts}


def _types(branches: list[Node]) -> set[str]:
    stated = (branch.get("type", []) for branch in branches)
    return {name for each in stated for name in ([each] if isinstance(each, str) else each)}
