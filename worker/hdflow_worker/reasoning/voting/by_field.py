"""A vote on JSON values, field by field."""

import json
from collections.abc import Sequence
from typing import Any

from hdflow_worker.reasoning.reading.fields import as_json, as_text, voted_fields, with_field
from hdflow_worker.reasoning.reading.schema import Schema
from hdflow_worker.reasoning.voting.trial import Trial
from hdflow_worker.reasoning.voting.values import JsonAnswers

Sides = list[list[Trial]]
"""The trials that agree on one field, the most first."""


async def by_field(answers: JsonAnswers, schema: Schema, trials: Sequence[Trial]) -> dict[str, list[Trial]] | None:
    """Candidates, each with its trials. None where fields from different trials do not fit the schema together.

    A value is as sure as its most disputed field. So there is a candidate for each side in that dispute, and each has
    what won in the other fields.
    """
    values = {trial: json.loads(trial.answer or "") for trial in trials}
    fields = {trial: voted_fields(value) for trial, value in values.items()}
    paths = dict.fromkeys(path for each in fields.values() for path in each)
    sides = {path: await _sides(answers, {trial: fields[trial].get(path) for trial in trials}) for path in paths}
    disputed = min(sides, key=lambda path: _lead(sides[path]))
    candidates: dict[str, list[Trial]] = {}
    for side in sorted(sides[disputed], key=lambda side: trials.index(side[0])):
        # Free text comes from the trial that was on the most winning sides, since it explains those.
        author = max(side, key=lambda trial: sum(trial in each[0] for each in sides.values()))
        value = values[author]
        for path, each in sides.items():
            winners = side if path == disputed else max(each, key=lambda other: (len(other), author in other))
            spellings = {as_text(fields[trial].get(path)): trial for trial in reversed(winners)}
            is_scalar = not isinstance(fields[winners[0]].get(path), list | dict | None)
            donor = spellings[answers.bare.wording(list(spellings))] if is_scalar else winners[0]
            if path and (is_scalar or author not in winners):
                value = with_field(value, path, values[donor])
        if schema.fault(value):
            return None
        candidates.setdefault(as_json(value), []).extend(side)
    return candidates


async def _sides(answers: JsonAnswers, stated: dict[Trial, Any]) -> Sides:
    sides: Sides = []
    for trial, field in stated.items():
        for side in sides:
            if all([await answers.same(field, stated[other]) for other in side]):
                side.append(trial)
                break
        else:
            sides.append([trial])
    return sorted(sides, key=len, reverse=True)


def _lead(sides: Sides) -> tuple[int, int]:
    first, second, *_ = [*sides, []]
    return len(first) - len(second), len({trial.method for trial in first})
