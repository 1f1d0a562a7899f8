"""Decides whether an answer is right."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from hdflow_lab.benchmarks import checkmate, p3, sonnets
from hdflow_lab.grading import calls, code, match
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox

MAX_EXTRA_CHARS = 4000
"""An answer that is this much over twice the length of its gold is wrong, unread."""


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
    grader = GRADERS[problem.grader]
    if answer is None or not answer.strip():
        return False
    if grader.needs == "answer" and len(answer) > 2 * len(problem.answer or "") + MAX_EXTRA_CHARS:
        return False
    try:
        return await grader.grade(problem, answer, sandbox)
    except ValueError:  # An illegal move, or a number with more digits than Python reads.
        return answer == problem.answer
