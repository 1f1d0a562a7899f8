"""Makes one call to a model: streams it, pays for it, and closes its thinking when that runs too long."""

import hashlib
import time
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic_core import to_json

from hdflow.errors import JobError
from hdflow.events import Asking, Call
from hdflow.job import Job
from hdflow_worker.reasoning.reading.fields import is_json
from hdflow_worker.reasoning.reading.thinking import MARKS, Splitter
from hdflow_worker.reasoning.runtime import closing
from hdflow_worker.reasoning.runtime.budget import Budget
from hdflow_worker.reasoning.runtime.draft import Draft
from hdflow_worker.reasoning.runtime.journal import Journal
from hdflow_worker.reasoning.runtime.live import Live
from hdflow_worker.reasoning.runtime.ports import Model, Served
from hdflow_worker.reasoning.runtime.retries import retried
from hdflow_worker.reasoning.runtime.stages import DIRECT, REPLY, Stage
from hdflow_worker.reasoning.runtime.steering import Thought

# Between the worker's limit on thinking and the engine's, so that the first has closed it before the second does.
GRACE_TOKENS = 8
MOST_KEPT_FOR_CLOSING = 256


@dataclass(frozen=True)
class Question:
    """A call, ready to be made."""

    model: Model
    served: Served
    stage: Stage
    trial: str
    expert: str | None
    key: str
    request: dict[str, Any]
    """All but its caps. A `max_tokens` of None means that the engine is told none, and the worker keeps it."""
    thought: Thought
    room: int
    """For thinking and reply together."""
    reply_tokens: int
    """What the thinking must leave of the room, if the room is large enough."""


@dataclass(frozen=True)
class Outcome:
    call: Call
    is_thinking_cut: bool


def key_of(*parts: object) -> str:
    return hashlib.blake2b(to_json(parts), digest_size=12).hexdigest()


class Calls:
    def __init__(self, job: Job, journal: Journal, budget: Budget) -> None:
        self._request, self._journal, self._budget = job.request, journal, budget

    async def make(self, question: Question) -> Outcome:
        if earlier := self._journal.earlier_call(question.key):
            if not closing.is_needed(earlier):
                return Outcome(earlier, is_thinking_cut=False)
            return Outcome(await self._close(question, earlier, None), is_thinking_cut=True)
        async with self._budget.reserve(question.room) as granted:
            thinking, cap = _shares(question, granted)
            call, thought_for = await retried(question.model, partial(self._stream, question, cap, thinking))
            if not closing.is_needed(call):
                return Outcome(call, is_thinking_cut=question.thought.expected and thought_for >= thinking)
            if left := max(0, granted - call.usage.completion_tokens):
                return Outcome(await self._close(question, call, left), is_thinking_cut=True)
        return Outcome(await self._close(question, call, None), is_thinking_cut=True)

    async def _close(self, question: Question, cut: Call, left: int | None) -> Call:
        """Makes the model answer from the thinking that it has done. Returns the two calls as one."""
        key = key_of(question.key, "closing")
        if not (call := self._journal.earlier_call(key)):
            if left is None:
                async with self._budget.reserve(question.reply_tokens) as granted:
                    return await self._close(question, cut, granted)
            call = await self._ask_to_close(replace(question, key=key), cut, min(left, question.reply_tokens))
        return closing.joined(cut, call, question.stage)

    async def _ask_to_close(self, question: Question, cut: Call, tokens: int) -> Call:
        async def ask(as_continuation: bool) -> Call:
            write = closing.continuation if as_continuation else closing.reminder
            request, room = await write(question.model, question.request, question.stage, cut.reasoning, tokens)
            closed = replace(question, request=request, thought=Thought(None, expected=False, tokens=room))
            return (await retried(question.model, partial(self._stream, closed, room, room, is_closing=True)))[0]

        if _can_continue(question):
            try:
                return await ask(as_continuation=True)
            except JobError as refusal:
                # Some chat templates drop the thinking from a turn, and the engine then cannot continue it.
                if refusal.error.code != "engine_rejected":
                    raise
        return await ask(as_continuation=False)

    async def _stream(self, question: Question, cap: int, thinking: int, is_closing: bool = False) -> tuple[Call, int]:
        """The call, and the tokens for which it thought."""
        request = {"max_tokens": cap, **question.request}
        # An engine closes the thinking in mid-sentence, after which a model may think on in its reply. So the worker
        # closes it first where it can, and the engine's budget only stands behind that.
        grace = min(GRACE_TOKENS, thinking // 16)
        by_engine, thinking = (
            (thinking + grace + 1, thinking) if _can_continue(question) else (thinking, thinking + grace)
        )
        if question.thought.expected and by_engine < cap:
            request["thinking_token_budget"] = by_engine
        asking = Asking(
            call=self._journal.next_call_number(),
            stage=question.stage.name,
            trial=question.trial,
            expert=question.expert,
        )
        self._journal.announce(asking)
        is_ours, draft = question.stage is not DIRECT, Draft(_splitter(question), self._request.problem)
        # A direct call's text is streamed as the reply, so not where a label or a proposed answer may replace it.
        is_shown = is_ours or (self._request.labels is None and self._request.proposed_answer is None)
        live = Live(asking.call, draft, self._journal.announce) if self._request.stream and is_shown else None
        started, is_capped = time.monotonic(), request["max_tokens"] is not None
        try:
            async with aclosing(question.model.stream(asking.stage, request)) as chunks:
                async for chunk in chunks:
                    draft.add(chunk)
                    if live:
                        live.nudge()
                    if draft.finish_reason != "aborted":
                        continue
                    if (draft.tokens >= thinking and draft.is_thinking) or (draft.tokens >= cap and not is_capped):
                        draft.finish_reason = "length"
                        break
                    if question.stage.is_complete and chunk.text and question.stage.is_complete(draft.text):
                        draft.finish_reason = "stop"
                        break
                    if self._request.mode != "direct" and draft.is_looping:
                        draft.finish_reason = "repetition"
                        break
        except BaseException:
            draft.finish_reason = "aborted"
            raise
        finally:
            # A call that is cancelled or breaks off is paid for too.
            if live:
                live.close()
            # A rewritten reply is in the caller's format, which may have tags such as <reasoning>.
            draft.settle(is_ours and question.stage is not REPLY, is_sent=bool(live) and not is_ours)
            call = _as_call(asking, question, draft, time.monotonic() - started)
            self._journal.charge(call)
        if not is_closing and (draft.has_thought or (call.is_whole and "choice" not in request)):
            question.served.habits.observe(question.thought.asked, draft.has_thought, draft.is_opened)
        return call, draft.thinking_tokens


def _can_continue(question: Question) -> bool:
    return question.served.can_continue and question.served.habits.profile.marks is not None


def _shares(question: Question, granted: int) -> tuple[int, int]:
    """Where the thinking is closed, and the cap that the engine is told."""
    is_ours = question.stage is not DIRECT
    for_reply = min(question.reply_tokens, max(granted // (4 if is_ours else 8), min(granted // 2, 64)))
    thinking = int(max(1, min(question.thought.tokens, granted - for_reply)))
    # An engine may think on to its cap before it learns that we have hung up.
    kept = min(for_reply // 2, MOST_KEPT_FOR_CLOSING) if question.thought.expected and is_ours else 0
    return thinking, granted - kept


def _splitter(question: Question) -> Splitter:
    profile = question.served.habits.profile
    if not profile.marks:
        return Splitter()
    opening, end = profile.marks
    return Splitter({**MARKS, opening: end}, end if profile.opened and question.thought.expected else None)


def _as_call(asking: Asking, question: Question, draft: Draft, duration_s: float) -> Call:
    reply, reasoning = draft.text, draft.reasoning
    if "response_format" in question.request and draft.finish_reason == "stop" and not reply and is_json(reasoning):
        # A grammar leaves the model no way to close its thinking, so the engine takes the JSON for it.
        reply, reasoning = reasoning.strip(), ""
    return Call(
        **asking.model_dump(exclude={"type"}),
        model=question.served.name,
        messages=question.request["messages"],
        reply=reply,
        reasoning=reasoning,
        tool_calls=draft.tool_calls,
        logprobs=draft.logprobs or None,
        finish_reason=draft.finish_reason,
        usage=draft.usage,
        duration_s=duration_s,
        key=question.key,
    )
