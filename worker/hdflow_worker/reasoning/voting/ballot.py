"""A job's trials, gathered into candidates by what their answers mean."""

import asyncio
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hdflow.events import Proposed, TrialFacts
from hdflow.result import Candidate, Verifier
from hdflow_worker.reasoning.answers import AnswerType
from hdflow_worker.reasoning.voting.sheet import Sheet
from hdflow_worker.reasoning.voting.trial import Trial

MOST_COMPARED = 8


@dataclass(frozen=True)
class Group:
    """The trials whose answers mean the same."""

    name: str
    trials: tuple[Trial, ...]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(trial.method for trial in self.trials))


class Ballot:
    def __init__(self, answer: AnswerType, record: Callable[[Proposed], None]) -> None:
        self.trials: list[Trial] = []
        self.answer = answer
        self.rejections: dict[Trial, str] = {}
        """Why the caller's check failed each trial that it did."""
        self.strength: Callable[[Group], Any] = lambda group: len(group.trials)
        """Orders the candidates that were accepted equally often. A mode may set its own."""
        self.chances: Callable[[], Mapping[Hashable, float]] = dict
        """The chance that each candidate is right, by name and likeliest first. It outranks `strength`."""
        self.facts: Callable[[Trial], TrialFacts | None] = lambda trial: None
        """What the trace says of a trial, besides its answer."""
        self.sheet: Sheet | None = None
        """A scored answer, which stands in place of the vote."""
        self._record = record
        self._groups: dict[str, Group] = {}
        self._accepted: dict[Trial, Verifier] = {}
        self._grouping = asyncio.Lock()

    @property
    def groups(self) -> list[Group]:
        return list(self._groups.values())

    async def cast(self, trial: Trial) -> None:
        self.trials.append(trial)
        candidate = None
        if trial.answer is not None:
            async with self._grouping:
                candidate = await self._place(trial)
        self._record(
            Proposed(
                trial=trial.name, method=trial.method, answer=trial.answer, candidate=candidate, facts=self.facts(trial)
            )
        )

    def withdraw(self, trial: Trial) -> None:
        """Takes back the vote of a trial that its refinement has replaced."""
        left = {group.name: tuple(other for other in group.trials if other is not trial) for group in self.groups}
        self._groups = {name: Group(name, trials) for name, trials in left.items() if trials}

    def give_way_to(self, other: "Ballot") -> None:
        """Its vote stands from now on, in place of this one's and of any scored answer."""
        self.trials, self._groups, self._accepted = other.trials, other._groups, other._accepted
        self.chances, self.sheet = other.chances, None

    def accept(self, trial: Trial, by: Verifier) -> None:
        self._accepted[trial] = by

    def accepted_by(self, trial: Trial) -> Verifier | None:
        return self._accepted.get(trial)

    @property
    def is_verified(self) -> bool:
        return any(trial in self._accepted for trial in self.trials)

    def ranking(self) -> list[Group]:
        """The candidates, best first. The earlier wins a tie."""
        places = {name: place for place, name in enumerate(self.chances())}

        def rank(group: Group) -> tuple[int, int, Any]:
            accepted = sum(trial in self._accepted for trial in group.trials)
            return accepted, -places.get(group.name, len(places)), self.strength(group)

        ranking = sorted(self.groups, key=rank, reverse=True)
        if places and not self.is_verified and all(len(group.trials) == 1 for group in ranking):
            # No two records agree in full, so the likeliest has most of its fields from the others too.
            first, overlap = ranking[:MOST_COMPARED], self.answer.overlap
            ranking[:MOST_COMPARED] = sorted(
                first, key=lambda group: -sum(overlap(group.name, other.name) for other in first if other is not group)
            )
        return ranking

    def candidate(self, group: Group) -> Candidate:
        speakers = self._speakers(group)
        return Candidate(
            answer=self.answer.wording(_spellings(speakers)),
            support=len(group.trials),
            methods=group.methods,
            verified_by=self.accepted_by(speakers[0]),
        )

    def spokesman(self, group: Group) -> Trial:
        """The trial whose working explains the answer: one in words if any, which a person would rather read."""
        return min(self._speakers(group), key=lambda trial: trial.code is not None)

    def _speakers(self, group: Group) -> Sequence[Trial]:
        """The accepted trials, if any are, since a check passes one spelling and not every one."""
        return [trial for trial in group.trials if trial in self._accepted] or group.trials

    async def _place(self, trial: Trial) -> str:
        """Adds the trial to a group, and gives that group's name."""
        groups, answer = self.groups, trial.answer or ""
        index = await self.answer.place(answer, [_spellings(group.trials) for group in groups])
        name = answer if index is None else groups[index].name
        earlier = self._groups[name].trials if name in self._groups else ()
        self._groups[name] = Group(name, (*earlier, trial))
        return name


def _spellings(trials: Sequence[Trial]) -> list[str]:
    return [trial.answer for trial in trials if trial.answer is not None]
