"""The probabilities of the tokens that a call wrote."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple, Self

from hdflow.events import Call


class Logprob(NamedTuple):
    token: bytes
    """A token may hold only a part of a character."""
    logprob: float
    alternatives: Mapping[bytes, float]
    """The likeliest tokens in its place, itself included."""

    @classmethod
    def read(cls, entry: dict[str, Any]) -> Self:
        alternatives = dict(map(_pair, [*(entry.get("top_logprobs") or ()), entry]))
        return cls(*_pair(entry), alternatives)


@dataclass(frozen=True)
class Logprobs:
    tokens: tuple[Logprob, ...]

    @classmethod
    def of(cls, call: Call) -> Self | None:
        """Of all that it wrote, thinking included. None if the engine gave none."""
        return cls(tuple(map(Logprob.read, call.logprobs))) if call.logprobs else None

    @classmethod
    def of_span(cls, call: Call, start: int = 0, end: int | None = None) -> Self | None:
        """Of the tokens that overlap `call.reply[start:end]`. None unless the engine's tokens spell the reply.

        With no `end`, the token with which the model ended its reply is among them, if the engine sent it.
        """
        return cls.of_spans(call, [(start, end)])[0]

    @classmethod
    def of_spans(cls, call: Call, spans: Iterable[tuple[int, int | None]]) -> list[Self | None]:
        """The same for many spans, with the call's tokens read once."""
        tokens = written.tokens if (written := cls.of(call)) else ()
        # An engine may put white space of its own around the reply.
        at = b"".join(each.token for each in tokens).rfind(call.reply.strip().encode())
        edges = list(accumulate((len(each.token) for each in tokens), initial=0))

        def within(start: int, end: int | None) -> Self | None:
            first, last = (at + len(call.reply[:each].lstrip().encode()) for each in (start, end))
            inside = tokens[bisect_right(edges, first) - 1 : None if end is None else bisect_left(edges, last)]
            return cls(inside) if at >= 0 and inside else None

        return [within(*span) for span in spans]

    @property
    def joint(self) -> float:
        return sum(each.logprob for each in self.tokens)

    @property
    def mean(self) -> float:
        return self.joint / len(self.tokens)


def _pair(entry: dict[str, Any]) -> tuple[bytes, float]:
    return bytes(entry.get("bytes") or (entry.get("token") or "").encode()), entry.get("logprob") or 0.0
