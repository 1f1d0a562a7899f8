"""What a policy knows of a job."""

from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple, get_args

Kind = Literal["words", "program", "thinking", "workflow"]
DRAFTS: tuple[Kind, ...] = ("words", "program")
LARGER = "larger"
LARGER_PREFIX = f"{LARGER}_"
"""Before a method's name, where the larger model runs it."""
SURVEY_GROUPS = (*get_args(Kind), LARGER)


class Offer(NamedTuple):
    """A method on one of the models, as a policy knows it."""

    name: str
    kind: Kind = "words"
    is_larger: bool = False
    """Whether the larger model runs it."""

    @property
    def is_draft(self) -> bool:
        return self.kind in DRAFTS


class Vote(NamedTuple):
    """A trial that has ended."""

    method: Offer
    candidate: Hashable | None
    """Equal for answers that mean the same. None if the trial gave no answer."""
    tokens: int
    is_guessable: bool = False
    """Whether wrong trials could well share the answer, as with an option's letter."""
    program: str | None = None
    """A fingerprint of the program that printed the answer."""
    logprob: float | None = None
    """The mean log-probability of the trial's tokens."""
    digits: int = 0
    """Those of the problem's longest number."""


def by_candidate(votes: Iterable[Vote]) -> dict[Hashable, list[Vote]]:
    """Each candidate's votes, the earliest candidate first. Copies of one program are one vote."""
    groups: dict[Hashable, list[Vote]] = {}
    for vote in votes:
        if vote.candidate is not None:
            group = groups.setdefault(vote.candidate, [])
            if vote.program is None or all(vote.program != other.program for other in group):
                group.append(vote)
    return groups
