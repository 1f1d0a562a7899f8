"""A response as server-sent events."""

from collections.abc import Iterable

from pydantic_core import to_json

from hdflow.result import Error, Result
from hdflow_service.openai.outcome import NoReply
from hdflow_service.openai.pieces import End, Piece
from hdflow_service.openai.responses.output import Output
from hdflow_service.openai.responses.output_items import Json
from hdflow_service.openai.responses.record import Record
from hdflow_service.openai.responses.shapes import status_of
from hdflow_service.openai.responses.translation import in_own_terms


class Events:
    """The `Encoder` of responses. To resume, it writes the events again and leaves out those up to `after`."""

    is_resumable = True

    def __init__(self, record: Record, after: int = -1) -> None:
        self._record = record
        self._output = Output(record.job.id, record.as_summary)
        self._after = after
        self._count = 0

    def opening(self) -> bytes:
        request = self._record.job.request
        running = Result(id=self._record.job.id, status="running", mode=request.mode, metadata=request.metadata)
        if not request.background:
            return self._frames([self._state("created", running), self._state("in_progress", running)])
        queued = running.model_copy(update={"status": "queued"})
        states = (("created", queued), ("queued", queued), ("in_progress", running))
        return self._frames(self._state(*state) for state in states)

    def encode(self, choice: int, piece: Piece) -> bytes:
        if not isinstance(piece, End):
            return self._frames(self._output.add(piece))
        if piece.result.status == "cancelled":  # The API has no event for that.
            raise NoReply(piece.result)
        return self._frames([*self._output.add(piece), self._state(status_of(piece.result), piece.result)])

    def closing(self) -> bytes:
        return b""

    def failure(self, error: Error) -> bytes:
        """The specification has the error's fields at the top, and the SDKs raise only if they are under `error`."""
        error = in_own_terms(error)
        self._count = max(self._count, self._after + 1)
        return self._frames([error.model_dump() | {"type": "error", "error": error}])

    def _state(self, name: str, result: Result) -> Json:
        return {"type": f"response.{name}", "response": self._record.response(result, self._output.json())}

    def _frames(self, events: Iterable[Json]) -> bytes:
        frames = bytearray()
        for event in events:
            if self._count > self._after:
                data = to_json(event | {"sequence_number": self._count})
                frames += b"event: %b\ndata: %b\n\n" % (event["type"].encode(), data)
            self._count += 1
        return bytes(frames)
