"""A job's trials, gathered into candidates by what their answers mean."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hdflow.events import Proposed, TrialFacts
from hdflow.result import Candidate, Verifier
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.text import TextAnswers
from hdflow_worker.reasoning.voting.trial import Trial


@dataclass(eq=False)
class Group:
    """The trials whose answers mean the same."""

    name: str
    trials: list[Trial] = field(default_factory=list)

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(trial.method for trial in self.trials))


class Ballot:
    def __init__(self, context: Context) -> None:
        self.trials: list[Trial] = []
        self.answers = TextAnswers(context)
        self.strength: Callable[[Group], Any] = lambda group: len(group.trials)
        """Orders the candidates that were accepted equally often. A mode may set its own."""
        self.facts: Callable[[Trial], TrialFacts | None] = lambda trial: None
        """What the trace says of a trial, besides its answer."""
        self._context = context
        self._groups: list[Group] = []
        self._accepted: dict[Trial, Verifier] = {}
        self._grouping = asyncio.Lock()

    async def cast(self, trial: Trial) -> None:
        self.trials.append(trial)
        candidate = None
        if trial.answer is not None:
            async with self._grouping:
                group = await self._group_for(trial.answer)
                group.trials.append(trial)
            candidate = group.name
        self._context.record(
            Proposed(
                trial=trial.name, method=trial.method, answer=trial.answer, candidate=candidate, facts=self.facts(trial)
            )
        )

    def withdraw(self, trial: Trial) -> None:
        """Takes back the vote of a trial that its refinement has replaced."""
        for group in self._groups:
            group.trials = [other for other in group.trials if other is not trial]
        self._groups = [group for group in self._groups if group.trials]

    def accept(self, trial: Trial, by: Verifier) -> None:
        self._accepted[trial] = by

    def accepted_by(self, trial: Trial) -> Verifier | None:
        return self._accepted.get(trial)

    @property
    def is_verified(self) -> bool:
        return any(trial in self._accepted for trial in self.trials)

    def ranking(self) -> list[Group]:
        """The candidates, best first. The earlier wins a tie."""

        def rank(group: Group) -> tuple[int, Any]:
            return sum(trial in self._accepted for trial in group.trials), self.strength(group)

        return sorted(self._groups, key=rank, reverse=True)

    def candidate(self, group: Group) -> Candidate:
        speakers = self._speakers(group)
        return Candidate(
            answer=self.answers.wording(_spellings(speakers)),
            support=len(group.trials),
            methods=group.methods,
            verified_by=self.accepted_by(speakers[0]),
        )

    def spokesman(self, group: Group) -> Trial:
        """The trial whose working explains the answer: one in words if any, which a person would rather read."""
        return min(self._speakers(group), key=lambda trial: trial.code is not None)

    def _speakers(self, group: Group) -> list[Trial]:
        """The accepted trials, if any are, since a check passes one spelling and not every one."""
        return [trial for trial in group.trials if trial in self._accepted] or group.trials

    async def _group_for(self, answer: str) -> Group:
        groups = list(self._groups)
        index = await self.answers.place(answer, [_spellings(group.trials) for group in groups])
        if index is not None and groups[index].trials:
            return groups[index]
        self._groups.append(Group(answer))
        return self._groups[-1]


def _spellings(trials: list[Trial]) -> list[str]:
    return [trial.answer for trial in trials if trial.answer is not None]
