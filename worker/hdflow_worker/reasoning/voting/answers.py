"""What a ballot needs to know of a kind of answer."""

from collections.abc import Mapping, Sequence
from typing import Protocol


class Answers(Protocol):
    @property
    def options(self) -> Mapping[str, str]:
        """The choices that the problem lists, by letter."""

    async def place(self, answer: str, groups: Sequence[Sequence[str]]) -> int | None:
        """The index of the group of answers with which this one agrees, if any."""

    def wording(self, spellings: Sequence[str]) -> str:
        """The one that the caller gets, of answers that agree."""

    def is_guessable(self, answer: str) -> bool:
        """Whether wrong trials could well share it."""
