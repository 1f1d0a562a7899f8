"""What a reply is made of, in the terms of neither API."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hdflow.result import Result


@dataclass(frozen=True)
class Thought:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    logprobs: Sequence[dict[str, Any]] = ()


@dataclass(frozen=True)
class Fragment:
    """What is added to one tool call."""

    index: int
    is_first: bool
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Calls:
    fragments: list[Fragment]


@dataclass(frozen=True)
class End:
    """A job's last piece, whether or not it succeeded."""

    result: Result


Piece = Thought | Text | Calls | End
