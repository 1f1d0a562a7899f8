"""Grades an answer that is code, by tests that run below it in the sandbox."""

import re

from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox

_FENCED = re.compile(r"^[ \t]*```[\w+-]*[ \t]*\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)
_DEFINITION = re.compile(r"^(?:async def|def|class) ", re.MULTILINE)

# A module of its own keeps a `__main__` block from running, and lets dataclasses find their module.
_CHECK = """import sys, types


def check(answer: str) -> bool:
    module = sys.modules["solution"] = types.ModuleType("solution")
    for source in ({stub!r}, answer, {tests!r}):
        exec(source, vars(module))
    return True
"""


def code_in(text: str) -> str:
    """The last fence that defines something, since an example of its use may follow. With no fence, the text."""
    fences: list[str] = _FENCED.findall(text) or [text]
    return next(filter(_DEFINITION.search, reversed(fences)), fences[-1])


def syntax_check(tests: str) -> str:
    """A check that loads only if the tests are Python."""
    return f"compile({tests!r}, 'tests', 'exec')\ndef check(answer): return True"


async def by_tests(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    return await sandbox.passes(_CHECK.format(stub="", tests=problem.tests), code_in(answer))


async def as_completion(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """The answer may lean on the imports and functions of the code that the problem shows."""
    return await sandbox.passes(_CHECK.format(stub=code_in(problem.problem), tests=problem.tests), code_in(answer))
