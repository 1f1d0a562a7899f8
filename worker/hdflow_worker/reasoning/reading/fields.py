"""The parts of a JSON value on which trials can be expected to agree."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

Path = tuple[str, ...]

COMMENTARY = re.compile(
    r"""(?: \A | [_\ -] | (?<=[a-z])(?=[A-Z]) )
    (?i: reason(?:ing)? | rationale | explanation | justification | thought | thinking | analysis | working
       | step | summary | comment | note | why ) s? \Z      # reason, chain_of_thought, shortSummary""",
    re.VERBOSE,
)
SENTENCES = re.compile(
    r"""(?=\S+\s+\S+\s+\S+\s+\S+\s+\S) (?=.*\s[a-z]{2,}\s) .*[.!?] ["')]?      # It is due in March.
    | .{10,}[\u3002\uff01\uff1f]""",
    re.VERBOSE | re.DOTALL,
)
LONGEST_SCAN = 40_000
MOST_STARTS = 200


def is_free(value: Any, name: str = "") -> bool:
    """Whether it is text that no two trials would word alike."""
    if isinstance(value, list):
        return bool(value) and all(is_free(each, name) for each in value)
    if not isinstance(value, str):
        return False
    # Under such a name, one word is still a code: {"reason": "fraud"}.
    return bool(SENTENCES.fullmatch(value.strip()) or (COMMENTARY.search(name) and len(value.split()) != 1))


def voted_fields(value: Any) -> dict[Path, Any]:
    """Each field by its path, less free text and nulls. A list is one field, and so is a value that has no others."""
    leaves = dict(_leaves(value, ()))
    names = {path: path[-1] if path else "" for path in leaves}
    stated = {path: each for path, each in leaves.items() if each is not None and not is_free(each, names[path])}
    # With nothing but commentary beside them, nulls are the answer: {"total": null, "reason": "None is given."}
    meant = {path: each for path, each in leaves.items() if not COMMENTARY.search(names[path])}
    return stated or (meant if meant and all(each is None for each in meant.values()) else {(): value})


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _leaves(each, (*path, name))
    else:
        yield path, value


def with_field(value: Any, path: Path, donor: Any) -> Any:
    """A copy of the value, with the field at that path as the donor has it, or lacks it."""
    if not (path and isinstance(value, dict) and isinstance(donor, dict)):
        return donor
    name = path[0]
    if name not in donor:
        return {key: each for key, each in value.items() if key != name}
    return value | {name: with_field(value.get(name), path[1:], donor[name])}


def as_text(value: Any) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else as_json(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def is_json(text: str) -> bool:
    try:
        from_json(text)
    except ValueError:
        return False
    return True


def values_in(text: str) -> list[Any]:
    """The objects and lists that a text holds, the last first. Those inside another do not count."""
    text, found, end = text[-LONGEST_SCAN:], [], 0
    decoder = json.JSONDecoder(parse_constant=_refuse, strict=False)
    starts = (start.start() for start in re.finditer(r"[{\[]", text) if start.start() >= end)
    for _, start in zip(range(MOST_STARTS), starts, strict=False):
        try:
            value, end = decoder.raw_decode(text, start)
            found.append(value)
        except json.JSONDecodeError as fault:
            # A part of something that was cut off is not the value.
            end = fault.pos
        except (ValueError, RecursionError):
            continue
    return found[::-1]


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON.")
