"""Sends a reply while the engine writes it, and makes sure that what was sent is the reply."""

from typing import Any

from hdflow.events import DIRECT, Asking, Delta, Event, Started
from hdflow.result import Reply
from hdflow_service.errors import Refusal
from hdflow_service.openai.pieces import Calls, Fragment, Piece, Text


class LiveReply:
    """A call that breaks off is made again. The stream goes on if the new call repeats what was sent."""

    def __init__(self) -> None:
        self._call: int | None = None
        self._written = 0
        """The characters of content that this call has written."""
        self._scored = 0
        """The log probabilities that this call has given."""
        self._content = ""
        self._sent_scores = 0
        self._tool_calls: dict[int, dict[str, str]] = {}
        """The id, name and arguments that were sent, by the engine's index."""

    def add(self, event: Event | None) -> list[Piece]:
        """What this event adds to the reply. Raises `Refusal` if it contradicts what was sent."""
        match event:
            case Delta() if event.call == self._call:
                text = Text(self._new_text(event.text), self._new_scores(event.logprobs or []))
                return _pieces(text, [self._new_fragment(each) for each in event.tool_calls or ()])
            case Asking() if event.stage == DIRECT:
                if self._tool_calls:  # Their ids are random, so no call repeats them.
                    raise _interrupted()
                self._call, self._written, self._scored = event.call, 0, 0
            case Started():
                self._call = None
        return []

    def rest(self, reply: Reply) -> list[Piece]:
        """What is missing from the reply: all of it, unless it was a call's own text."""
        sent, whole = list(self._tool_calls.values()), reply.tool_calls or []
        if len(sent) > len(whole):
            raise _interrupted()
        fragments = []
        for index, call in enumerate(whole):
            fields = {"id": call["id"], "name": call["function"]["name"], "arguments": call["function"]["arguments"]}
            if index >= len(sent):
                fragments.append(Fragment(index, is_first=True, **fields))
            elif sent[index] != fields:
                missing = {name: _after(sent[index][name], text) for name, text in fields.items()}
                fragments.append(Fragment(index, is_first=False, **missing))
        text = Text(_after(self._content, reply.content or ""), (reply.logprobs or [])[self._sent_scores :])
        return _pieces(text, fragments) or ([text] if reply.content == "" else [])

    def _new_text(self, text: str) -> str:
        repeated = self._content[self._written : self._written + len(text)]
        new = _after(repeated, text)
        self._written += len(text)
        self._content += new
        return new

    def _new_scores(self, logprobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
        new = logprobs[self._sent_scores - self._scored :]
        self._scored += len(logprobs)
        self._sent_scores += len(new)
        return new

    def _new_fragment(self, fragment: dict[str, Any]) -> Fragment:
        """Some engines repeat the id in each fragment, and clients would join them all."""
        key, function = fragment.get("index", 0), fragment.get("function") or {}
        is_first = key not in self._tool_calls
        sent = self._tool_calls.setdefault(key, {"id": "", "name": "", "arguments": ""})
        fields = {name: function.get(name) or "" for name in ("name", "arguments")}
        fields["id"] = "" if sent["id"] else fragment.get("id") or ""
        for name, text in fields.items():
            sent[name] += text
        return Fragment(list(self._tool_calls).index(key), is_first, **fields)


def _pieces(text: Text, fragments: list[Fragment]) -> list[Piece]:
    pieces: list[Piece] = [text] if text.text or text.logprobs else []
    return [*pieces, Calls(fragments)] if fragments else pieces


def _after(sent: str, whole: str) -> str:
    if not whole.startswith(sent):
        raise _interrupted()
    return whole[len(sent) :]


def _interrupted() -> Refusal:
    message = "The reply broke off, and could not be taken up where it stopped. Send the request again."
    return Refusal(502, "reply_interrupted", message)
