"""People's answers: whether one is of a preset's form, and whether it is the answer that was served."""

import json
from collections.abc import Mapping, Sized
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import jsonschema_rs
from pydantic_core import from_json

from hdflow import schemas
from hdflow.grading import fields, forms
from hdflow.material import Labels


@dataclass(frozen=True)
class Form:
    labels: list[str]
    schema: dict[str, Any]
    validator: jsonschema_rs.Validator | None
    has_documents: bool

    @classmethod
    def of(cls, request: Mapping[str, Any]) -> Self:
        """From a preset's fields."""
        schema = request.get("answer_schema")
        validator = None if schema is None else schemas.validator(schema)
        return cls(choices(request.get("labels"), schema), schema or {}, validator, bool(request.get("documents")))

    def fitted(self, answer: Any, documents: Sized | None) -> Any:
        """The answer as the preset would give it. Raises `ValueError`, with words that can follow its name."""
        if answer is None:
            if documents or self.has_documents:
                return None
            raise ValueError("is null, which only a problem with documents can have")
        if self.validator and not self.labels:
            if isinstance(answer, str) and not self.validator.is_valid(answer):
                with suppress(ValueError):
                    answer = from_json(answer, allow_inf_nan=False)
            if fault := next(self.validator.iter_errors(answer), None):
                place = "".join(f"/{part}" for part in fault.instance_path)
                raise ValueError(f"does not fit the schema{place and f' at {place[:100]}'}: {fault.message[:200]}")
            return answer
        if not (text := as_text(answer)).strip():
            raise ValueError("is blank")
        if not self.labels or text in self.labels:
            return text
        if len(alike := [label for label in self.labels if label.casefold().split() == text.casefold().split()]) == 1:
            return alike[0]
        raise ValueError(f"{text[:60]!r} is not one of the labels")

    def agree(self, truth: Any, said: Any, problem: str = "") -> bool:
        """By the comparisons that certify, but for those of dates and formulas, which only the lab can make."""
        if (is_equal := is_same(truth, said)) or self.labels or truth is None or said is None:
            return is_equal
        if forms.is_too_long(gold := as_text(truth), answer := as_text(said)):
            return False
        with suppress(ValueError):  # A number with more digits than Python reads.
            if not isinstance(truth, dict | list):
                return bool(forms.verdict(gold, answer, problem))
            return isinstance(said, type(truth)) and all(fields.by_field(gold, answer, self.schema).values())
        return False


def choices(labels: Labels | None, schema: dict[str, Any] | None) -> list[str]:
    """The labels, also where they are a schema's one enum of strings."""
    members = list(labels or (schema or {}).get("enum") or ())
    return members if len(members) > 1 and all(isinstance(each, str) for each in members) else []


def as_text(answer: Any) -> str:
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def is_same(one: Any, other: Any) -> bool:
    """Forgives only white space and the order of keys, so that a doubt counts as a mistake."""
    if isinstance(one, str) and isinstance(other, str):
        return one.split() == other.split()
    if isinstance(one, dict) and isinstance(other, dict):
        return all(is_same(one.get(name), other.get(name)) for name in one | other)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)
