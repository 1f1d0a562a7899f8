"""HumanEval (Chen et al., 2021): write a Python function from its docstring.

The service gets only the examples that the docstring shows. The publisher's tests grade, unseen.
"""

import ast
import gzip
import json
import re
import warnings
from collections.abc import Iterator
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
    return (task(json.loads(line)) for line in gzip.decompress(data.read("humaneval/HumanEval.jsonl.gz")).splitlines())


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
