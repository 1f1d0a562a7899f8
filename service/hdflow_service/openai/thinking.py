"""Writes a job's events as one text, a trial at a time, though its trials run side by side."""

import math
import re
import textwrap
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from hdflow.events import DIRECT, TRIAGE, Asking, Call, Delta, Event, Program, Proposed, Started, Step, Verdict

CUT_SHORT = " […]"
# **chain-1**, or **fast: verify**
HEADING = re.compile(r"\*\* [a-z][a-z0-9_-]* (?: :\ [^\n]+ )? \*\* \n\n", re.VERBOSE)


@dataclass
class _Passage:
    """What one call, program or verdict has to say."""

    heading: str
    unsent: str = ""
    is_open: bool = False
    is_reply: bool = False
    has_begun: bool = False
    reasoning_length: int = 0
    text_length: int = 0

    def write(self, reasoning: str, text: str) -> None:
        self.unsent += reasoning
        self.reasoning_length += len(reasoning)
        if text and not self.is_reply:
            self.unsent += f"\n\n{text}" if self.reasoning_length and not self.text_length else text
            self.text_length += len(text)

    def close(self, cut_short: bool) -> None:
        self.is_open = False
        if cut_short and (self.reasoning_length or self.text_length):
            self.unsent += CUT_SHORT


@dataclass
class _Trial:
    first_call: float
    passages: deque[_Passage] = field(default_factory=deque)
    may_be_over: bool = False
    """No event marks a trial's end. One that goes on after all is taken up again later."""


class Thinking:
    """`add` events, with or without their deltas, and `take` the text that can be shown so far."""

    def __init__(self) -> None:
        self._trials: dict[str, _Trial] = {}
        self._open: dict[int, _Passage] = {}
        self._speaker: _Trial | None = None
        self._has_begun = False

    def add(self, event: Event | None) -> None:
        match event:
            case Delta() if event.call in self._open:
                self._open[event.call].write(event.reasoning, event.text)
            case Asking() if event.stage != TRIAGE:
                self._begin(event)
            case Call() if event.stage != TRIAGE:
                if event.call not in self._open:
                    self._begin(event)
                passage = self._open.pop(event.call)
                passage.write(event.reasoning[passage.reasoning_length :], event.reply[passage.text_length :])
                passage.write("", _drafted(event.tool_calls or [], after_text=bool(event.reply)))
                passage.close(cut_short=event.finish_reason == "aborted")
                self._trial(event).may_be_over = event.finish_reason == "aborted"
            case Program():
                self._trial(event).passages.append(_Passage(_heading(event, "output"), _output(event)))
            case Verdict() if event.by != "self":
                trial = self._trial(event)
                trial.passages.append(_Passage(_heading(event, event.by), _judgement(event)))
                trial.may_be_over = True
            case Verdict() | Proposed():
                self._trial(event).may_be_over = True
            case Started():
                # The last worker's calls will never end, and the new one uses their numbers again.
                while self._open:
                    self._open.popitem()[1].close(cut_short=True)

    def take(self, ended: bool = False) -> str:
        """The text that follows what was taken before. Once the job has `ended`, nothing is held back."""
        text = ""
        while trial := self._speaker or self._next_speaker():
            self._speaker = trial
            while trial.passages:
                text += self._take_from(trial.passages[0])
                if trial.passages[0].is_open and not ended:
                    return text
                trial.passages.popleft()
            if not (trial.may_be_over or ended):
                break
            self._speaker = None
        return text

    def _next_speaker(self) -> _Trial | None:
        waiting = (trial for trial in self._trials.values() if trial.passages)
        return min(waiting, key=lambda trial: trial.first_call, default=None)

    def _take_from(self, passage: _Passage) -> str:
        text, passage.unsent = passage.unsent, ""
        if text and not passage.has_begun:
            text = ("\n\n" if self._has_begun else "") + passage.heading + text
            passage.has_begun = self._has_begun = True
        return text

    def _begin(self, call: Asking | Call) -> None:
        is_reply = call.stage == DIRECT
        heading = "" if is_reply else _heading(call, call.expert or call.stage)
        self._open[call.call] = _Passage(heading, is_open=True, is_reply=is_reply)
        self._trial(call).passages.append(self._open[call.call])

    def _trial(self, step: Step) -> _Trial:
        """The step's trial, which has just shown that it is not over."""
        if step.trial not in self._trials:
            for earlier in self._trials.values():
                earlier.may_be_over = True
            self._trials[step.trial] = _Trial(step.call if isinstance(step, Asking | Call) else math.inf)
        self._trials[step.trial].may_be_over = False
        return self._trials[step.trial]


def is_trials(thinking: str) -> bool:
    """Whether this is a job's trials as they are written here, rather than a model's own thinking."""
    return HEADING.match(thinking) is not None


def _heading(step: Step, what: str) -> str:
    return f"**{step.trial}**\n\n" if step.trial.startswith(what) else f"**{step.trial}: {what}**\n\n"


def _drafted(tool_calls: list[dict[str, Any]], after_text: bool) -> str:
    lines = [f"{call['function']['name']}({call['function']['arguments']})" for call in tool_calls]
    return ("\n\n" if lines and after_text else "") + "\n".join(lines)


def _output(program: Program) -> str:
    """Indented, since a program may print a fence."""
    fault = "" if program.status == "ok" else program.stderr.rstrip() or f"({program.status})"
    return textwrap.indent(f"{program.stdout.rstrip()}\n{fault}".strip("\n") or "(nothing)", "    ")


def _judgement(verdict: Verdict) -> str:
    outcome = "passed" if verdict.passed else "did not pass"
    return f"{verdict.answer} {outcome}" + (f": {verdict.reason}" if verdict.reason else ".")
