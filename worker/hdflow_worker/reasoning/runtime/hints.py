"""What a preset has learnt that bears on one request."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    """A solved request that is like the one at hand."""

    problem: str
    """With its documents, if it had any."""
    answer: str | None
    """A label, a record's JSON or a bare answer. None if the documents did not hold it."""
    working: str = ""


@dataclass(frozen=True)
class TrackRecord:
    """How one model did on problems like the one at hand."""

    model: str
    chances: Mapping[str, float]
    """For each method that needed no second, the chance that its answer is right."""


@dataclass(frozen=True)
class Hints:
    examples: tuple[Example, ...] = ()
    """The most alike comes last, next to the request."""
    shortlist: tuple[str, ...] = ()
    """The labels that the model is to choose among, if not all of them."""
    is_for_larger: bool = False
    """Whether only the larger model is shown the examples, since the other was tuned without them."""
    record: TrackRecord | None = None
