"""JSON Lines of `{"messages": [...]}`. It is read a line at a time, since the paper's would take a gigabyte."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hdflow_lab.errors import LabError
from hdflow_lab.problem_file import refuse

ROLES = ("system", "user", "assistant")
THINKING = "reasoning_content"
NAMES_FOR_THINKING = (THINKING, "reasoning", "thinking")
_ID = re.compile(r"[0-9a-f]{16}(-\d+)?")
"""As `hdflow collect` writes one."""

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Pair:
    origin: str
    messages: Messages
    """The query, and last the answer, which may have the model's thinking under `THINKING`."""
    problem_id: str | None = None


def read_pairs(path: Path) -> Iterator[Pair]:
    """Yields the good rows, and then raises one error that names the bad ones."""
    faults = []
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                origin = f"{path.name}, line {number}"
                try:
                    yield _pair(origin, line)
                except ValueError as error:
                    faults.append(f"{origin}: {error}.")
    refuse(faults)


def fingerprint(path: Path) -> str:
    """Checks every row. Saving the same pairs in another way does not change it."""
    digest, count = hashlib.sha256(), 0
    for pair in read_pairs(path):
        digest.update(json.dumps(pair.messages).encode())
        count += 1
    if not count:
        raise LabError(f"{path} has no pairs.")
    return digest.hexdigest()[:16]


def _pair(origin: str, line: str) -> Pair:
    if re.search("[\0\ud800-\udfff]", line):
        raise ValueError("it is not UTF-8. Save the file as that")
    try:
        row = _folded(json.loads(line, strict=False))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not one whole JSON object ({str(error).replace('line 1 ', '')})") from None
    if not isinstance(turns := row.get("messages"), list):
        raise ValueError('a line must be one object, such as {"messages": [{"role": "user", "content": "..."}, ...]}')
    messages = [_message(number, _folded(turn)) for number, turn in enumerate(turns, 1)]
    if not any(message["role"] == "user" for message in messages):
        raise ValueError("no message is the user's")
    if messages[-1]["role"] != "assistant" or not messages[-1]["content"].strip():
        raise ValueError("the last message must be the assistant's answer, and not empty")
    if thinking := next(filter(None, map(_folded(turns[-1]).get, NAMES_FOR_THINKING)), None):
        if not isinstance(thinking, str) or re.search("[\ud800-\udfff]", thinking):
            raise ValueError("the thinking of the last message is not text")
        messages[-1][THINKING] = thinking
    problem_id = str(row.get("problem_id"))
    return Pair(origin, messages, problem_id[:16] if _ID.fullmatch(problem_id) else None)


def _message(number: int, turn: dict[str, Any]) -> dict[str, str]:
    role, content = str(turn.get("role")).strip().lower(), turn.get("content")
    if role not in ROLES:
        raise ValueError(f"message {number} has the role {role[:40]!r}, not one of {', '.join(ROLES)}")
    if not isinstance(content, str) or re.search("[\ud800-\udfff]", content):
        raise ValueError(f"the `content` of message {number} is not text")
    if turn.get("tool_calls"):
        raise ValueError(f"message {number} has tool calls, and only text is tuned on")
    return {"role": role, "content": content}


def _folded(value: object) -> dict[str, Any]:
    return {name.strip().lower(): inner for name, inner in value.items()} if isinstance(value, dict) else {}
