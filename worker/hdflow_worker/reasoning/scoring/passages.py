"""Reads an answer from documents, and weighs it against "they do not say"."""

import math
from typing import Any

from hdflow.events import Call
from hdflow_worker.reasoning.answers.passage import NOT_STATED, stated
from hdflow_worker.reasoning.policy.scores import log_odds
from hdflow_worker.reasoning.reading.answer import extract
from hdflow_worker.reasoning.reading.locating import coverage
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.runtime.logprobs import Logprobs
from hdflow_worker.reasoning.scoring.reader import FIRST, Reader, joint_chance
from hdflow_worker.reasoning.steps.asides import check_odds, needs_working
from hdflow_worker.reasoning.steps.grounding import ground
from hdflow_worker.reasoning.voting.sheet import Field, Option, Sheet


class PassageReader(Reader):
    async def is_reading(self) -> bool:
        """Most questions on documents are, so the reading comes first."""
        return True

    async def read(self, trial: str = FIRST) -> Sheet | None:
        context, call = self.context, await self.ask(trial)
        if not (first := self.answer_in(call)) or (self._may_need_working(first) and await needs_working(context)):
            return None
        shown = "\n".join(excerpt.text for excerpt in context.prompt.texts)
        field = Field("", self.weights, shared={"covered": round(coverage(context.request.problem, shown), 3)})
        sheet, logprobs = Sheet("passage", first, [field]), Logprobs.of_span(call)
        option, refusal = await self.option_for(field, first), await self.option_for(field, NOT_STATED)
        if not logprobs or call.reasoning.strip():
            await self.take_as_a_sample(sheet)
        elif option is refusal:
            field.note("read", {refusal: math.exp(logprobs.tokens[0].logprob)})
        else:
            field.note("read", {option: joint_chance(logprobs)})
            refusal.features["read"] = log_odds(_chance_of_refusing(logprobs))
        return sheet

    async def look_again(self, sheet: Sheet, sure_from: float) -> None:
        for field in sheet.to_check(sure_from):
            refusal = await self.option_for(field, NOT_STATED)
            if best := next((option for option, _ in field.ranking() if option is not refusal), None):
                best.features["check"] = refusal.features["check"] = await check_odds(self.context, "", best.value)

    def answer_in(self, call: Call) -> str | None:
        return (stated(extract(call.reply) or call.reply) or None) if call.is_whole else None

    def option(self, field: Field, value: Any) -> Option:
        if value == NOT_STATED:
            return Option(value, is_none=True)
        return Option(value, {"absent": float(ground(self.context, "", value).is_absent)})

    def _may_need_working(self, first: str) -> bool:
        """A number is asked for, or was given and is not in the documents."""
        is_new_number = any(map(str.isdigit, first)) and ground(self.context, "", first).is_absent
        return is_new_number or Problem(self.context.request.problem).asked.wants_number


def _chance_of_refusing(logprobs: Logprobs) -> float:
    """That the reply would have begun with "Not"."""
    first = logprobs.tokens[0]
    others = {token: logprob for token, logprob in first.alternatives.items() if token != first.token}
    return sum(math.exp(logprob) for token, logprob in others.items() if token.strip() == b"Not")
