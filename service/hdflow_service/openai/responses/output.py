"""Gathers a reply's pieces into output items. Streamed and whole responses are both made here."""

from collections import Counter
from collections.abc import Generator, Iterator
from typing import TypeVar

from hdflow.result import Result
from hdflow_service.openai.live_reply import LiveReply
from hdflow_service.openai.pieces import Calls, End, Fragment, Piece, Text, Thought
from hdflow_service.openai.responses.output_items import (
    FunctionCall,
    Json,
    Message,
    OutputItem,
    Prose,
    Reasoning,
    Summary,
)
from hdflow_service.openai.responses.shapes import item_id, status_of

Kind = TypeVar("Kind", bound=OutputItem)
ProseKind = TypeVar("ProseKind", bound=Prose)


class Output:
    """Thinking or text ends when something else begins. Calls stay open to the end, since engines may mix them."""

    def __init__(self, job_id: str, as_summary: bool) -> None:
        self._job_id = job_id
        self._thinking: type[Prose] = Summary if as_summary else Reasoning
        self._items: list[OutputItem] = []
        self._counts: Counter[str] = Counter()
        self._prose: Prose | None = None
        self._calls: dict[int, FunctionCall] = {}

    def json(self) -> list[Json]:
        return [item.json() for item in self._items]

    def add(self, piece: Piece) -> Iterator[Json]:
        """The events that this piece comes to."""
        match piece:
            case Thought(text):
                thinking = yield from self._turn_to(self._thinking)
                yield thinking.write(text)
            case Text(text, logprobs) if text or logprobs or not self._calls:
                message = yield from self._turn_to(Message)
                if text or logprobs:
                    yield message.write(text, logprobs)
            case Calls(fragments):
                yield from self._end_prose()
                for fragment in fragments:
                    yield from self._add_to_call(fragment)
            case End(result):
                status = "completed" if status_of(result) == "completed" else "incomplete"
                for item in self._items:
                    if item.status == "in_progress":
                        yield from item.end(status)

    def _turn_to(self, kind: type[ProseKind]) -> Generator[Json, None, ProseKind]:
        if isinstance(self._prose, kind):
            return self._prose
        yield from self._end_prose()
        self._prose = prose = self._new(kind)
        yield from prose.begin()
        return prose

    def _end_prose(self) -> Iterator[Json]:
        if self._prose:
            yield from self._prose.end("completed")
        self._prose = None

    def _add_to_call(self, fragment: Fragment) -> Iterator[Json]:
        if fragment.is_first:
            self._calls[fragment.index] = self._new(FunctionCall)
        call = self._calls[fragment.index]
        call.identify(fragment)
        if fragment.is_first:
            yield from call.begin()
        if fragment.arguments:
            yield call.write(fragment.arguments)

    def _new(self, kind: type[Kind]) -> Kind:
        item = kind(item_id(kind.type, self._job_id, self._counts[kind.type]), len(self._items))
        self._counts[kind.type] += 1
        self._items.append(item)
        return item


def whole_output(result: Result, thinking: str, as_summary: bool = False) -> list[Json]:
    """Empty unless the job has succeeded."""
    output = Output(result.id, as_summary)
    if result.status == "succeeded" and result.reply:
        thoughts = [Thought(thinking)] if thinking else []
        for piece in (*thoughts, *LiveReply().rest(result.reply), End(result)):
            list(output.add(piece))
    return output.json()
