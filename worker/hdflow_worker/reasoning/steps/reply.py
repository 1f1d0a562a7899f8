"""Writes the assistant's turn for a job that came as a chat completion."""

import re

from hdflow.errors import JobError
from hdflow.events import Call
from hdflow.job import Chat
from hdflow.result import Reply, Solution
from hdflow_worker.reasoning.reading.sections import without_markers
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import REPLY

MOST_HELD_BACK = 1024
# Within a line, only capitals tell the marker from a phrase such as "to get the final answer: add them".
ANSWER_MARKER = r"^[#*_ ]{0,8}(?i:final[ _]answer)[*_ ]{0,3}(?::|$)|[*_ ]{0,3}FINAL[ _]ANSWER[*_ ]{0,3}:"
ANSWER_BELOW = r'[*_ ]{0,8}(?:\n|```|""")(?s:.*)'
MARKED_ANSWER = re.compile(rf"(?:{ANSWER_MARKER})(?:{ANSWER_BELOW}|.*)", re.MULTILINE)
VERDICT_LINE = re.compile(r"[#*_ ]{0,8}FINAL[ _](?:ASSESSMENT|EVALUATION)\W{0,12}(?:is\W{1,6})?(?:YES|NO)\b.*", re.I)


def hold_back_tokens(context: Context, chat: Chat) -> None:
    """Keeps a part of the budget for a reply that the model has to write."""
    if chat.response_format or context.instructions:
        context.budget.held_back = int(min(MOST_HELD_BACK, context.budget.limit / 3))


async def write(context: Context, chat: Chat, solution: Solution) -> Reply:
    """The working and the answer as they are, unless the caller's instructions or format call for rewriting."""
    context.budget.held_back = 0
    if not (chat.response_format or (context.instructions and solution.answer)):
        return plain_reply(context, chat, solution)
    call = await _rewrite(context, chat, solution)
    if call is None:
        return plain_reply(context, chat, solution)
    if chat.response_format:
        content = call.reply.strip()
    else:
        content = _readable(call.reply, None)
        # In rewriting, a small model may change the answer or leave it out.
        if not (call.is_whole and _states(content, solution.answer or "")):
            return plain_reply(context, chat, solution)
    thinking = context.usage.completion_tokens - call.usage.completion_tokens
    return _finished(content, chat, is_cut_short=not call.is_whole, reasoning_tokens=thinking)


def plain_reply(context: Context, chat: Chat, solution: Solution) -> Reply:
    """A reply that costs no call."""
    thinking = context.usage.completion_tokens
    if chat.response_format:
        return Reply(content="", finish_reason="length", reasoning_tokens=thinking)
    content = _readable(solution.explanation or "", solution.answer)
    return _finished(
        content, chat, is_cut_short=bool(solution.stopped_by) or solution.answer is None, reasoning_tokens=thinking
    )


async def _rewrite(context: Context, chat: Chat, solution: Solution) -> Call | None:
    """None if the plain reply has to do."""
    try:
        return await context.ask(
            REPLY,
            REPLY.name,
            fields={"response_format": chat.response_format} if chat.response_format else None,
            working=_readable(solution.explanation or "", None),
            answer=solution.answer,
            response_format=chat.response_format,
        )
    except OutOfTokens:
        return None
    except JobError as failure:
        if not chat.response_format:
            return None
        if failure.error.code == "engine_rejected":
            failure.error.param = "response_format"
        raise


def _readable(working: str, answer: str | None) -> str:
    """The working less the markers that are meant for us, and then the answer."""
    text = VERDICT_LINE.sub("", MARKED_ANSWER.sub("", without_markers(working))).strip()
    if answer is None:
        return text
    separator = "\n\n" if "\n" in answer else " "
    return f"{text}\n\n**Answer:**{separator}{answer}".strip()


def _states(content: str, answer: str) -> bool:
    """Whether the answer is there by itself: 4 is not in 42, 4.5 or -4."""
    return re.search(rf"(?<![\w-])(?<!\d[.,]){re.escape(answer)}(?!\w|[.,]\d)", content, re.ASCII | re.I) is not None


def _finished(content: str, chat: Chat, is_cut_short: bool, reasoning_tokens: int) -> Reply:
    stop_at = min((content.index(stop) for stop in chat.stop if stop in content), default=None)
    finish_reason = "length" if is_cut_short and stop_at is None else "stop"
    return Reply(content=content[:stop_at], finish_reason=finish_reason, reasoning_tokens=reasoning_tokens)
