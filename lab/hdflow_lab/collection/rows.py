"""From one solved problem to its lines of training data."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from hdflow.events import Call, Event
from hdflow.job import Message
from hdflow.result import Result
from hdflow_lab.collection.shortcuts import shortcut
from hdflow_lab.collection.sifting import Fate, sift, sift_by_confidence
from hdflow_lab.problems import digest


class Tally(BaseModel):
    """`pairs.json`."""

    version: int = 1
    traces: int = 0
    failed_jobs: int = 0
    """Of those that `collect` or `eval` had solved, and so can solve again."""
    calls: Counter[Fate] = Field(default_factory=Counter)
    slow_to_fast: int = 0
    """The pairs that are no call's own."""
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


@dataclass(frozen=True)
class Solved:
    problem_id: str
    origin: str
    mode: str
    asked: list[Message] | None
    """The problem as a prompt, unless it cannot be understood by itself."""
    result: Result
    events: Sequence[Event]
    truth: Mapping[str, bool] | None = None


class Rows:
    """Makes each pair once, and counts what became of every call."""

    def __init__(self, choice: Choice, tally: Tally) -> None:
        self._choice = choice
        self._tally = tally
        self._seen: set[str] = set()

    def of(self, solved: Solved, split: str) -> Iterator[str]:
        self._tally.traces += 1
        if (least := self._choice.min_confidence) is None:
            sifted = sift(solved.events, solved.truth)
        else:
            sifted = sift_by_confidence(solved.events, solved.truth, solved.result, least)
        for call, fate in sifted:
            if fate.is_kept and (line := self._line(solved, call, fate.name.lower(), split)):
                yield line
            elif fate.is_kept:
                fate = Fate.REPEATED
            self._tally.calls[fate] += 1
        if self._choice.slow_to_fast and solved.result.route == "slow":
            made = shortcut(solved.events, {call.call: fate for call, fate in sifted}, solved.asked)
            if made and (line := self._line(solved, made, "slow_to_fast", split)):
                self._tally.slow_to_fast += 1
                yield line

    def _line(self, solved: Solved, call: Call, kept_as: str, split: str) -> str | None:
        thinking = {"reasoning_content": call.reasoning} if call.reasoning.strip() else {}
        messages = [*call.messages, {"role": "assistant", "content": call.reply, **thinking}]
        if (key := digest(messages)) in self._seen:
            return None
        self._seen.add(key)
        self._tally.stages[call.stage] += 1
        self._tally.pairs[split] += 1
        row = {
            "messages": messages,
            "problem_id": solved.problem_id,
            "origin": solved.origin,
            "mode": solved.mode,
            "trial": call.trial,
            "stage": call.stage,
            "kept_as": kept_as,
        }
        return json.dumps(row, ensure_ascii=False) + "\n"
