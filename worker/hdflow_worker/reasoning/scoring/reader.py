"""What the readers of labels, records and passages have in common."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hdflow.errors import JobError
from hdflow.events import Call
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.logprobs import Logprobs
from hdflow_worker.reasoning.runtime.stages import READ, Stage
from hdflow_worker.reasoning.steps.asides import needs_working
from hdflow_worker.reasoning.steps.choosing import ALTERNATIVES, SAMPLES, SCORED, smoothed
from hdflow_worker.reasoning.voting.sheet import Field, Option, Sheet

FIRST = "reading"


class Reader(ABC):
    alternatives = ALTERNATIVES
    """For each token. They are kept in the trace."""

    def __init__(self, context: Context, weights: Mapping[str, float]) -> None:
        self.context, self.weights = context, weights
        self._needs_samples = False

    async def is_reading(self) -> bool:
        """False if the request has to be worked out or written."""
        return not await needs_working(self.context)

    @abstractmethod
    async def read(self, trial: str = FIRST) -> Sheet | None:
        """None if the reply is no answer, or shows that the request has to be worked out."""

    @abstractmethod
    async def look_again(self, sheet: Sheet, sure_from: float) -> None:
        """Spends a few tokens on the fields whose confidence is lower."""

    def answer_in(self, call: Call) -> str | None:
        return self.context.answer.read_restated(call)

    def option(self, field: Field, value: Any) -> Option:
        """A new option, with what the caller's text says of it."""
        return Option(value)

    async def option_for(self, field: Field, value: Any) -> Option:
        """Values that are one share an option."""
        # Comparing is slow, and there may be a thousand labels.
        if alike := [each for each in field.options if each.value == value and type(each.value) is type(value)]:
            return alike[0]
        for option in field.options:
            if await self.context.answer.agree_at(field.pointer, option.value, value):
                return option
        field.options.append(self.option(field, value))
        return field.options[-1]

    async def take(self, field: Field, method: str, chances: Iterable[tuple[Any, float]]) -> None:
        """Notes a method's opinion of a field."""
        taken: dict[Option, float] = {}
        for value, chance in chances:
            option = await self.option_for(field, value)
            taken[option] = taken.get(option, 0) + chance
        field.note(method, taken)

    async def ask(
        self, trial: str, stage: Stage = READ, form: dict[str, Any] | None = None, sampled: bool = False, **told: Any
    ) -> Call:
        """A greedy call with its probabilities, or else a sample. The engine holds it to the form, if it can."""
        context = self.context
        thinks = context.steering.thought(stage, await context.profile()).expected
        fields = {} if sampled or thinks else SCORED | {"top_logprobs": self.alternatives}
        try:
            held = {"response_format": form} if form else {}
            return await context.ask(stage, trial, sampled=sampled, fields=fields | held, **told)
        except JobError as refusal:
            if not form or refusal.error.code != "engine_rejected":
                raise
            return await context.ask(stage, trial, sampled=sampled, fields=fields, **told)

    async def take_as_a_sample(self, sheet: Sheet) -> None:
        """For a reading that came without probabilities."""
        self._needs_samples = True
        await self._count(sheet, [sheet.first])

    async def sample(self, sheet: Sheet, trial: str = FIRST) -> None:
        """Where the engine gave no probabilities, more samples of the reading show which fields waver."""
        context, answers = self.context, list[str | None]([sheet.first])
        while self._needs_samples and len(answers) < SAMPLES:
            if context.budget.left <= 2 * context.journal.tokens_of[trial]:
                break
            call = await self.ask(f"{trial}-{len(answers) + 1}", form=context.answer.constraint, sampled=True)
            answers.append(self.answer_in(call))
            await self._count(sheet, answers)

    async def _count(self, sheet: Sheet, answers: Sequence[str | None]) -> None:
        form, pointers = self.context.answer, {field.pointer for field in sheet.fields}
        samples = [form.parts(answer) for answer in answers if answer]
        for sample in samples:
            # As with probabilities, the last field answers for the choice to write no more.
            if any(not form.says_nothing(sample[pointer]) for pointer in sample.keys() - pointers):
                sample.pop(sheet.fields[-1].pointer, None)
        for field in sheet.fields:
            values = [sample[field.pointer] for sample in samples if field.pointer in sample]
            counts = Counter([await self.option_for(field, value) for value in values])
            field.note("samples", {option: smoothed(n / len(answers), len(answers)) for option, n in counts.items()})


def joint_chance(logprobs: Logprobs) -> float:
    """Tokens that differ only in the white space at their ends count as one."""
    steps = (
        sum(math.exp(logprob) for token, logprob in step.alternatives.items() if token.strip() == step.token.strip())
        for step in logprobs.tokens
    )
    return math.prod(min(step, 1) for step in steps)
