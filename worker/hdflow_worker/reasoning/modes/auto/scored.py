"""Reads an answer in one scored call, and climbs only for the fields that stay in doubt."""

from collections.abc import Collection
from dataclasses import replace

from hdflow_worker.reasoning.modes.auto.loop import settle
from hdflow_worker.reasoning.policy.scores import weights_for
from hdflow_worker.reasoning.policy.votes import LARGER
from hdflow_worker.reasoning.reading.leaves import steps_of
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.scoring import READERS
from hdflow_worker.reasoning.scoring.reader import FIRST, Reader
from hdflow_worker.reasoning.steps.grounding import is_computed, may_be_worked_out
from hdflow_worker.reasoning.steps.larger import try_on
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.sheet import Sheet
from hdflow_worker.reasoning.voting.trial import Trial

LOOK_AGAIN_BELOW = {"low": 0.3, "medium": 0.9, "high": 0.97}
TRIALS_BELOW = {"low": 0, "medium": 0, "high": 0.6}
"""Trials take a hundred times the tokens of a reading."""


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
    await reader.sample(sheet)

    effort, wanted = context.request.effort or "medium", context.request.min_confidence
    # The fields' confidences multiply.
    each_needs = wanted and wanted ** (1 / len(sheet.fields))
    is_survey = context.options.survey is not None
    if has_worked := _needs_a_program(context, sheet):
        await _make_trials(context, reader, ballot, sheet, "needs_a_program")
    if not ballot.sheet:
        return True
    await reader.look_again(sheet, 2 if is_survey else max(LOOK_AGAIN_BELOW[effort], each_needs or 0))
    if is_survey:
        return True
    if sheet.confidence < (wanted or policy.pass_up_below):
        await _ask_larger(reader, sheet)
    if not has_worked and (sheet.confidence < wanted if wanted else sheet.doubtful(TRIALS_BELOW[effort])):
        in_words = tuple(method for method in context.task.methods if method.kind in ("words", "thinking"))
        await _make_trials(
            replace(context, task=replace(context.task, methods=in_words)), reader, ballot, sheet, "low_confidence"
        )
    return True


def _needs_a_program(context: Context, sheet: Sheet) -> bool:
    """A number that the text lacks is either invented or worked out, and only a program can show the latter."""
    bests = (field.best for field in sheet.fields if sheet.kind == "record")
    return any(best.features.get("absent") and may_be_worked_out(context, best.value) for best in bests)


async def _make_trials(context: Context, reader: Reader, ballot: Ballot, sheet: Sheet, reason: str) -> None:
    """Each field learns how much of the trials' belief its values have."""
    answer, journal = context.answer, context.journal
    journal.take("slow", reason)
    journal.climb(2)
    try:
        await settle(context, trials := Ballot(answer, journal.record))
    finally:
        chances = trials.chances()
        stated = [(group, answer.parts(trials.candidate(group).answer)) for group in trials.ranking()]
        if trials.is_verified and not _lines_up(sheet, stated[0][1]):
            ballot.give_way_to(trials)
        for field in sheet.fields:
            votes = [(group, parts[field.pointer]) for group, parts in stated if field.pointer in parts]
            await reader.take(field, "trials", [(value, chances.get(group.name, 0)) for group, value in votes])
            for group, value in votes:
                if is_computed(value, group.trials):
                    (await reader.option_for(field, value)).features |= {"read": 0, "absent": 0, "computed": 1}


def _lines_up(sheet: Sheet, pointers: Collection[str]) -> bool:
    """Whether another answer can be compared by field. A list's items may stand in another order."""
    has_list = any(step.isdigit() for pointer in pointers for step in steps_of(pointer))
    return not has_list and {*pointers} == {field.pointer for field in sheet.fields}


async def _ask_larger(reader: Reader, sheet: Sheet) -> None:
    async def read(context: Context) -> None:
        own = type(reader)(context, reader.weights)
        if second := await own.read(LARGER):
            await own.sample(second, LARGER)
            opinions = {each.pointer: each.as_read() for each in second.fields}
            for field in sheet.fields:
                await reader.take(field, LARGER, opinions.get(field.pointer, []))

    if (larger := reader.context.resources.larger) and await try_on(larger, reader.context, read):
        reader.context.journal.take("slow", "low_confidence")
