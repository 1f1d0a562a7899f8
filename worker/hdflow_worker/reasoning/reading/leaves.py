"""The fields of a JSON value, by JSON Pointer: each part of it that holds no other."""

import copy
import re
from collections.abc import Iterator, Mapping
from typing import Any

from hdflow_worker.reasoning.reading.fields import DECODER

STRING = r'"(?:[^"\\]|\\.)*+"'
WRITTEN = re.compile(
    rf"""{STRING}\s*+: | (?P<leaf> {STRING} | [-+.\w]++ | \[\s*+\] | \{{\s*+\}} ) [\s\]}}]*+ ,?""",
    re.VERBOSE | re.DOTALL,
)
"""A name, or else a value with what closes it."""


def leaves(value: Any, pointer: str = "") -> Iterator[tuple[str, Any]]:
    if not (value and isinstance(value, dict | list)):
        yield pointer, value
        return
    for step, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(part, pointer + pointer_to(str(step)))


def pointer_to(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")


def steps_of(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def with_leaves(value: Any, changes: Mapping[str, Any]) -> Any:
    root = [copy.deepcopy(value)]
    for pointer, leaf in changes.items():
        holder: Any = root
        key: str | int = 0
        for step in steps_of(pointer):
            holder = holder[key]
            key = int(step) if isinstance(holder, list) else step
        holder[key] = leaf
    return root[0]


def spans_in(text: str) -> dict[str, tuple[int, int]]:
    """Where a text wrote each field of its JSON, from within any quote to the comma that follows.

    So the last field of a list includes the choice to end that list.
    """
    start = min((text.index(mark) for mark in "{[" if mark in text), default=len(text) - len(text.lstrip()))
    try:
        value, end = DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return {}
    written = [found for found in WRITTEN.finditer(text, start, end) if found["leaf"]]
    spans = [(found.start() + found[0].startswith('"'), found.end()) for found in written]
    pointers = [pointer for pointer, _ in leaves(value)]
    # They differ where an object repeats a name.
    return dict(zip(pointers, spans, strict=True)) if len(pointers) == len(spans) else {}
