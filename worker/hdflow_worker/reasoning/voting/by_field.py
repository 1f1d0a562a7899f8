"""A vote on JSON values, field by field."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from hdflow.result import Candidate
from hdflow_worker.reasoning.reading.fields import Path, as_json, as_text, voted_fields, with_field
from hdflow_worker.reasoning.reading.schema import Schema
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.ballot import Ballot, Group
from hdflow_worker.reasoning.voting.text import TextAnswers
from hdflow_worker.reasoning.voting.trial import Trial
from hdflow_worker.reasoning.voting.values import JsonAnswers

Sides = list[list[Trial]]
"""The trials that agree on one field, the most first."""


class FieldBallot(Ballot):
    def __init__(self, context: Context, schema: Schema) -> None:
        self._rule, self._schema = JsonAnswers(context), schema
        self._is_composed = False
        self._disputes = 1
        super().__init__(context, self._rule)

    def chance(self, group: Group) -> float | None:
        """The policy sees the most disputed field. Each other disputed one is counted as no surer than that."""
        chance = super().chance(group)
        return chance and chance**self._disputes

    def candidate(self, group: Group) -> Candidate:
        candidate = super().candidate(group)
        return candidate.model_copy(update={"answer": group.name}) if self._is_composed else candidate

    async def _place(self, trial: Trial) -> str:
        voting = {trial, *(other for group in self.groups for other in group.trials)}
        trials = [each for each in self.trials if each in voting]
        fields = await Fields.of(self._rule, trials)
        composed = fields.candidates(self._rule.bare)
        if any(self._schema.fault(json.loads(answer)) for answer in composed):
            # Fields from different trials need not fit the schema together. Whole values then vote.
            composed = {}
        self._disputes = max(1, fields.disputes) if composed else 1
        self._is_composed = bool(composed)
        self._groups = {name: Group(name, tuple(side)) for name, side in composed.items()}
        for each in () if composed else trials:
            await super()._place(each)
        return next(group.name for group in self.groups if trial in group.trials)


@dataclass(frozen=True)
class Fields:
    values: dict[Trial, Any]
    stated: dict[Trial, dict[Path, Any]]
    sides: dict[Path, Sides]

    @classmethod
    async def of(cls, answers: JsonAnswers, trials: Sequence[Trial]) -> Self:
        values = {trial: json.loads(trial.answer or "") for trial in trials}
        stated = {trial: voted_fields(value) for trial, value in values.items()}
        paths = dict.fromkeys(path for each in stated.values() for path in each)
        sides = {path: await _sides(answers, {trial: stated[trial].get(path) for trial in trials}) for path in paths}
        return cls(values, stated, sides)

    @property
    def disputes(self) -> int:
        return sum(len(sides) > 1 for sides in self.sides.values())

    def candidates(self, answers: TextAnswers) -> dict[str, list[Trial]]:
        """One for each side in the most disputed field, each with what won in the other fields."""
        disputed = min(self.sides, key=lambda path: _lead(self.sides[path]))
        candidates: dict[str, list[Trial]] = {}
        for side in sorted(self.sides[disputed], key=lambda side: list(self.values).index(side[0])):
            # Free text comes from the trial that was on the most winning sides, since it explains those.
            author = max(side, key=lambda trial: sum(trial in sides[0] for sides in self.sides.values()))
            value = self.values[author]
            for path, sides in self.sides.items():
                winners = side if path == disputed else max(sides, key=lambda other: (len(other), author in other))
                if path:
                    value = with_field(value, path, self.values[self._donor(answers, path, winners, author)])
            candidates.setdefault(as_json(value), []).extend(side)
        return candidates

    def _donor(self, answers: TextAnswers, path: Path, winners: list[Trial], author: Trial) -> Trial:
        """The trial with the spelling that a person would want."""
        if isinstance(self.stated[winners[0]].get(path), list | dict | None):
            return author if author in winners else winners[0]
        spellings = {as_text(self.stated[trial][path]): trial for trial in reversed(winners)}
        return spellings[answers.wording(list(spellings))]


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
