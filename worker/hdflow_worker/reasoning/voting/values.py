"""When two JSON values are the same answer, and two turns the same calls."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from hdflow_worker.reasoning.reading.fields import as_text, is_free, voted_fields
from hdflow_worker.reasoning.reading.schema import Schema
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.text import TextAnswers


class JsonAnswers(TextAnswers):
    """Answers are JSON. Each field is compared as a bare answer would be, and free text is passed over."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.bare = TextAnswers(context)

    def is_guessable(self, answer: str) -> bool:
        [first, *others] = voted_fields(json.loads(answer)).values()
        return not others and self.bare.is_guessable(as_text(first))

    def wording(self, spellings: Sequence[str]) -> str:
        return Counter(spellings).most_common(1)[0][0]

    async def same(self, one: Any, other: Any) -> bool:
        if one == other and type(one) is type(other):
            return True
        if isinstance(one, list) and isinstance(other, list):
            return len(one) == len(other) and all([await self._same_item(*pair) for pair in zip(one, other)])  # noqa: B905
        if isinstance(one, dict) and isinstance(other, dict):
            ours, theirs = voted_fields(one), voted_fields(other)
            if () in ours or ours.keys() != theirs.keys():
                return False
            return all([await self.same(value, theirs[path]) for path, value in ours.items()])
        if any(each is None or isinstance(each, list | dict) for each in (one, other)):
            return False
        return await self.bare.agree(as_text(one), as_text(other))

    async def _same_item(self, one: Any, other: Any) -> bool:
        return (is_free(one) and is_free(other)) or await self.same(one, other)

    async def _compare(self, first: str, second: str) -> bool:
        return await self.same(json.loads(first), json.loads(second))


class CallAnswers(JsonAnswers):
    """An answer is a list of calls, each with a `name` and `arguments`. Their order does not matter."""

    def __init__(self, context: Context, schemas: Mapping[str, Schema | None]) -> None:
        super().__init__(context)
        self._schemas = schemas

    @property
    def options(self) -> dict[str, str]:
        return {}

    def is_guessable(self, answer: str) -> bool:
        return False

    async def _compare(self, first: str, second: str) -> bool:
        ours, theirs = (list(map(self._in_full, json.loads(each))) for each in (first, second))
        if len(ours) != len(theirs):
            return False
        for call in ours:
            twins = [other for other in theirs if other["name"] == call["name"] and await self.same(call, other)]
            if not twins:
                return False
            theirs.remove(twins[0])
        return True

    def _in_full(self, call: dict[str, Any]) -> dict[str, Any]:
        """An argument that is left out means its default."""
        schema = self._schemas.get(call["name"])
        return call | {"arguments": schema.with_defaults(call["arguments"])} if schema else call
