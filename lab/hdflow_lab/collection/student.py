"""Puts a teacher's replies under the prompts that the tuned model will be served with, less the examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hdflow.errors import JobError
from hdflow.events import DIRECT, Call, Event
from hdflow.job import Chat, Message
from hdflow.request import SolveRequest
from hdflow.result import Result
from hdflow_lab.collection.sifting import solutions
from hdflow_lab.errors import LabError
from hdflow_lab.sandbox import Sandbox
from hdflow_worker import (
    GENERAL,
    LARGER_PREFIX,
    READING,
    Opening,
    Prompts,
    givens,
    openings,
    profile_for,
    without_system_turn,
)

FAST, TRIAL = "fast", "trial"


@dataclass(frozen=True)
class Staged:
    events: list[Event]
    unasked: set[int]
    """The calls whose like the student never gets."""
    reading: Opening | None
    """The student's, if the job's answer was scored."""


class Student:
    """Without a `model`, it is taken to be of its teacher's family."""

    def __init__(self, model: str | None, prompts_dir: Path | None, sandbox: Sandbox) -> None:
        self._model, self._sandbox = model, sandbox
        try:
            self._prompts = Prompts(prompts_dir)
        except ValueError as error:
            raise LabError(str(error)) from error

    async def openings(
        self, request: SolveRequest | None, chat: Chat | None = None, teacher: str | None = None
    ) -> dict[str, Opening]:
        """None can be made for a request that is not known whole, or that the service would refuse."""
        if request is None:
            return {}
        profile = profile_for(self._model or teacher or "") or GENERAL
        # Without a system turn, the instructions would go with the first example.
        with_system_turn = profile.changed({"system_turn": True, "thinks_under_a_system_turn": True})
        try:
            found = await openings(request, chat, with_system_turn, self._prompts, self._sandbox)
        except JobError:
            return {}

        def as_served(opening: Opening) -> Opening:
            turns = _without_examples(opening.messages)
            has_system_turn = profile.takes_a_system_turn(opening.kind == "thinking" or profile.thinking == "always")
            return replace(opening, messages=turns if has_system_turn else without_system_turn(turns))

        return {name: as_served(opening) for name, opening in found.items()}

    async def staged(
        self, events: Sequence[Event], request: SolveRequest | None, chat: Chat | None, result: Result
    ) -> Staged:
        """Prompts differ between families only in the calls that open a trial, so only those are written anew."""
        is_scored = bool(result.scoring and result.scoring.kind != "proposed")
        # A preset's solved examples stand within the last turn.
        own = await self.openings(request, chat, result.model) if self._model or is_scored or result.preset else {}
        prompts = {
            call.call: _less_examples(call, chat.messages if chat else ()) for call in events if isinstance(call, Call)
        }
        unasked = set()
        if own and request:
            for call, name in _opening_calls(events, request):
                if name in own and not _lacks_givens(own[name].messages, call, request):
                    prompts[call.call] = own[name].messages
                else:
                    unasked.add(call.call)
        staged = (e.model_copy(update={"messages": prompts[e.call]}) if isinstance(e, Call) else e for e in events)
        return Staged(list(staged), unasked, own.get(READING) if is_scored else None)


def _opening_calls(events: Sequence[Event], request: SolveRequest) -> Iterator[tuple[Call, str]]:
    """Each with the name of its opening."""
    for solution in solutions(events):
        call = solution.calls[0]
        if call.stage == FAST:
            yield call, FAST
        elif call.stage == TRIAL and request.mode == "auto":
            yield call, solution.attempt.method.removeprefix(LARGER_PREFIX)


def _lacks_givens(prompt: Sequence[Message], call: Call, request: SolveRequest) -> bool:
    """Whether the teacher's program may use names that were defined for it, and are not for the student."""
    defined = givens(request.problem)
    return defined in call.messages[-1]["content"] and defined not in prompt[-1]["content"]


def _less_examples(call: Call, chat: Sequence[Message]) -> list[Message]:
    """A caller's own turns are no examples, and one that holds the instructions must stay."""
    profile = profile_for(call.model or "") or GENERAL
    is_callers = call.stage == DIRECT or any(turn in chat for turn in call.messages if turn["role"] == "assistant")
    if is_callers or not profile.system_turn or call.messages[-1]["role"] != "user":
        return call.messages
    return _without_examples(call.messages)


def _without_examples(messages: Sequence[Message]) -> list[Message]:
    return [*(turn for turn in messages[:-1] if turn["role"] == "system"), messages[-1]]
