"""When two answers in text are the same answer, and which spelling to return."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import TypeVar

from hdflow_worker.reasoning.reading.agreement import Agreement
from hdflow_worker.reasoning.reading.meaning import Meaning, meaning_of
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.formulas import Formulas
from hdflow_worker.reasoning.voting.wording import best_wording

T = TypeVar("T")

READER = ThreadPoolExecutor(1, "reader")
"""Answers are read off the event loop. More threads would only take the interpreter from it more often."""
MOST_FORMULAS = 24
"""An answer with more is compared as it is written."""


class TextAnswers:
    def __init__(self, context: Context) -> None:
        self.problem = Problem(context.request.problem)
        self._formulas = Formulas(context)
        self._agreement = Agreement(self.problem, self._formulas.evaluated)
        self._expects_more = context.request.mode != "direct"
        self._meanings: dict[str, Meaning] = {}
        self._guessable: dict[str, bool] = {}
        self._verdicts: dict[frozenset[str], bool] = {}

    @property
    def options(self) -> dict[str, str]:
        return self.problem.options

    def meaning(self, answer: str) -> Meaning:
        """What an answer states. An option stands for its letter."""
        if answer not in self._meanings:
            letter = self.options and Agreement(self.problem).option_meant(answer)
            self._meanings[answer] = Meaning(letter) if letter else meaning_of(answer, self.problem.conventions)
        return self._meanings[answer]

    def number(self, answer: str) -> Fraction | None:
        """The quantity that an answer states, with its scale applied. A percentage is as written."""
        return meaning_of(answer, self.problem.conventions).number

    def is_guessable(self, answer: str) -> bool:
        """An option, a yes or a no, a zero or a one, or something that the problem states."""
        if answer not in self._guessable:
            meaning = self.meaning(answer)
            is_trivial = meaning.text in ("yes", "no") or meaning.number in (0, 1)
            self._guessable[answer] = bool(self.options) or is_trivial or self.problem.states(meaning)
        return self._guessable[answer]

    async def agree(self, first: str, second: str) -> bool:
        pair = frozenset((first, second))
        if len(pair) == 2 and pair not in self._verdicts:
            self._verdicts[pair] = await self._compare(*sorted(pair))
        return self._verdicts.get(pair, True)

    async def place(self, answer: str, groups: Sequence[Sequence[str]]) -> int | None:
        """The index of the group of answers that this one joins, if any: the largest that it fits.

        It has to agree with every member, since agreement is not transitive: 12 agrees with both 12 cm and 12 m.
        """
        if answer not in self._meanings and (groups or self._expects_more):
            await _off_the_loop(lambda: self.meaning(answer))
        for index in sorted(range(len(groups)), key=lambda at: (answer not in groups[at], -len(groups[at]))):
            for spelling in dict.fromkeys(groups[index]):
                if not await self.agree(spelling, answer):
                    break
            else:
                return index
        return None

    def wording(self, spellings: Sequence[str]) -> str:
        """The spelling that a person would want, in the form that the problem asks for."""
        if len(set(spellings)) == 1:
            return spellings[0]
        return best_wording({spelling: self.meaning(spelling) for spelling in spellings}, self.problem)

    async def _compare(self, first: str, second: str) -> bool:
        def holds() -> bool:
            return self._agreement.holds(self.meaning(first), self.meaning(second))

        if await _off_the_loop(holds):
            return True
        if formulas := _deciding_formulas(self.meaning(first), self.meaning(second)):
            await self._formulas.evaluate(formulas)
            return await _off_the_loop(holds)
        return False


async def _off_the_loop(compute: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(READER, compute)


def _deciding_formulas(one: Meaning, other: Meaning) -> list[str]:
    """The formulas whose values could show two answers to be the same."""
    if len(one.items) != len(other.items) and not (one.quantity or other.quantity):
        return []
    both = [list(meaning.walk()) for meaning in (one, other)]
    if not all(any(part.quantity or part.formula or part.equation for part in parts) for parts in both):
        return []
    formulas = [each.text for parts in both for part in parts for each in (part.formula, part.equation) if each]
    return formulas if len(formulas) <= MOST_FORMULAS else []
