"""Writes the assistant's turn for a job that came as a chat, by the model where the caller has a format of its own."""

import json
from typing import Any

from hdflow.errors import JobError
from hdflow.events import Call
from hdflow.job import Chat
from hdflow.result import Reply, Solution
from hdflow_worker.reasoning.answers import ToolCalls
from hdflow_worker.reasoning.answers.record import Record, pointers, sole_field, working_in
from hdflow_worker.reasoning.answers.text import Text
from hdflow_worker.reasoning.reading.fields import as_text, is_json, values_in
from hdflow_worker.reasoning.reading.places import Place
from hdflow_worker.reasoning.reading.rewritten import asks_for_a_format, concluded, mentions
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import REPLY
from hdflow_worker.reasoning.steps.plain_reply import bare, before_stop, plain_reply, readable

MOST_HELD_BACK = 1024


def hold_back_tokens(context: Context, chat: Chat) -> None:
    """Keeps a part of the budget for a reply that the model has to write."""
    if chat.response_format or context.answer.constraint or _has_own_format(context):
        context.budget.held_back = int(min(MOST_HELD_BACK, context.budget.limit / 3))


async def write(context: Context, chat: Chat, solution: Solution) -> Reply:
    """Where the reply cannot be made to state the answer, it takes the verification off the solution."""
    context.budget.held_back = 0
    form, answer, written = context.answer, solution.answer, None
    if isinstance(form, ToolCalls):
        # The drafts of a turn are free to call a tool, so nothing has held their text to the format.
        if chat.response_format and answer and not is_json(answer):
            written = await _as_json(context, chat, solution)
    elif isinstance(form, Record):
        if answer is None:
            await _fill_in(context, form, solution)
    elif chat.response_format:
        written = await _as_json(context, chat, solution)
    elif answer and _has_own_format(context) and not (form.is_code or form.kind or bare(context, answer)):
        written = await _as_instructed(context, chat, solution)
    return written or plain_reply(context, chat, solution)


def _has_own_format(context: Context) -> bool:
    return bool(context.prompt.instructions) or asks_for_a_format(context.request.problem)


async def _fill_in(context: Context, form: Record, solution: Solution) -> None:
    """No trial gave a value, and the caller's parser needs one."""
    if call := await _rewrite(context, solution, form.constraint):
        solution.answer = form.read_talk(call)
        solution.value = solution.answer and json.loads(solution.answer)


async def _as_json(context: Context, chat: Chat, solution: Solution) -> Reply | None:
    if not (call := await _rewrite(context, solution, chat.response_format)):
        return None
    content = call.reply.strip()
    answer, value = solution.answer, next(iter(values_in(content)), content)
    if answer and not isinstance(context.answer, ToolCalls) and [value] != values_in(answer):
        anything = Place([], {})
        if await _states(context, as_text(sole_field(value, anything)), answer):
            solution.uncompared = pointers(working_in(value, anything))
        else:
            solution.verified_by = solution.confidence = None
            context.journal.warn(
                "reply_differs", "The JSON in the reply is not just the answer that the trials reached."
            )
    return _finished(context, chat, call, content)


async def _as_instructed(context: Context, chat: Chat, solution: Solution) -> Reply | None:
    """In rewriting, a small model may change the answer or leave it out."""
    answer = solution.answer or ""
    for sampled in (False, True):
        if not (call := await _rewrite(context, solution, None, sampled)) or not call.is_whole:
            break
        content = before_stop(readable(call.reply), chat.stop)
        stated = concluded(content)
        if mentions(stated or content, answer) or (stated and await _states(context, stated, answer)):
            return _finished(context, chat, call, content)
    return None


async def _states(context: Context, text: str, answer: str) -> bool:
    return await Text(context.request.problem, context.resources.evaluate).agree(answer, text)


async def _rewrite(
    context: Context, solution: Solution, response_format: dict[str, Any] | None, sampled: bool = False
) -> Call | None:
    """None if the plain reply has to do."""
    try:
        return await context.ask(
            REPLY,
            REPLY.name,
            sampled=sampled,
            fields={"response_format": response_format} if response_format else None,
            working=readable(solution.explanation or ""),
            answer=solution.answer,
            response_format=response_format,
        )
    except OutOfTokens:
        return None
    except JobError as failure:
        if not response_format:
            return None
        if failure.error.code == "engine_rejected":
            failure.error.param = "response_format"
        raise


def _finished(context: Context, chat: Chat, call: Call, content: str) -> Reply:
    kept = before_stop(content, chat.stop)
    return Reply(
        content=kept,
        finish_reason="stop" if call.is_whole or kept != content else "length",
        reasoning_tokens=context.journal.usage.completion_tokens - call.usage.completion_tokens,
    )
