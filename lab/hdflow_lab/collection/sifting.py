"""Decides which calls of a trace are worth learning from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

from hdflow.events import Call, Event, Plan, Program, Proposed, Verdict
from hdflow_worker import Execution


class Fate(StrEnum):
    RIGHT = "kept: solution that the answer or check confirms"
    VERIFIED = "kept: solution that passed verification"
    VERDICT = "kept: verdict"
    WRONG = "dropped: solution that the answer or check refutes"
    UNVERIFIED = "dropped: solution that did not pass verification"
    CONTRADICTED = "dropped: verdict that the answer or check contradicts"
    NO_ANSWER = "dropped: work that led to no answer"
    UNREADABLE = "dropped: reply that the worker could not read"
    CRASHED = "dropped: program that failed"
    CUT_OFF = "dropped: reply that was cut off"
    REPEATED = "dropped: repeat of another pair"

    @property
    def is_kept(self) -> bool:
        return self.startswith("kept")


def sift(events: Sequence[Event], truth: Mapping[str, bool] | None) -> list[tuple[Call, Fate]]:
    """Every call with its fate. `truth` says which answers are right, if the problem has an answer or a check."""
    fates = dict(_solutions(events, truth)) | dict(_verdicts(events, truth))
    flaws = dict(_flaws(events))
    sifted = []
    for call in (event for event in events if isinstance(event, Call)):
        fate = fates.get(call.call, Fate.NO_ANSWER)
        sifted.append((call, flaws.get(call.call, fate) if fate.is_kept else fate))
    return sifted


def _solutions(events: Sequence[Event], truth: Mapping[str, bool] | None) -> Iterator[tuple[int, Fate]]:
    """A solution is a trial's calls since its last attempt. They share the fate of the answer that they led to."""
    open_calls: defaultdict[str, list[int]] = defaultdict(list)
    for event in events:
        if isinstance(event, Call):
            open_calls[event.trial].append(event.call)
        elif isinstance(event, Proposed):
            if event.answer is None:
                fate = Fate.NO_ANSWER
            elif truth is not None:
                fate = Fate.RIGHT if truth[event.answer] else Fate.WRONG
            else:
                fate = Fate.VERIFIED if _passed(event, events) else Fate.UNVERIFIED
            yield from ((call, fate) for call in open_calls.pop(event.trial, ()))


def _passed(attempt: Proposed, events: Sequence[Event]) -> bool:
    """Whether it was judged, and every verdict on it is a yes. Agreement covers all the attempts that agree."""
    alike = {event.answer for event in events if isinstance(event, Proposed) and event.candidate == attempt.candidate}

    def is_on_it(verdict: Verdict) -> bool:
        if verdict.by == "agreement":
            return verdict.answer in alike
        return (verdict.trial, verdict.answer) == (attempt.trial, attempt.answer)

    return {event.passed for event in events if isinstance(event, Verdict) and is_on_it(event)} == {True}


def _verdicts(events: Sequence[Event], truth: Mapping[str, bool] | None) -> Iterator[tuple[int, Fate]]:
    """Those on failed attempts count too: they teach the model to say no."""
    for event in events:
        if isinstance(event, Verdict) and event.call is not None:
            if event.passed is None:
                yield event.call, Fate.UNREADABLE
            elif truth is not None and event.passed != truth.get(event.answer or "", False):
                yield event.call, Fate.CONTRADICTED
            else:
                yield event.call, Fate.VERDICT


def _flaws(events: Sequence[Event]) -> Iterator[tuple[int, Fate]]:
    """Missteps that the worker recovered from. They lie on the way to a good answer, and are not to be copied."""
    last_of_trial: dict[str, Call] = {}
    last_of_expert: dict[tuple[str, str | None], Call] = {}
    for event in events:
        if isinstance(event, Call):
            before = last_of_trial.get(event.trial)
            if before and (event.stage == "formulate" or event.stage == before.stage == "design"):
                yield before.call, Fate.UNREADABLE
            if not event.is_whole:
                yield event.call, Fate.CUT_OFF
            elif not event.reply.strip():
                yield event.call, Fate.UNREADABLE
            last_of_trial[event.trial] = last_of_expert[event.trial, event.expert] = event
        elif isinstance(event, Plan) and event.source == "fallback":
            if (design := last_of_trial.get(event.trial)) and design.stage == "design":
                yield design.call, Fate.UNREADABLE
        elif isinstance(event, Program):
            author = last_of_expert.get((event.trial, event.expert))
            if author and Execution(event.code, event).error:
                yield author.call, Fate.CRASHED
