"""Reads a record, and scores each field by its own tokens and by its place in the text."""

from heapq import nlargest
from typing import Any

from hdflow.events import Call
from hdflow_worker.reasoning.reading.fields import as_text, values_in
from hdflow_worker.reasoning.reading.leaves import spans_in, steps_of
from hdflow_worker.reasoning.runtime.logprobs import Logprobs
from hdflow_worker.reasoning.runtime.stages import REREAD
from hdflow_worker.reasoning.scoring.reader import FIRST, Reader, joint_chance
from hdflow_worker.reasoning.steps.asides import check_odds
from hdflow_worker.reasoning.steps.choosing import chances_of, smoothed
from hdflow_worker.reasoning.steps.grounding import ground
from hdflow_worker.reasoning.voting.sheet import Field, Option, Sheet

MOST_CHECKED, MOST_REREAD, MOST_MEMBERS = 12, 3, 8
REREAD_MARGIN = 0.3
"""A field is read again if its confidence stays this far below what is wanted."""
SPARE_TOKENS = 24
"""What a second reading may take beyond the first one's length. One that runs on is of no use."""
SCALARS = {"string", "number", "integer", "null"}


class RecordReader(Reader):
    alternatives = 5

    async def read(self, trial: str = FIRST) -> Sheet | None:
        context, answer = self.context, self.context.answer
        call = await self.ask(trial, form=answer.constraint)
        if not (first := self.answer_in(call)):
            return None
        values = answer.parts(first)
        absent = {pointer for pointer, value in values.items() if ground(context, pointer, value).is_absent}
        # With nothing taken from the text, this is no extraction.
        if absent == values.keys() and not context.request.documents:
            return None
        sheet, spans = Sheet("record", first, [Field(each, self.weights) for each in values]), self._spans_in(call)
        if call.reasoning.strip() or not (logprobs := Logprobs.of_span(call)):
            await self.take_as_a_sample(sheet)
            return sheet
        by_field = dict(zip(spans, Logprobs.of_spans(call, spans.values()), strict=True))
        for field in sheet.fields:
            value, own = values[field.pointer], by_field.get(field.pointer) or logprobs
            members = self._members(field.pointer)
            field.is_closed = field.pointer in spans and len(members) > 1 and as_text(value) in members
            chances = chances_of(own, list(members), as_text(value)) if field.is_closed else {}
            listed = [(members[text], chances[text]) for text in nlargest(MOST_MEMBERS, chances, chances.__getitem__)]
            # A model is as sure of what it invents.
            chance = min(joint_chance(own), 0.5 if field.pointer in absent else 1)
            await self.take(field, "read", listed or [(value, chance)])
        return sheet

    async def look_again(self, sheet: Sheet, sure_from: float) -> None:
        values = self.context.answer.parts(sheet.first)
        for field in sheet.doubtful(sure_from)[:MOST_CHECKED]:
            await self._check(field, field.best, values)
        for field in sheet.doubtful(sure_from - REREAD_MARGIN)[:MOST_REREAD]:
            if not field.is_closed and (second := await self._reread(sheet, field)):
                await self._check(field, second, values)

    def option(self, field: Field, value: Any) -> Option:
        found = ground(self.context, field.pointer, value)
        return Option(value, {"absent": float(found.is_absent), "runs_on": float(found.runs_on)})

    def _spans_in(self, call: Call) -> dict[str, tuple[int, int]]:
        """Between null and a text, the model chooses where it opens the quote or does not."""
        spans = spans_in(call.reply)
        for pointer, (start, end) in spans.items():
            place = self.context.answer.place_of(pointer)
            if start and {"null", "string"} <= place.types and not place.is_closed:
                spans[pointer] = start - 1, end
        return spans

    def _members(self, pointer: str) -> dict[str, Any]:
        """All that the field may be, by spelling, if that is a list."""
        place = self.context.answer.place_of(pointer)
        if not place.is_closed:
            return {}
        members = [*place.members, *[True, False] * ("boolean" in place.types), *[None] * ("null" in place.types)]
        return {as_text(each): each for each in members}

    async def _check(self, field: Field, option: Option, values: dict[str, Any]) -> None:
        """It cannot check a sum in one token."""
        if "check" not in option.features and "trials" not in field.shared:
            option.features["check"] = await check_odds(self.context, field.pointer, option.value, values)

    async def _reread(self, sheet: Sheet, field: Field) -> Option | None:
        """Asks for the field alone. In a list there is no telling the model which item is meant."""
        answer, steps = self.context.answer, steps_of(field.pointer)
        name, types = " ".join(steps), answer.place_of(field.pointer).types
        if not (steps and types and types <= SCALARS) or any(map(str.isdigit, steps)) or "trials" in field.shared:
            return None
        most_tokens = len(f"{name}{as_text(field.best.value)}".encode()) // 2 + SPARE_TOKENS
        call = await self.ask(FIRST, REREAD, _form(name, types), most_tokens=most_tokens, name=name)
        written = next((each for each in values_in(call.reply) if isinstance(each, dict) and name in each), None)
        whole = written and answer.with_parts(sheet.first, {field.pointer: written[name]})
        if not whole or field.pointer not in (values := answer.parts(whole)):
            return None
        option = await self.option_for(field, values[field.pointer])
        field.note("reread", {option: _chance_of_the_field(call)})
        return option


def _form(name: str, types: set[str]) -> dict[str, Any]:
    properties = {name: {"type": sorted(types) if len(types) > 1 else min(types)}}
    schema = {"type": "object", "properties": properties, "required": [name], "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "field", "schema": schema}}


def _chance_of_the_field(call: Call) -> float:
    logprobs = Logprobs.of_span(call, *next(iter(spans_in(call.reply).values()), (0, None)))
    return joint_chance(logprobs) if logprobs else smoothed(1, 1)
