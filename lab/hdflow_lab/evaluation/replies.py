"""Finds the answer in a reply that nobody asked to mark one: that of `direct`, or of another server."""

import re

from hdflow import Result
from hdflow.events import DIRECT, Call
from hdflow.grading.text import DOUBT, same_text
from hdflow_lab.evaluation.stored import Record
from hdflow_lab.grading import calls, code
from hdflow_lab.problems import NOT_FOUND, Problem
from hdflow_worker import extract, without_thinking

_BETWEEN_SENTENCES = re.compile(r"\n+|(?<=[a-z\d*)%][.!?]) +(?=[A-Z][a-z']*,? )")
# `Let me know if you need more!`, `Shall I show another way?` and `(Note that tax is left out.)`.
_AFTERTHOUGHT = re.compile(
    r"""\W*(?:let\ me\ know|feel\ free|(?:i\ )?hope|if\ you|is\ there\ any|happy\ to|good\ luck|note\b).*
    | .*\?\W*""",
    re.VERBOSE | re.IGNORECASE,
)
# `**391**`, but no heading such as `**Step 2:**` or `**Check**:`.
_BOLD = re.compile(r"\*\*(?!step\b)(\S(?:[^*\n]{0,200}[^*:\s])?)\*\*(?!:)", re.IGNORECASE)
# A reply that answers first and explains after: `391`, `(B) Paris` or `No, since 9 is 3 times 3.`
_OPENING_ANSWER = re.compile(
    r"""[*$]*-?\d[\d,./]*%?[*.]*
    | \**\([A-Z]\)[^()]{0,60}
    | \**(?:Yes|No|True|False)\**(?:[,.!].*)?""",
    re.VERBOSE,
)


def given_answer(result: Result) -> str | None:
    return NOT_FOUND if result.found is False and result.answer is None else result.answer


def answer_of(problem: Problem, record: Record) -> str | None:
    """What a record is graded on."""
    result = record.result
    if problem.tools and result.reply:
        return calls.written(result.reply.tool_calls) if result.reply.finish_reason != "length" else None
    if result.found is not None or result.value is not None:
        return given_answer(result)
    last = next((event for event in reversed(record.events) if isinstance(event, Call)), None)
    reply = last.reply if last and last.stage == DIRECT and last.is_whole else ""
    # Where nothing is marked, `direct` gives no answer, or all of a reply of one line.
    is_unread = reply and result.answer in (None, without_thinking(reply).strip())
    return answer_in(reply, problem) if is_unread else result.answer


def answer_in(reply: str, problem: Problem) -> str | None:
    """The marked answer, or else what the reply concludes with. The gold plays no part in the choice."""
    text = without_thinking(reply)
    if problem.tests:
        return code.code_in(text).strip() or None
    if problem.grader == "json":
        return text.strip() or None
    answer = extract(text) or _conclusion(text)
    return NOT_FOUND if answer and same_text(NOT_FOUND, answer) else answer


def _conclusion(text: str) -> str | None:
    sentences = [sentence.strip() for sentence in _BETWEEN_SENTENCES.split(text) if re.search(r"\w", sentence)]
    while len(sentences) > 1 and _AFTERTHOUGHT.fullmatch(sentences[-1]):
        sentences.pop()
    if not sentences:
        return None
    first, last = sentences[0], sentences[-1]
    if not _BOLD.search(last) and _OPENING_ANSWER.fullmatch(first):
        return first
    if not _BOLD.search(last) and sum(bool(_BOLD.search(sentence)) for sentence in sentences) == 1:
        stressed = next(filter(_BOLD.search, sentences))
        last = last if re.fullmatch(r"[#\s]*\*\*[^\d*]+\*\*", stressed) else stressed  # That would be a title.
    bold: list[str] = _BOLD.findall(last)
    return bold[0] if len(bold) == 1 and not DOUBT.search(_BOLD.sub("", last)) else last
