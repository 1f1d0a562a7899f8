"""Reads a label: a distribution over all of them, and in doubt a one-token check of each of the likeliest."""

import math

from hdflow_worker.reasoning.reading.likeness import likeness
from hdflow_worker.reasoning.runtime.stages import LABEL
from hdflow_worker.reasoning.scoring.reader import FIRST, Reader
from hdflow_worker.reasoning.steps.asides import check_odds
from hdflow_worker.reasoning.steps.choosing import choose
from hdflow_worker.reasoning.voting.sheet import Field, Option, Sheet

FEW = 10
"""Among no more labels than this, the request may be a problem with options."""
FINALISTS = 4
LEAST_FINALIST = 0.02


class LabelReader(Reader):
    async def is_reading(self) -> bool:
        is_sorting = len(self.context.answer.labels) > FEW or bool(self.context.resources.hints.shortlist)
        return is_sorting or await super().is_reading()

    async def read(self, trial: str = FIRST) -> Sheet | None:
        context, labels = self.context, self.context.answer.labels
        if not (chances := await choose(context, LABEL, trial, list(labels))):
            return None
        first = context.answer.labelled(max(chances, key=chances.__getitem__))
        [pointer] = context.answer.parts(first)
        options = [Option(label) for label in labels]
        field = Field(pointer, self.weights, options, {"rivals": round(math.log(len(labels) - 1), 3)}, is_closed=True)
        field.note("samples" if chances.samples else "read", {each: chances.smoothed(each.value) for each in options})
        if len(labels) > FEW:
            # In a long list a small model overlooks labels that share the text's own words.
            alike = likeness(context.request.problem, {label: f"{label} {text}" for label, text in labels.items()})
            for option in options:
                option.features["likeness"] = round(alike[option.value], 3)
        elif not chances.samples:
            for option in options:
                option.features["read_among_few"] = option.features["read"]
        return Sheet("label", first, [field])

    async def look_again(self, sheet: Sheet, sure_from: float) -> None:
        """A model is more or less ready to say yes to any label, so each check counts against the mean of them."""
        for field in sheet.to_check(sure_from):
            ranking = field.ranking()[:FINALISTS]
            finalists = [option for at, (option, chance) in enumerate(ranking) if at < 2 or chance >= LEAST_FINALIST]
            odds = [await check_odds(self.context, "", option.value) for option in finalists]
            for option, each in zip(finalists, odds, strict=True):
                option.features |= {"check": each, "check_lead": round(each - sum(odds) / len(odds), 3)}
