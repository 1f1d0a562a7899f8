"""HumanEval (Chen et al., 2021): write a Python function from its docstring.

The service gets only the examples that the docstring shows, and the publisher's tests grade, unseen. In the split
`halved` it gets every other one of those tests, and the rest grade.
"""

import ast
import builtins
import gzip
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import Problem, phrased

INSTRUCTION = "Give the final answer as the whole code in one fence, with its imports and any other function above."

# `>>> add(1, 2)` with `3` on the next line, or `add(1, 2) => 3`.
_EXAMPLE = re.compile(
    r"""\b(?P<call>\w+\(.*\))
    (?: [ ]*(?:==>?|=>|->|\u279e|\#[ ]*(?:=>|returns?)|(?:should[ ])?returns?)[ ]* | [ ]*\n[ ]* )
    (?P<value>.+)""",
    re.VERBOSE,
)


def load(data: Data, split: str) -> Iterator[Problem]:
    rows = map(json.loads, gzip.decompress(data.read("humaneval/HumanEval.jsonl.gz")).splitlines())
    return map(halved if split == "halved" else task, rows)


def task(row: dict[str, Any]) -> Problem:
    stub, name = row["prompt"].strip(), row["entry_point"]
    return Problem(
        problem=phrased(f"Complete the function `{name}`.\n\n```python\n{stub}\n```", INSTRUCTION),
        tests=f"{row['test'].strip()}\n\n\ncheck({name})",
        shown_tests="\n".join(_examples(stub, name)) or f"assert callable({name})",
        grader="completion",
        subject="humaneval",
        origin=row["task_id"],
    )


def halved(row: dict[str, Any]) -> Problem:
    """With too few asserts to share, the problem stays as it is."""
    problem, name = task(row), row["entry_point"]
    tests = ast.parse(problem.tests or "")
    [check] = (node for node in tests.body if isinstance(node, ast.FunctionDef) and node.name == "check")
    if not (shown := [node for node in check.body if isinstance(node, ast.Assert) and _stands_alone(node)][1::2]):
        return problem
    check.body = [node for node in check.body if node not in shown]
    lines = (re.sub(r"\bcandidate\(", f"{name}(", f"assert {ast.unparse(node.test)}") for node in shown)
    return replace(problem, tests=ast.unparse(tests), shown_tests="\n".join(lines))


def _stands_alone(test: ast.Assert) -> bool:
    return {node.id for node in ast.walk(test.test) if isinstance(node, ast.Name)} - set(dir(builtins)) == {"candidate"}


def _examples(stub: str, name: str) -> Iterator[str]:
    """Those in which the arguments and the value are literals. A float is left out, since examples round it."""
    for start in re.finditer(rf"(?<!def )\b{name}\(", stub):
        if example := _EXAMPLE.match(stub, start.start()):
            try:
                with warnings.catch_warnings(action="ignore"):
                    ast.literal_eval(example["call"].removeprefix(name))
                    value = ast.literal_eval(example["value"].strip().removesuffix("."))
            except (SyntaxError, ValueError):
                continue
            if not isinstance(value, float):
                yield f"assert {example['call']} == {value!r}"
