"""Decides which calls of a trace are worth learning from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from hdflow.events import DESIGN, FORMULATE, Call, Event, Plan, Program, Proposed, Verdict
from hdflow.job import Message
from hdflow.result import Result
from hdflow_lab.evaluation.replies import given_answer
from hdflow_lab.tuning.pair_file import ROLES
from hdflow_worker import Execution


class Fate(StrEnum):
    RIGHT = "kept: solution that the answer or check confirms"
    VERIFIED = "kept: solution that passed verification"
    CONFIDENT = "kept: solution with the answer that the job was sure of"
    FIRST = "kept: first solution, right or wrong"
    LABELLED = "kept: answer that a person gave or confirmed"
    ACCEPTED = "kept: answer that the service accepted"
    VERDICT = "kept: verdict"
    WRONG = "dropped: solution that the answer or check refutes"
    UNVERIFIED = "dropped: solution that did not pass verification"
    UNSURE = "dropped: call of a job with too low a confidence, or none"
    OUTVOTED = "dropped: solution with another answer than the job's"
    CONTRADICTED = "dropped: verdict that the answer or check contradicts"
    NO_ANSWER = "dropped: work that led to no answer"
    UNREADABLE = "dropped: reply that the worker could not read"
    CRASHED = "dropped: program that failed"
    CUT_OFF = "dropped: reply that was cut off"
    FORCED = "dropped: reply after thinking that was cut off"
    NOT_TEXT = "dropped: call with tools, images or a reply to go on with"
    UNSCORED = "dropped: scored answer that was not accepted (--min-confidence keeps the sure ones)"
    LATER = "dropped: call after the first solution"
    UNASKED = "dropped: call of a kind that the student is not asked"
    HELD_OUT = "dropped: work on a problem that measures a model"
    UNMARKED = "dropped: older job that may be an evaluation's (--keep-unmarked if it is a batch's)"
    OTHER_TASK = "dropped: work on another task than the preset's"
    NOT_A_ROW = "dropped: job that is none of this key's rows of the preset, such as another account's"
    MARKED_WRONG = "dropped: answer that a person marked wrong"
    IN_DOUBT = "dropped: answer that nobody has accepted"
    NO_WORKING = "dropped: answer without working in words that leads to it"
    REPEATED = "dropped: repeat of another pair"

    @property
    def is_kept(self) -> bool:
        return self.startswith("kept")


@dataclass(frozen=True)
class Solution:
    """A trial's calls and programs since its last attempt, and the answer that they led to."""

    steps: list[Call | Program]
    attempt: Proposed

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]


def sift(events: Sequence[Event], truth: Mapping[str, bool] | None) -> list[tuple[Call, Fate]]:
    """Every call with its fate. `truth` says which answers are right, if the problem has an answer or a check."""
    fates = {call.call: _fate(each.attempt, events, truth) for each in solutions(events) for call in each.calls}
    fates |= _verdicts(events, truth)
    flaws = dict(_flaws(events))
    sifted = []
    for call in (event for event in events if isinstance(event, Call)):
        fate = fates.get(call.call, Fate.NO_ANSWER)
        sifted.append((call, flaws.get(call.call, fate) if fate.is_kept else fate))
    return sifted


def sift_by_confidence(
    events: Sequence[Event], truth: Mapping[str, bool] | None, result: Result, least: float
) -> list[tuple[Call, Fate]]:
    """Keeps nothing of a job that was less sure. Where no truth is known, a sure job's answer stands in for it."""
    if result.answer is None or result.confidence is None or result.confidence < least:
        return [(event, Fate.UNSURE) for event in events if isinstance(event, Call)]
    if truth is not None:
        return sift(events, truth)
    attempts = [event for event in events if isinstance(event, Proposed) and event.answer is not None]
    spellings = {result.answer, *(candidate.answer for candidate in result.candidates[:1])}
    winners = {attempt.candidate for attempt in attempts if attempt.answer in spellings}
    # A check passes one spelling of an answer, and may refuse another.
    refused = {each.answer for each in events if isinstance(each, Verdict) and each.by == "check" and not each.passed}
    agrees = {each.answer or "": each.candidate in winners and each.answer not in refused for each in attempts}
    renamed = {Fate.RIGHT: Fate.CONFIDENT, Fate.WRONG: Fate.OUTVOTED}
    return [(call, renamed.get(fate, fate)) for call, fate in sift(events, agrees)]


def fate_of_reading(result: Result, truth: Mapping[str, bool] | None, least: float | None) -> Fate:
    """A scored answer has no verdicts. It is taught as the job gave it in the end."""
    if (answer := given_answer(result)) is None:
        return Fate.NO_ANSWER
    if least is not None and (result.confidence or 0) < least:
        return Fate.UNSURE
    if truth is not None:
        return Fate.RIGHT if truth.get(answer) else Fate.WRONG
    if least is not None:
        return Fate.CONFIDENT
    return Fate.ACCEPTED if result.decision == "accept" else Fate.UNSCORED


def sift_unverified(events: Sequence[Event]) -> list[tuple[Call, Fate]]:
    """Only the answer that was begun first, as if nothing had checked it."""
    calls = [event for event in events if isinstance(event, Call)]
    first = min((solution.calls[0].call for solution in solutions(events)), default=None)
    flaws = {call: fate for call, fate in _flaws(events) if fate is not Fate.CRASHED}
    return [(call, flaws.get(call.call, Fate.FIRST) if call.call == first else Fate.LATER) for call in calls]


def recalculated(events: Sequence[Event]) -> list[Event]:
    """Where the calculator mended a reply's arithmetic and the model went on from there, the mended reply stands."""
    mended = dict(enumerate(events))
    begun: dict[str, tuple[int, Call]] = {}
    for at, call in ((at, event) for at, event in enumerate(events) if isinstance(event, Call)):
        *prompt, last = call.messages
        start, first = begun.get(call.trial, (at, call))
        if last["role"] != "assistant":
            begun[call.trial] = at, call
        elif first.reply.strip() and first.messages == prompt:
            rest = call.reply.removeprefix(last["content"])
            ending = call.finish_reason if rest.strip() else "aborted"
            mended[start] = first.model_copy(update={"reply": last["content"] + rest, "finish_reason": ending})
            del mended[at]
    return list(mended.values())


def solutions(events: Sequence[Event]) -> Iterator[Solution]:
    steps: defaultdict[str, list[Call | Program]] = defaultdict(list)
    for event in events:
        if isinstance(event, Call | Program):
            steps[event.trial].append(event)
        elif isinstance(event, Proposed) and (solution := Solution(steps.pop(event.trial, []), event)).calls:
            yield solution


def is_plain_text(prompt: Sequence[Message]) -> bool:
    """`hdflow tune` takes no tools or images, nor a turn that the reply only goes on with."""
    return prompt[-1]["role"] != "assistant" and all(
        isinstance(turn.get("content"), str) and turn["role"] in ROLES and not turn.get("tool_calls") for turn in prompt
    )


def _fate(attempt: Proposed, events: Sequence[Event], truth: Mapping[str, bool] | None) -> Fate:
    if attempt.answer is None:
        return Fate.NO_ANSWER
    if truth is not None:
        return Fate.RIGHT if truth[attempt.answer] else Fate.WRONG
    return Fate.VERIFIED if _passed(attempt, events) else Fate.UNVERIFIED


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
            if before and (event.stage == FORMULATE or event.stage == before.stage == DESIGN):
                yield before.call, Fate.UNREADABLE
            if not event.is_whole:
                yield event.call, Fate.CUT_OFF
            elif not event.reply.strip():
                yield event.call, Fate.UNREADABLE
            elif _closes(event, last_of_expert.get((event.trial, event.expert))):
                yield event.call, Fate.FORCED
            elif event.tool_calls or not is_plain_text(event.messages):
                yield event.call, Fate.NOT_TEXT
            last_of_trial[event.trial] = last_of_expert[event.trial, event.expert] = event
        elif isinstance(event, Plan) and event.source == "fallback":
            if (design := last_of_trial.get(event.trial)) and design.stage == DESIGN:
                yield design.call, Fate.UNREADABLE
        elif isinstance(event, Program):
            author = last_of_expert.get((event.trial, event.expert))
            if author and Execution(event.code, event).error:
                yield author.call, Fate.CRASHED


def _closes(call: Call, before: Call | None) -> bool:
    """Whether it makes the model answer from thinking that led to no reply. Its prompt holds that thinking."""
    return bool(before and before.stage == call.stage and before.reasoning.strip() and not before.reply.strip())
