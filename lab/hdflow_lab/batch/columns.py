"""The columns that a batch adds to a file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from hdflow import Result
from hdflow_lab.problems import NOT_FOUND

MOST_FIELDS = 500
"""A schema that allows any names could give each row new ones. The rest are only in `answer`."""

Column = tuple[str, list[Any]]
"""A heading, and a value for each row."""
Place = tuple[str, ...]
"""The names that lead to a field."""


class Answered(NamedTuple):
    result: Result
    answer: str | None = None

    @property
    def end(self) -> str:
        if self.result.status != "succeeded":
            return "failed"
        return "not in the documents" if self.answer == NOT_FOUND else "answered" if self.answer else "unanswered"


class Quotes(list[dict[str, Any]]):
    """Evidence: objects in JSON, and a line for each in a table's cell."""

    def __str__(self) -> str:
        named = ((each["document"], each["quote"]) for each in self)
        return "\n".join(f"{name}: {quote}" if isinstance(name, str) else quote for name, quote in named)


def usual_columns(rows: Sequence[Answered]) -> list[Column]:
    results = [row.result for row in rows]
    return [
        ("answer", [None if row.answer == NOT_FOUND else row.answer for row in rows]),
        ("verified_by", [result.verified_by for result in results]),
        ("confidence", [_rounded(result.confidence) for result in results]),
        ("prompt_tokens", [result.usage.prompt_tokens for result in results]),
        ("completion_tokens", [result.usage.completion_tokens for result in results]),
        ("warnings", [" ".join(each.message for each in result.warnings) or None for result in results]),
        ("error", list(map(_error, results))),
    ]


def all_columns(rows: Sequence[Answered]) -> list[Column]:
    """The usual ones, and then those that some row has a value for."""
    results = [row.result for row in rows]
    optional: list[Column] = [
        ("decision", [result.decision for result in results]),
        ("found", [result.found for result in results]),
        ("evidence", [Quotes(each.model_dump() for each in result.evidence) or None for result in results]),
    ]
    filled = [(heading, values) for heading, values in optional if any(value is not None for value in values)]
    return [*usual_columns(rows), *filled, *_field_columns(results)]


def _field_columns(results: Sequence[Result]) -> Iterator[Column]:
    """An object inside a record has a column for each of its own fields, such as `seller.city`. A list has one."""
    places = dict.fromkeys(place for result in results for place in _places(result.value, ()))
    parents = {(), *(place[:length] for place in places for length in range(len(place)))}
    for place in islice((place for place in places if place not in parents), MOST_FIELDS):
        heading = ".".join(place)
        yield heading, [_value_at(result.value, place) for result in results]
        yield f"{heading}_confidence", [_confidence_at(result, place) for result in results]


def _places(value: Any, place: Place) -> Iterator[Place]:
    if isinstance(value, Mapping) and value:
        for name, inner in value.items():
            yield from _places(inner, (*place, name))
    else:
        yield place


def _value_at(value: Any, place: Place) -> Any:
    for name in place:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def _confidence_at(result: Result, place: Place) -> float | None:
    """For a list, that of its least sure part. For a field of a null object, that of the null."""
    own = "".join(f"/{name.replace('~', '~0').replace('/', '~1')}" for name in place) + "/"
    near = (
        each
        for pointer, each in result.fields.items()
        if f"{pointer}/".startswith(own) or own.startswith(f"{pointer}/")
    )
    return _rounded(min((each.confidence for each in near if each.confidence is not None), default=None))


def _rounded(confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence, 4)


def _error(result: Result) -> str | None:
    return None if result.status == "succeeded" else result.error.message if result.error else result.status
