"""Decides whether an answer is right."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Literal

from hdflow.grading.forms import is_too_long
from hdflow_lab.benchmarks import checkmate, p3, sonnets
from hdflow_lab.grading import calls, code, match, records, spans
from hdflow_lab.problems import NOT_FOUND, Problem
from hdflow_lab.sandbox import Sandbox


@dataclass(frozen=True)
class Grader:
    grade: Callable[[Problem, str, Sandbox], Awaitable[bool]]
    needs: Literal["answer", "check", "tests"] = "answer"
    """The field of a problem that it grades by."""


async def _by_check(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    return await sandbox.passes(problem.check or "", answer)


# Users' files and saved runs hold these names.
GRADERS = {
    "answer": Grader(match.by_form),
    "check": Grader(_by_check, needs="check"),
    "tests": Grader(code.by_tests, needs="tests"),
    "completion": Grader(code.as_completion, needs="tests"),
    "calls": Grader(calls.grade),
    "label": Grader(spans.as_label),
    "json": Grader(records.grade),
    "span": Grader(spans.as_span),
    "cells": Grader(spans.as_cells),
    "rounded": Grader(match.as_rounded),
    "approximate": Grader(match.as_approximate),
    "math": Grader(match.as_mathematics),
    "expression": Grader(match.as_expression),
    "simplified": Grader(match.as_simplified),
    "factors": Grader(match.as_factors),
    "set": Grader(match.as_set),
    "digits": Grader(match.as_digits),
    "puzzle": Grader(p3.grade, needs="check"),
    "checkmate": Grader(checkmate.grade),
    "sonnet": Grader(sonnets.grade),
}


async def grade(problem: Problem, answer: str | None, sandbox: Sandbox) -> bool:
    if answer is None or not answer.strip():
        return False
    if NOT_FOUND in (answer, problem.answer):
        return answer == problem.answer
    for each in (problem, *(replace(problem, answer=other) for other in problem.other_answers)):
        if await _is_right(each, answer, sandbox):
            return True
    return False


def grade_fields(problem: Problem, answer: str) -> dict[str, bool]:
    """Where the gold is JSON: whether each field is right, by JSON Pointer."""
    if problem.grader != "json" or problem.answer == NOT_FOUND:
        return {}
    return records.by_field(problem, "" if is_too_long(problem.answer or "", answer) else answer)


async def _is_right(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    grader = GRADERS[problem.grader]
    if grader.needs == "answer" and is_too_long(problem.answer or "", answer):
        return False
    try:
        return await grader.grade(problem, answer, sandbox)
    except ValueError:  # An illegal move, or a number with more digits than Python reads.
        return answer == problem.answer
