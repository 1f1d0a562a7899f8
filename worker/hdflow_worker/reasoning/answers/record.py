"""An answer that is JSON, and fits a schema."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from hdflow.events import Call
from hdflow.result import Solution
from hdflow.schemas import for_engines
from hdflow_worker.reasoning.answers.base import AnswerType, marked_answer
from hdflow_worker.reasoning.answers.comparing import ASKS_FOR_ORDER, comparable, same
from hdflow_worker.reasoning.answers.text import Text
from hdflow_worker.reasoning.reading.fields import DECODER, as_json, as_text, values_in
from hdflow_worker.reasoning.reading.leaves import leaves, pointer_to, steps_of, with_leaves
from hdflow_worker.reasoning.reading.places import Place
from hdflow_worker.reasoning.reading.schema import THOUSANDS_OR_DECIMALS, Schema, spelling
from hdflow_worker.reasoning.reading.values.notation import NOT_SAID

WORKING = re.compile("reasoning|rationale|explanation|thoughts?|thinking|chainofthought|workings?|scratchpad")
"""The names of fields that hold the model's own working. A `reason` or a `summary` may be what was asked for."""
ANSWER = re.compile("(?:final)?answer")
NARROWING = ("enum", "const", "format", "pattern")
PRINTS_JSON = """\
def print(*values, _print=print, _json=json, **options):
    def plain(value):
        if hasattr(value, "tolist") or hasattr(value, "__float__"):
            return value.tolist() if hasattr(value, "tolist") else float(value)
        if hasattr(value, "isoformat"):
            return value.isoformat()
        return list(value) if isinstance(value, (set, frozenset)) else str(value)
    _print(*(each if isinstance(each, str) else _json.dumps(each, default=plain) for each in values), **options)
"""


class Record(AnswerType):
    preamble = PRINTS_JSON

    def __init__(
        self, schema: Schema, bare: Text, *, is_ours_to_ask: bool = True, function: dict[str, Any] | None = None
    ) -> None:
        self.schema, self.bare = schema, bare
        self.function = function
        """The function whose call the value becomes."""
        self.is_ours_to_ask, self.has_check = is_ours_to_ask, bare.has_check
        self.is_problem = bare.is_problem or not _is_only_text(schema.root)
        self.constraint = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": for_engines(schema.definition)},
        }
        purpose = " ".join(filter(None, [function["name"], function.get("description")])) if function else ""
        shown = json.dumps(schema.definition, ensure_ascii=False, separators=(",", ":"))
        self.note = f"Give the answer as JSON{f' (for {purpose})' if purpose else ''} that fits this schema: {shown}"
        self._label_field, self.labels = _labels_of(schema.root)
        self.kind = "label" if self.labels else "record"
        self._has_sets = not ASKS_FOR_ORDER.search(f"{bare.problem.text} {shown}")

    @property
    def options(self) -> dict[str, str]:
        return self.bare.options

    @property
    def scored_note(self) -> str:
        root, name = self.schema.root, self._label_field
        said = [*root.stated("description"), *([name, *root.field(name).stated("description")] if name else ())]
        return "\n".join([*map(str, said), super().scored_note]) if self.labels else self.note

    def read(self, call: Call) -> str | None:
        return self.value_in(call.reply if call.is_whole else "", marked_answer(call))

    def read_restated(self, call: Call) -> str | None:
        return self.value_in(call.reply) if call.is_whole else None

    def read_talk(self, call: Call) -> str | None:
        return self.value_in(call.tool_calls[0]["function"]["arguments"] if call.tool_calls else call.reply)

    def read_output(self, code: str, output: str) -> str | None:
        return self.value_in(output, self.bare.read_output(code, output))

    def value_in(self, text: str, stated: str | None = None) -> str | None:
        """As JSON: the answer that was `stated`, or else the last value in the text, if it can be made to fit."""
        values = [value for value in values_in(stated or "") if isinstance(value, dict)]
        values = values or [*self._from_bare(stated or ""), *values_in(text), *_as_a_whole(text)]
        faults = []
        for value in filter(self._is_meant, values):
            try:
                return as_json(self.schema.fitted(value))
            except ValueError as fault:
                faults.append((not isinstance(value, dict | list), str(fault)))
        if faults:
            self.misfit = min(faults, key=lambda fault: fault[0])[1]
        return None

    async def agree(self, first: str, second: str) -> bool:
        ours, theirs = self._compared(first), self._compared(second)
        if not (isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys()):
            return same(ours, theirs)
        for name in (name for name in ours if not same(ours[name], theirs[name])):
            spelt = [json.loads(each)[name] for each in (first, second)]
            if not (all(self._is_bare_answer(name, each) for each in spelt) and await self.bare.agree(*spelt)):
                return False
        return True

    def parts(self, answer: str) -> dict[str, Any]:
        """Less the model's own working."""
        value = json.loads(answer)
        for name in working_in(value, self.schema.root):
            del value[name]
        return dict(leaves(value))

    def with_parts(self, answer: str, parts: Mapping[str, Any]) -> str | None:
        try:
            return as_json(self.schema.fitted(with_leaves(json.loads(answer), parts), reads_nothing=False))
        except (ValueError, LookupError, TypeError):
            return None

    def place_of(self, pointer: str) -> Place:
        return reduce(Place.field, steps_of(pointer), self.schema.root)

    async def agree_at(self, pointer: str, first: Any, second: Any) -> bool:
        return self.is_same_at(pointer, first, second)

    def is_same_at(self, pointer: str, first: Any, second: Any) -> bool:
        place, has_prose = self.place_of(pointer), not self.function
        return same(*(comparable(each, place, has_sets=False, has_prose=has_prose) for each in (first, second)))

    def says_nothing(self, value: Any) -> bool:
        is_a_no = isinstance(value, str) and not self.labels and bool(NOT_SAID.fullmatch(value))
        return is_a_no or value in (None, "", [], {})

    def labelled(self, label: str) -> str:
        return as_json({self._label_field: label} if self._label_field else label)

    def proposed(self, text: str) -> str | None:
        for value in (*_as_a_whole(text), text):
            try:
                return as_json(self.schema.fitted(value, reads_nothing=False))
            except ValueError as fault:
                self.misfit = self.misfit or str(fault)
        return None

    def shown(self, answer: str | None) -> str:
        whole = answer and self.labels and self.proposed(answer)
        return as_text(*self.parts(whole).values()) if whole else answer or "null"

    def overlap(self, first: str, second: str) -> int:
        ours, theirs = self._compared(first), self._compared(second)
        if not (isinstance(ours, dict) and isinstance(theirs, dict)):
            return 0
        return sum(same(ours.get(name), theirs.get(name)) for name in ours.keys() | self.schema.root.fields)

    def is_guessable(self, answer: str) -> bool:
        value = sole_field(json.loads(answer), self.schema.root)
        return not isinstance(value, dict) and self.bare.is_guessable(as_text(value))

    def wording(self, spellings: Sequence[str]) -> str:
        """The one that says least, since the others said that too. A person's figure is shorter than a program's."""
        return min(spellings, key=lambda each: len(as_json(self._compared(each))))

    def delivered(self, solution: Solution) -> Solution:
        solution.value = json.loads(solution.answer or "null")
        solution.uncompared = [] if self.has_check else pointers(working_in(solution.value, self.schema.root))
        if solution.candidates and not self.is_ours_to_ask:
            # In a chat, `answer` is the bare answer whatever the reply's format.
            for candidate in solution.candidates:
                value = json.loads(candidate.answer)
                bare = sole_field(value, self.schema.root)
                candidate.answer = as_text(value if isinstance(bare, dict) else bare)
            solution.answer = solution.candidates[0].answer
        return solution

    def _compared(self, answer: str) -> Any:
        value, root = json.loads(answer), self.schema.root
        for name in working_in(value, root):
            del value[name]
        return comparable(value, root, has_sets=self._has_sets, has_prose=not self.function)

    def _is_bare_answer(self, name: str, value: Any) -> bool:
        """A string that is named `answer` is whatever the problem asks for, such as a sum of money."""
        is_narrowed = self.schema.root.field(name).stated(*NARROWING)
        return isinstance(value, str) and bool(ANSWER.fullmatch(spelling(name))) and not is_narrowed

    def _from_bare(self, answer: str) -> list[Any]:
        """The answer as the whole value, and as the one field that is not working."""
        if not answer or re.match(r"""\s*\{\s*['"]?\w+['"]?\s*:""", answer):  # A failed try at the whole value.
            return []
        [value] = (not THOUSANDS_OR_DECIMALS.fullmatch(answer) and _as_a_whole(answer)) or [answer]
        fields = {
            name: place for name, place in self.schema.root.fields.items() if not WORKING.fullmatch(spelling(name))
        }
        # Where the field may be null, a sentence may say that there is no value.
        is_in_doubt = isinstance(value, str) and " " in value and any("null" in each.types for each in fields.values())
        return [value, *({name: value} for name in fields if len(fields) == 1 and not is_in_doubt)]

    def _is_meant(self, value: Any) -> bool:
        """Where no field is required, any object fits, even a copy of the schema. With no type, so does any text."""
        names = set(map(spelling, self.schema.root.fields))
        if isinstance(value, dict):
            return bool(not (names and value) or names & set(map(spelling, value)))
        return bool(not names or self.schema.root.types)


def working_in(value: Any, root: Place) -> list[str]:
    """The fields of a record that only tell how the model came to its others."""
    names = {name: spelling(name) for name in value} if isinstance(value, dict) else {}
    has_answer = any(map(ANSWER.fullmatch, names.values()))
    working = [
        name
        for name, spelt in names.items()
        if (WORKING.fullmatch(spelt) or (has_answer and spelt == "steps"))
        and isinstance(value[name], str | list)
        and not (root.field(name).members or root.field(name).inner.members)
    ]
    return working if len(working) < len(names) else []


def sole_field(value: Any, place: Place) -> Any:
    """What a record holds, if that is one thing beside its working."""
    names = value.keys() - working_in(value, place) if isinstance(value, dict) else ()
    return next((sole_field(value[name], place.field(name)) for name in names if len(names) == 1), value)


def pointers(names: list[str]) -> list[str]:
    return list(map(pointer_to, names))


def _labels_of(root: Place) -> tuple[str | None, dict[str, str]]:
    """Where the schema, or the one field that it requires, is a list of texts: that field's name, and the texts."""
    is_wrapped = len(root.fields) == 1 and root.types <= {"object"} and root.stated("required") == [list(root.fields)]
    name, place = next(iter(root.fields.items())) if is_wrapped else (None, root)
    are_texts = all(isinstance(each, str) and each.strip() for each in place.members) and place.types <= {"string"}
    is_a_list = are_texts and place.is_closed and len({*place.members}) > 1
    return (name, place.described) if is_a_list else (None, {})


def _as_a_whole(text: str) -> list[Any]:
    try:
        return [DECODER.decode(text)]
    except (ValueError, RecursionError):
        return []


def _is_only_text(place: Place, depth: int = 4) -> bool:
    """Whether all that it holds is plain strings, as a poem with its title would be."""
    is_plain = place.types <= {"string", "null", "object", "array"} and not place.stated(*NARROWING)
    return is_plain and (not depth or _is_only_text(place.below(), depth - 1))
