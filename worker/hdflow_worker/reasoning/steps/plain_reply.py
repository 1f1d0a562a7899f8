"""The assistant's turn as it follows from the result, with no call to the model."""

import re
import uuid
from typing import Any

from hdflow.job import Chat
from hdflow.result import Reply, Solution
from hdflow_worker.reasoning.answers import ToolCalls
from hdflow_worker.reasoning.answers.record import Record
from hdflow_worker.reasoning.reading.fields import as_json
from hdflow_worker.reasoning.reading.program import fenced
from hdflow_worker.reasoning.reading.rewritten import bare_reply
from hdflow_worker.reasoning.reading.sections import without_markers
from hdflow_worker.reasoning.runtime.context import Context

# Within a line, only capitals tell the marker from a phrase such as "to get the final answer: add them".
ANSWER_MARKER = r"^[#*_ ]{0,8}(?i:final[ _]answer)[*_ ]{0,3}(?::|$)|[*_ ]{0,3}FINAL[ _]ANSWER[*_ ]{0,3}:"
ANSWER_BELOW = r'[*_ ]{0,8}(?:\n|```|""")(?s:.*)'
MARKED_ANSWER = re.compile(rf"(?:{ANSWER_MARKER})(?:{ANSWER_BELOW}|.*)", re.MULTILINE)
VERDICT_LINE = re.compile(r"[#*_ ]{0,8}FINAL[ _](?:ASSESSMENT|EVALUATION)\W{0,12}(?:is\W{1,6})?(?:YES|NO)\b.*", re.I)


def plain_reply(context: Context, chat: Chat, solution: Solution) -> Reply:
    form, answer = context.answer, solution.answer
    if answer is not None and isinstance(form, ToolCalls) and solution.value:
        reply = _calling(solution.value)
    elif answer is not None and isinstance(form, Record) and form.function:
        reply = _calling([{"name": form.function["name"], "arguments": solution.value}])
    elif answer is not None and isinstance(form, ToolCalls | Record):
        reply = Reply(
            content=before_stop(answer, chat.stop) if isinstance(form, ToolCalls) else as_json(solution.value)
        )
    elif chat.response_format or form.constraint:
        reply = Reply(content="", finish_reason="length")
    else:
        is_cut_short = bool(solution.stopped_by) or answer is None
        reply = Reply(content=_content(context, chat, solution), finish_reason="length" if is_cut_short else "stop")
    reply.reasoning_tokens = context.journal.usage.completion_tokens
    return reply


def bare(context: Context, answer: str) -> str | None:
    return bare_reply(f"{context.prompt.instructions}\n{context.request.problem}", answer)


def readable(working: str) -> str:
    """Less the markers that are meant for us."""
    return VERDICT_LINE.sub("", MARKED_ANSWER.sub("", without_markers(working))).strip()


def before_stop(content: str, stops: list[str]) -> str:
    return content[: min((content.index(stop) for stop in stops if stop in content), default=None)]


def _content(context: Context, chat: Chat, solution: Solution) -> str:
    """A stop sequence ends the working. The answer follows all the same, joined in a way that holds no stop."""
    working, answer = before_stop(readable(solution.explanation or ""), chat.stop).strip(), solution.answer
    if answer is None:
        return "" if context.answer.labels else working
    if context.answer.is_code:
        ways = [fenced(answer)]
    elif context.answer.kind or context.request.proposed_answer is not None:
        ways = [answer]
    elif alone := bare(context, answer):
        ways = [alone]
    else:
        gaps = ("\n\n", "\n", " ")
        labels = ("**Answer:**\n\n" if "\n" in answer else "**Answer:** ", "")
        ways = [f"{working}{gap}{label}{answer}".strip() for label in labels for gap in gaps]
    return next((way for way in ways if before_stop(way, chat.stop) == way), before_stop(answer, chat.stop))


def _calling(calls: list[dict[str, Any]]) -> Reply:
    tool_calls = [
        {
            "id": f"call_{uuid.uuid4().hex[:24]}",
            "type": "function",
            "function": {"name": call["name"], "arguments": as_json(call["arguments"])},
        }
        for call in calls
    ]
    return Reply(content=None, tool_calls=tool_calls, finish_reason="tool_calls")
