"""Reads an answer in one scored call, and climbs only for the fields that stay in doubt."""

import asyncio
import logging
from dataclasses import replace
from typing import Any

from hdflow.errors import JobError
from hdflow_worker.reasoning.modes.auto.loop import settle
from hdflow_worker.reasoning.policy.scores import weights_for
from hdflow_worker.reasoning.runtime.budget import patience_s
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.scoring import READERS
from hdflow_worker.reasoning.scoring.reader import FIRST, Reader
from hdflow_worker.reasoning.steps.grounding import is_computed
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.sheet import Sheet
from hdflow_worker.reasoning.voting.trial import Trial

LOOK_AGAIN_BELOW = {"low": 0.3, "medium": 0.9, "high": 0.97}
TRIALS_BELOW = {"low": 0, "medium": 0, "high": 0.6}
"""Trials take a hundred times the tokens of a reading."""
LARGER = "larger"

log = logging.getLogger("hdflow.worker")


async def score(context: Context, ballot: Ballot) -> bool:
    """False, with the ballot still empty, if the request has to be worked out."""
    if not (kind := context.task.scored_as):
        return False
    journal, policy = context.journal, context.task.policy
    reader = READERS[kind](context, weights_for(policy, kind, (await context.profile()).name))
    if not (await reader.is_reading() and (sheet := await reader.read())):
        return False
    await ballot.cast(Trial(FIRST, FIRST, sheet.first, ""))
    ballot.sheet = sheet
    journal.take("fast", "scored")
    journal.climb(1)

    effort, wanted = context.request.effort or "medium", context.request.min_confidence
    # The fields' confidences multiply.
    each_needs = wanted and wanted ** (1 / len(sheet.fields))
    is_survey = context.options.survey is not None
    has_worked = await _work_out_numbers(reader, sheet)
    await reader.look_again(sheet, 2 if is_survey else max(LOOK_AGAIN_BELOW[effort], each_needs or 0))
    if is_survey:
        return True
    if sheet.confidence < (wanted or policy.pass_up_below):
        await _ask_larger(reader, sheet)
    if not has_worked and (sheet.confidence < wanted if wanted else sheet.doubtful(TRIALS_BELOW[effort])):
        in_words = tuple(method for method in context.task.methods if method.kind in ("words", "thinking"))
        await _make_trials(
            replace(context, task=replace(context.task, methods=in_words)), reader, sheet, "low_confidence"
        )
    return True


async def _work_out_numbers(reader: Reader, sheet: Sheet) -> bool:
    """A number that the text lacks is either invented or worked out, and only a program can show the latter."""
    bests = [field.best for field in sheet.fields]
    is_needed = any(best.features.get("absent") and type(best.value) in (int, float) for best in bests)
    if is_needed:
        await _make_trials(reader.context, reader, sheet, "needs_a_program")
    return is_needed


async def _make_trials(context: Context, reader: Reader, sheet: Sheet, reason: str) -> None:
    """Each field learns how much of the trials' belief its values have."""
    answer, journal = context.answer, context.journal
    journal.take("slow", reason)
    journal.climb(2)
    try:
        await settle(context, trials := Ballot(answer, journal.record))
    finally:
        chances = trials.chances()
        stated = [(group, answer.parts(group.name)) for group in trials.ranking()]
        for field in sheet.fields:
            votes = [(group, parts[field.pointer]) for group, parts in stated if field.pointer in parts]
            await reader.take(field, "trials", [(value, chances.get(group.name, 0)) for group, value in votes])
            for group, value in votes:
                if is_computed(value, group.trials):
                    (await reader.option_for(field, value)).features |= {"read": 0, "absent": 0, "computed": 1}


async def _ask_larger(reader: Reader, sheet: Sheet) -> None:
    """A job never depends on the larger model, so its failure is only a warning."""
    context = reader.context
    if not (larger := context.resources.larger):
        return
    own = type(reader)(replace(context, resources=replace(context.resources, model=larger)), reader.weights)
    try:
        async with asyncio.timeout(patience_s(context.job)):
            second = await own.read(LARGER)
    except (JobError, TimeoutError) as failure:
        log.warning("The larger model failed", extra={"reason": str(failure) or "It did not answer in time."})
        context.journal.warn(
            "larger_model_unavailable", "The larger model did not answer, so the job went on without it."
        )
        return
    context.journal.take("slow", "low_confidence")
    context.journal.climb(3)
    opinions: dict[str, list[tuple[Any, float]]] = (
        {each.pointer: each.as_read() for each in second.fields} if second else {}
    )
    for field in sheet.fields:
        await reader.take(field, LARGER, opinions.get(field.pointer, []))
