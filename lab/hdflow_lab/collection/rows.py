"""From one solved problem to its rows of training data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from hdflow.events import Call, Event, Proposed
from hdflow.job import Chat, Message
from hdflow.request import SolveRequest
from hdflow.result import Result
from hdflow_lab.collection.shortcuts import shortcut
from hdflow_lab.collection.sifting import Fate, fate_of_reading, recalculated, sift, sift_by_confidence, sift_unverified
from hdflow_lab.collection.student import Staged, Student
from hdflow_lab.problems import digest
from hdflow_lab.tuning.seen import problem_key, texts_of
from hdflow_worker import READING, Opening

Row = dict[str, Any]


class Tally(BaseModel):
    """`pairs.json`."""

    version: int = 1
    traces: int = 0
    failed_jobs: int = 0
    """Of those that `collect` or `eval` had solved, and so can solve again."""
    calls: Counter[Fate] = Field(default_factory=Counter)
    slow_to_fast: int = 0
    """The pairs that are no call's own."""
    preset_rows: Counter[Fate] = Field(default_factory=Counter)
    stages: Counter[str] = Field(default_factory=Counter)
    """Of the pairs."""
    pairs: Counter[str] = Field(default_factory=Counter)
    """By split."""
    warnings: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Choice:
    """Which pairs are wanted, and where."""

    validation: float = 0.05
    """The share of the problems that is held out."""
    min_confidence: float | None = None
    slow_to_fast: bool = False
    unverified: bool = False
    most_pairs: int | None = None
    keep_unmarked: bool = False


@dataclass(frozen=True)
class Asked:
    """A problem, and where it came from."""

    problem: str
    documents: Sequence[Any] | None
    origin: str
    mode: str

    @property
    def key(self) -> str:
        return problem_key(self.problem, self.documents)

    @property
    def text(self) -> str:
        return "\n".join([self.problem, *texts_of(self.documents)])


@dataclass(frozen=True)
class Solved:
    asked: Asked
    request: SolveRequest | None
    """Unless a part of it was not kept."""
    result: Result
    events: Sequence[Event]
    truth: Mapping[str, bool] | None = None
    chat: Chat | None = None
    barred: Fate | None = None
    """Why none of it may be taught."""
    preset: str | None = None


def known_request(fields: Mapping[str, Any]) -> SolveRequest | None:
    """None for one that was refused, or that a newer service took."""
    try:
        return SolveRequest.model_validate(dict(fields))
    except ValidationError:
        return None


class Rows:
    """Makes each pair once, and counts what became of every call."""

    def __init__(self, choice: Choice, student: Student, tally: Tally) -> None:
        self._choice, self._student, self._tally = choice, student, tally
        self._seen: set[str] = set()

    async def of(self, solved: Solved) -> list[Row]:
        self._tally.traces += 1
        if solved.barred:
            self._tally.calls.update(solved.barred for event in solved.events if isinstance(event, Call))
            return []
        staged = await self._student.staged(recalculated(solved.events), solved.request, solved.chat, solved.result)
        sifted, rows = self._sift(solved, staged), []
        for call, fate in sifted:
            if fate.is_kept and call.call in staged.unasked:
                fate = Fate.UNASKED
            elif fate.is_kept and (row := self._of_call(solved.asked, call, fate.name.lower())):
                rows.append(row)
            elif fate.is_kept:
                fate = Fate.REPEATED
            self._tally.calls[fate] += 1
        if self._choice.slow_to_fast and solved.result.route == "slow":
            openings = await self._student.openings(solved.request, solved.chat, solved.result.model)
            in_words = next((opening.messages for opening in openings.values() if opening.kind == "words"), None)
            made = shortcut(staged.events, {call.call: fate for call, fate in sifted}, in_words, staged.unasked)
            if made and (row := self._of_call(solved.asked, made, "slow_to_fast")):
                self._tally.slow_to_fast += 1
                rows.append(row)
        return rows

    def new(self, asked: Asked, messages: list[Message], trial: str, stage: str, kept_as: str) -> Row | None:
        """None for a repeat."""
        if (key := digest(messages)) in self._seen:
            return None
        self._seen.add(key)
        whence = {"problem_id": asked.key, "origin": asked.origin, "mode": asked.mode}
        return {"messages": messages, **whence, "trial": trial, "stage": stage, "kept_as": kept_as}

    def _sift(self, solved: Solved, staged: Staged) -> list[tuple[Call, Fate]]:
        if self._choice.unverified:
            sifted = sift_unverified(staged.events)
        elif (least := self._choice.min_confidence) is None:
            sifted = sift(staged.events, solved.truth)
        else:
            sifted = sift_by_confidence(staged.events, solved.truth, solved.result, least)
        at = next((at for at, (call, _) in enumerate(sifted) if call.trial == READING), None)
        if staged.reading and at is not None:
            sifted[at] = self._as_reading(solved, sifted[at][0], staged.reading)
        return sifted

    def _as_reading(self, solved: Solved, call: Call, opening: Opening) -> tuple[Call, Fate]:
        """The call's own reply may stop at the first tokens of a label, or have a field that was read again."""
        answer, fate = solved.result.answer, fate_of_reading(solved.result, solved.truth, self._choice.min_confidence)
        if self._choice.unverified:
            first = next(event for event in solved.events if isinstance(event, Proposed) and event.trial == READING)
            answer, fate = first.answer, Fate.FIRST
        pair = {"messages": opening.messages, "reply": opening.shown(answer), "reasoning": ""}
        return call.model_copy(update=pair), fate

    def _of_call(self, asked: Asked, call: Call, kept_as: str) -> Row | None:
        thinking = {"reasoning_content": call.reasoning} if call.reasoning.strip() else {}
        # Some teachers open every reply with a line break. A student that did so would spoil its one-token scores.
        messages = [*call.messages, {"role": "assistant", "content": call.reply.strip("\n"), **thinking}]
        return self.new(asked, messages, call.trial, call.stage, kept_as)
