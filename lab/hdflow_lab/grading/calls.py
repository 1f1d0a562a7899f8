"""Grades tool calls by the values that are accepted for each argument, in BFCL's format.

A gold answer is a JSON list of `{FUNCTION: {ARGUMENT: [VALUE, ...]}}`. Where `""` is accepted, the argument may be
left out. An object among the values has a list of accepted values for each of its own names.
"""

import json
import re
from typing import Any

from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox

# `New York, NY` is `new-york ny`, and `x**2` is `x^2`. A sign or a decimal point counts: `-1.5` is not `15`.
_IGNORED = re.compile(
    r"""[\s,/_*^]
    | (?<=\w)- | -(?!\d)
    | (?<!\d)\. | \.(?!\d)""",
    re.VERBOSE,
)


def written(tool_calls: list[dict[str, Any]] | None) -> str:
    """A reply's calls as an answer: a JSON list of their names and arguments."""
    functions = (call.get("function") or {} for call in tool_calls or ())
    calls = [{"name": each.get("name"), "arguments": _parsed(each.get("arguments") or "{}")} for each in functions]
    return json.dumps(calls, ensure_ascii=False)


async def grade(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """Each accepted call is made once, in any order, and no other."""
    accepted, calls = json.loads(problem.answer or "[]"), _parsed(answer)
    if not isinstance(calls, list) or len(calls) != len(accepted):
        return False
    return _can_pair([{at for at, call in enumerate(calls) if _is_call(call, gold)} for gold in accepted])


def _parsed(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return text


def _can_pair(choices: list[set[int]]) -> bool:
    """Whether each set can have a member of its own. Taking the first that fits may take another's only one."""
    holders: dict[int, int] = {}

    def seat(chooser: int, tried: set[int]) -> bool:
        for member in choices[chooser]:
            if member not in tried:
                tried.add(member)
                if member not in holders or seat(holders[member], tried):
                    holders[member] = chooser
                    return True
        return False

    return all(seat(chooser, set()) for chooser in range(len(choices)))


def _is_call(call: Any, gold: dict[str, Any]) -> bool:
    [(name, arguments)] = gold.items()
    return isinstance(call, dict) and call.get("name") == name and _fits(_parsed(call.get("arguments")), arguments)


def _fits(value: Any, accepted: Any) -> bool:
    if isinstance(accepted, dict):
        return (
            isinstance(value, dict)
            and value.keys() <= accepted.keys()
            and all(_is_given_rightly(value, name, values) for name, values in accepted.items())
        )
    if isinstance(accepted, list):
        return isinstance(value, list) and len(value) == len(accepted) and all(map(_fits, value, accepted))
    if isinstance(accepted, str):
        return isinstance(value, str) and _folded(value) == _folded(accepted)
    return isinstance(value, bool) == isinstance(accepted, bool) and bool(value == accepted)


def _is_given_rightly(given: dict[str, Any], name: str, values: Any) -> bool:
    choices = values if isinstance(values, list) else [values]
    return any(_fits(given[name], choice) for choice in choices) if name in given else "" in choices


def _folded(text: str) -> str:
    return _IGNORED.sub("", text).casefold().replace("'", '"')
