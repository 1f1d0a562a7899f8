"""The items of a response's output, each with the events that say how it grows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from hdflow_service.openai.pieces import Fragment

Json = dict[str, Any]


class OutputItem(ABC):
    type: str

    def __init__(self, id: str, index: int) -> None:
        self.status = "in_progress"
        self._id = id
        self._index = index
        self._texts: list[str] = []

    def json(self) -> Json:
        return {"type": self.type, "id": self._id, "status": self.status} | self._fields()

    def begin(self) -> Iterator[Json]:
        yield {"type": "response.output_item.added", "output_index": self._index, "item": self.json()}

    def end(self, status: str) -> Iterator[Json]:
        self.status = status
        yield {"type": "response.output_item.done", "output_index": self._index, "item": self.json()}

    @abstractmethod
    def _fields(self) -> Json: ...

    def _event(self, kind: str, **fields: object) -> Json:
        return {"type": f"response.{kind}", "item_id": self._id, "output_index": self._index} | fields


class FunctionCall(OutputItem):
    type = "function_call"
    _call_id = _name = ""

    def identify(self, fragment: Fragment) -> None:
        self._call_id += fragment.id
        self._name += fragment.name

    def write(self, arguments: str) -> Json:
        self._texts.append(arguments)
        return self._event("function_call_arguments.delta", delta=arguments)

    def end(self, status: str) -> Iterator[Json]:
        yield self._event("function_call_arguments.done", name=self._name, arguments="".join(self._texts))
        yield from super().end(status)

    def _fields(self) -> Json:
        return {"call_id": self._call_id, "name": self._name, "arguments": "".join(self._texts)}


class Prose(OutputItem):
    """An item with one part, of text. Each kind has its own names for the same things."""

    part_type: str
    text_event: str
    part_event = "content_part"
    position = "content_index"

    def begin(self) -> Iterator[Json]:
        yield from super().begin()
        yield self._event(f"{self.part_event}.added", part=self._part())

    def write(self, text: str) -> Json:
        self._texts.append(text)
        return self._event(f"{self.text_event}.delta", delta=text)

    def end(self, status: str) -> Iterator[Json]:
        yield self._event(f"{self.text_event}.done", **self._written())
        yield self._event(f"{self.part_event}.done", part=self._part())
        yield from super().end(status)

    def _written(self) -> Json:
        return {"text": "".join(self._texts)}

    def _part(self) -> Json:
        return {"type": self.part_type} | self._written()

    def _parts(self) -> list[Json]:
        return [] if self.status == "in_progress" else [self._part()]

    def _event(self, kind: str, **fields: object) -> Json:
        return super()._event(kind, **fields) | {self.position: 0}


class Reasoning(Prose):
    type = "reasoning"
    part_type = text_event = "reasoning_text"

    def _fields(self) -> Json:
        return {"summary": [], "content": self._parts()}


class Summary(Prose):
    type = "reasoning"
    part_type = "summary_text"
    text_event = "reasoning_summary_text"
    part_event = "reasoning_summary_part"
    position = "summary_index"

    def _fields(self) -> Json:
        return {"summary": self._parts()}


class Message(Prose):
    type = "message"
    part_type = text_event = "output_text"

    def __init__(self, id: str, index: int) -> None:
        super().__init__(id, index)
        self._logprobs: list[Json] = []

    def write(self, text: str, logprobs: Sequence[Json] = ()) -> Json:
        scores = [_score(each) | {"top_logprobs": [*map(_score, each.get("top_logprobs") or ())]} for each in logprobs]
        self._logprobs += scores
        return super().write(text) | {"logprobs": scores}

    def _written(self) -> Json:
        return super()._written() | {"logprobs": list(self._logprobs)}

    def _part(self) -> Json:
        return super()._part() | {"annotations": []}

    def _fields(self) -> Json:
        return {"role": "assistant", "content": self._parts()}


def _score(entry: Json) -> Json:
    """Here a token must have its bytes, which a chat completion may leave out."""
    return {
        "token": entry["token"],
        "logprob": entry["logprob"],
        "bytes": entry.get("bytes") or [*entry["token"].encode()],
    }
