"""An answer in plain text, which is compared by what it states."""

import asyncio
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from hdflow.events import Call
from hdflow_worker.reasoning.answers.base import AnswerType, marked_answer
from hdflow_worker.reasoning.answers.formulas import Evaluate, Formulas
from hdflow_worker.reasoning.answers.wording import best_wording
from hdflow_worker.reasoning.reading.agreement import Agreement
from hdflow_worker.reasoning.reading.echoes import echoes_question
from hdflow_worker.reasoning.reading.identifiers import differ_as_written
from hdflow_worker.reasoning.reading.meaning import Meaning, meaning_of
from hdflow_worker.reasoning.reading.printed import answer_printed, vote_of
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.reading.program import code_in, defines_something
from hdflow_worker.reasoning.reading.values.notation import NOTHING, UNKNOWN

T = TypeVar("T")

READER = ThreadPoolExecutor(1, "reader")
"""Answers are read off the event loop. More threads would only take the interpreter from it more often."""
MOST_FORMULAS = 24
"""An answer with more is compared as it is written."""


class Text(AnswerType):
    def __init__(
        self, problem: str, evaluate: Evaluate, *, has_check: bool = False, reads_at_once: bool = False
    ) -> None:
        """Say `reads_at_once` where `is_guessable` will be asked of every answer, so that it is read off the loop."""
        self.problem = Problem(problem)
        self.has_check = self.is_problem = has_check
        self._formulas = Formulas(evaluate)
        self._agreement = Agreement(self.problem, self._formulas.evaluated)
        self._reads_at_once = reads_at_once
        self._meanings: dict[str, Meaning] = {}
        self._guessable: dict[str, bool] = {}
        self._verdicts: dict[frozenset[str], bool] = {}

    @property
    def options(self) -> dict[str, str]:
        return self.problem.options

    def read(self, call: Call) -> str | None:
        """A check may want code, if the reply marks nothing else."""
        marked = marked_answer(call)
        code = code_in(call.reply) if marked is None and self.has_check and call.is_whole else None
        return code if code and defines_something(code) else marked

    def read_direct(self, call: Call) -> str | None:
        is_bare = call.is_whole and len(call.reply.splitlines()) == 1
        return self.read(call) or (call.reply if is_bare else None)

    def is_wordy(self, answer: str) -> bool:
        return not self.has_check and echoes_question(answer, self.problem)

    def is_the_answer(self, code: str) -> bool:
        return self.has_check and "print(" not in code and defines_something(code)

    def read_output(self, code: str, output: str) -> str | None:
        return answer_printed(output.strip(), code, self.problem.asked)

    def vote_of(self, code: str, answer: str) -> str | None:
        return answer if self.has_check else vote_of(code, answer, self.problem)

    def meaning(self, answer: str) -> Meaning:
        """What an answer states. An option stands for its letter."""
        if answer not in self._meanings:
            letter = self.options and Agreement(self.problem).option_meant(answer)
            padded = re.fullmatch(r"0+(\d+)", answer)
            stated = padded[1] if padded and self.problem.asked.wants_number else answer
            self._meanings[answer] = Meaning(letter) if letter else meaning_of(stated, self.problem.conventions)
        return self._meanings[answer]

    def is_guessable(self, answer: str) -> bool:
        """An option, a yes, a no or a nothing, a zero or a one, or something that the problem states."""
        if answer not in self._guessable:
            meaning = self.meaning(answer)
            is_trivial = meaning.text in ("yes", "no", NOTHING, UNKNOWN) or meaning.number in (0, 1)
            self._guessable[answer] = bool(self.options) or is_trivial or self.problem.states(meaning)
        return self._guessable[answer]

    async def agree(self, first: str, second: str) -> bool:
        pair = frozenset((first, second))
        if len(pair) == 2 and pair not in self._verdicts:
            self._verdicts[pair] = await self._compare(*sorted(pair))
        return self._verdicts.get(pair, True)

    async def place(self, answer: str, groups: Sequence[Sequence[str]]) -> int | None:
        if self._reads_at_once and answer not in self._meanings:
            await _off_the_loop(lambda: self.meaning(answer))
        return await super().place(answer, groups)

    def wording(self, spellings: Sequence[str]) -> str:
        """The spelling that a person would want, in the form that the problem asks for."""
        if len(set(spellings)) == 1:
            return spellings[0]
        return best_wording({spelling: self.meaning(spelling) for spelling in spellings}, self.problem)

    async def _compare(self, first: str, second: str) -> bool:
        def holds() -> bool:
            one, other = self.meaning(first), self.meaning(second)
            is_literal = one.text not in (*self.options, NOTHING, UNKNOWN)
            is_another = is_literal and differ_as_written(first, second, self.problem)
            return not is_another and self._agreement.holds(one, other)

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
