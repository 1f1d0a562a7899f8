"""A row's gold answer, which may be a label, JSON, a column for each field, or "the documents do not say"."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from hdflow.grading import numbers, text
from hdflow.grading.fields import described
from hdflow_lab.inputs import Inputs, structure_in
from hdflow_lab.rows.objects import dumped
from hdflow_lab.rows.row import name_of


class Column(NamedTuple):
    name: str
    kinds: list[str | None]
    """The JSON types that the schema allows it."""


def columns(inputs: Inputs) -> dict[str, Column]:
    """The schema's fields, by the heading under which a row that has no `answer` may give each."""
    schema = inputs.get("answer_schema") or {}
    found = {}
    for name, inner in described(schema, schema).get("properties", {}).items():
        kinds = described(inner, schema).get("type")
        found[name_of(name)] = Column(name, kinds if isinstance(kinds, list) else [kinds])
    return {heading: column for heading, column in found.items() if heading != "problem"}


def json_gold(fields: Mapping[str, Any], inputs: Inputs) -> str | None:
    """The row's answer as JSON, if it is an object, or a list that is more than a row of words. Raises `ValueError`."""
    given, schema = fields.get("answer"), inputs.get("answer_schema")
    if given is None:
        values = {name: typed(name, fields[at], kinds) for at, (name, kinds) in columns(inputs).items() if at in fields}
        return dumped(values) if values else None
    value = structure_in(given) if isinstance(given, str) else given
    has_objects = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    if isinstance(value, dict) or (isinstance(value, list) and (schema or has_objects)):
        return given.strip() if isinstance(given, str) else dumped(given)
    if schema and (kind := described(schema, schema).get("type")) in ("object", "array"):
        raise ValueError(f"the schema asks for a JSON {kind}, and the answer is {dumped(given)[:40]}")
    return None


def label_gold(answer: str, inputs: Inputs) -> str:
    """The label that the answer names, in whatever case. Raises `ValueError`."""
    labels: list[str] = list(inputs["labels"])
    alike = [label for label in labels if label.casefold().split() == answer.casefold().split()]
    if answer not in labels and len(alike) != 1:
        raise ValueError(f"the answer {answer[:60]!r} is not one of the labels")
    return answer if answer in labels else alike[0]


def is_unanswerable(fields: Mapping[str, Any]) -> bool:
    """Whether the row says that its documents do not hold the answer."""
    found = str(fields.get("found", "")).strip()
    return fields.keys().isdisjoint(["answer", "check", "tests"]) and (found == "0" or text.truth(found) is False)


def other_answers(fields: Mapping[str, Any]) -> tuple[str, ...]:
    given = fields.get("other_answers", [])
    listed = structure_in(given) if isinstance(given, str) else given
    others = listed if isinstance(listed, list) else [given]
    return tuple(each.strip() if isinstance(each, str) else dumped(each) for each in others)


def typed(name: str, cell: Any, kinds: list[str | None]) -> Any:
    """A cell's text as one of these JSON types. Raises `ValueError`."""
    if not isinstance(cell, str):
        return cell
    value: Any = cell.strip()
    if not kinds or "string" in kinds or None in kinds:
        return value
    if "boolean" in kinds:
        value = {"1": True, "0": False}.get(value, text.truth(value))
    elif {"number", "integer"} & {*kinds}:
        amount = numbers.number(value, decimal_comma=True)
        value = amount and (int(amount.value) if amount.value.denominator == 1 else float(amount.value))
    else:
        value = structure_in(value)
    if value is None:
        raise ValueError(f"`{name}` is {json.dumps(cell[:40], ensure_ascii=False)}, which is no {kinds[0]}")
    return value
