"""Pairs the prompt of a slow job's first draft with the solution that the job found in the end."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from hdflow.events import FORMULATE, Call, Event, Program, Routed
from hdflow.job import Message
from hdflow_lab.collection.sifting import Fate, Solution, solutions
from hdflow_worker import Execution, extract, without_markers, without_thinking

SOUND = (Fate.RIGHT, Fate.VERIFIED, Fate.CONFIDENT)
LEAST_WORKING = 40
"""Characters beside the answer. A reply that only states it would teach the model to guess."""


class Short(NamedTuple):
    """A solution as one reply."""

    text: str
    is_program: bool
    last: Call


def shortcut(
    events: Sequence[Event], fates: dict[int, Fate], in_words: list[Message] | None, unasked: set[int]
) -> Call | None:
    """A call that never took place: a quick prompt, and the shortest sound solution of its kind, without thinking.

    `in_words` is the prompt where the job had no draft in words. The student gets no prompt like those of `unasked`.
    """
    prompts: dict[bool, list[Message]] = {}
    for draft in solutions(list(takewhile(lambda event: not _goes_slow(event), events))):
        if draft.calls[0].call not in unasked:
            prompts.setdefault(isinstance(draft.steps[-1], Program), draft.calls[0].messages)
    if in_words:
        prompts.setdefault(False, in_words)
    found = filter(None, map(_short, solutions(events)))
    shorts = (short for short in found if not (short.is_program and short.last.call in unasked))
    sound = [short for short in shorts if fates[short.last.call] in SOUND and short.is_program in prompts]
    if not sound:
        return None
    best = min(sound, key=lambda short: len(short.text))
    return best.last.model_copy(update={"messages": prompts[best.is_program], "reply": best.text, "reasoning": ""})


def _goes_slow(event: Event) -> bool:
    return isinstance(event, Routed) and event.route == "slow"


def _short(solution: Solution) -> Short | None:
    # Words that rest on a program's output would teach the model to imagine it.
    has_run = any(isinstance(step, Program) for step in solution.steps)
    return _as_program(solution) if has_run else _in_words(solution)


def _as_program(solution: Solution) -> Short | None:
    """The program that printed the answer, unless it was given what another expert had found."""
    at, run = [(at, step) for at, step in enumerate(solution.steps) if isinstance(step, Program)][-1]
    calls = [step for step in solution.steps[:at] if isinstance(step, Call)]
    if not calls or any(call.expert not in (None, run.expert) for call in calls):
        return None
    if run is not solution.steps[-1] and Execution(run.code, run).answer != solution.attempt.answer:
        return None
    return Short(_text(calls[-1]), True, calls[-1])


def _in_words(solution: Solution) -> Short | None:
    """A workflow's experts in turn, or else the last reply."""
    *earlier, last = solution.calls
    if last.stage == FORMULATE and earlier:  # That stage only states the answer of the reply before it.
        *earlier, body = earlier
        ending = [body, last]
    else:
        ending = [last]
    calls, answer = [*(call for call in earlier if call.expert), *ending], solution.attempt.answer or ""
    text = "\n\n".join(map(_text, calls))
    if len(calls) > 1 and extract(text) != answer:
        text += f"\nFINAL ANSWER: {answer}"
    is_whole = all(call.is_whole for call in calls)
    return Short(text, False, last) if is_whole and len(text) - len(answer) >= LEAST_WORKING else None


def _text(call: Call) -> str:
    return without_markers(without_thinking(call.reply)).strip()
