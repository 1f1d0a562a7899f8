"""The Python client, sync and async."""

import time
from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from contextlib import aclosing, closing
from os import PathLike
from typing import Any, Self, TypedDict, Unpack

import httpx
from httpx_sse import EventSource

from hdflow import wire
from hdflow.errors import APIError, http_status
from hdflow.events import Ended, Event, Trace
from hdflow.files import File
from hdflow.material import Document
from hdflow.request import Options
from hdflow.result import Result
from hdflow.values import Schema, typed

DEFAULT_URL = "http://127.0.0.1:8000"
_CUT_SHORT = "The event stream ended before the result."


class Fields(TypedDict, total=False):
    """The optional fields of `POST /solve`, as in `SolveRequest`, and its `Idempotency-Key` header."""

    mode: str | None
    check: str | None
    tests: str | None
    answer_schema: Schema | None
    """With a type, such as a Pydantic model, the result's `value` is an instance of it."""
    instructions: str | None
    labels: Sequence[str] | Mapping[str, str] | None
    documents: Sequence[str | Document | Mapping[str, str]] | None
    proposed_answer: Any
    files: Sequence[File | Mapping[str, str] | str | PathLike[str]] | None
    """A string is a path on this machine."""
    thinking: str | None
    temperature: float | None
    top_p: float | None
    min_confidence: float | None
    model: str | None
    metadata: Mapping[str, str] | None
    max_tokens: int | None
    effort: str | None
    options: Options | Mapping[str, Any] | None
    timeout_s: float | None
    seed: int | None
    idempotency_key: str | None


class Said(TypedDict, total=False):
    """The body of `POST /solve/{id}/feedback`."""

    correct: bool
    answer: Any


class Client:
    """Calls a gateway. A 429 is retried for up to `retry_s`. Faults of the network raise `httpx.TransportError`."""

    def __init__(self, url: str = DEFAULT_URL, api_key: str | None = None, *, retry_s: float = 600) -> None:
        self._http = httpx.Client(
            base_url=url,
            headers=wire.authorization(api_key),
            timeout=httpx.Timeout(wire.CONNECT_TIMEOUT_S, read=None),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=wire.KEEPALIVE_S),
        )
        self._retry_s = retry_s

    def solve(self, problem: str, **fields: Unpack[Fields]) -> Result:
        """Waits for the result. Raises `APIError` if the job fails."""
        return typed(wire.read_result(self._send(wire.new_job(problem, fields)).content), fields.get("answer_schema"))

    def stream(self, problem: str, **fields: Unpack[Fields]) -> Generator[Event]:
        """Yields events up to `result`, and then raises `APIError` if the job failed. Closing it cancels the job."""
        with closing(self._follow(wire.new_job(problem, fields, stream=True))) as events:
            for event in events:
                yield _with_typed_value(event, fields.get("answer_schema"))
                _raise_if_failed(event)

    def submit(self, problem: str, **fields: Unpack[Fields]) -> Result:
        """Queues a background job and returns it at once."""
        return wire.read_result(self._send(wire.new_job(problem, fields, background=True)).content)

    def get(self, id: str, answer_schema: Schema | None = None) -> Result:
        """The job, in whatever state it is. With a type, its `value` is an instance of that."""
        return typed(wire.read_result(self._send(wire.about("GET", id)).content), answer_schema)

    def cancel(self, id: str) -> Result:
        """Stops the job and returns it, ended."""
        return wire.read_result(self._send(wire.about("DELETE", id)).content)

    def feedback(self, id: str, **said: Unpack[Said]) -> None:
        """Tells the job's preset whether it was right, or its right answer."""
        self._send(wire.feedback(id, said))

    def events(self, id: str) -> Generator[Event]:
        """Yields the job's events, from its first to `result`. Closing it leaves the job running."""
        return self._follow(wire.about("GET", id, "/events"))

    def trace(self, id: str) -> Trace:
        """Every prompt, reply, program and verdict so far."""
        return wire.read_trace(self._send(wire.about("GET", id, "/trace")).content)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, request: wire.Request, stream: bool = False) -> httpx.Response:
        give_up_at = time.monotonic() + self._retry_s
        built = self._http.build_request(request.method, request.path, content=request.body, headers=request.headers)
        while not (response := self._http.send(built, stream=stream)).is_success:
            time.sleep(wire.pause_or_raise(response.status_code, response.headers, response.read(), give_up_at))
        return response

    def _follow(self, request: wire.Request) -> Generator[Event]:
        with closing(self._send(request, stream=True)) as response:
            for message in EventSource(response).iter_sse():
                if event := wire.read_message(message.event, message.data):
                    yield event
                    if isinstance(event, Ended):
                        return
        raise httpx.ReadError(_CUT_SHORT, request=response.request)


class AsyncClient:
    """`Client`, for asyncio."""

    def __init__(self, url: str = DEFAULT_URL, api_key: str | None = None, *, retry_s: float = 600) -> None:
        from hdflow.async_http import AsyncHttp  # aiohttp is slow to import, and most who import `hdflow` need none.

        self._http = AsyncHttp(url, api_key)
        self._retry_s = retry_s

    async def solve(self, problem: str, **fields: Unpack[Fields]) -> Result:
        """Waits for the result. Raises `APIError` if the job fails."""
        return typed(await self._result(wire.new_job(problem, fields)), fields.get("answer_schema"))

    async def stream(self, problem: str, **fields: Unpack[Fields]) -> AsyncGenerator[Event]:
        """Yields events up to `result`, and then raises `APIError` if the job failed. Closing it cancels the job."""
        async with aclosing(self._follow(wire.new_job(problem, fields, stream=True))) as events:
            async for event in events:
                yield _with_typed_value(event, fields.get("answer_schema"))
                _raise_if_failed(event)

    async def submit(self, problem: str, **fields: Unpack[Fields]) -> Result:
        """Queues a background job and returns it at once."""
        return await self._result(wire.new_job(problem, fields, background=True))

    async def get(self, id: str, answer_schema: Schema | None = None) -> Result:
        """The job, in whatever state it is. With a type, its `value` is an instance of that."""
        return typed(await self._result(wire.about("GET", id)), answer_schema)

    async def cancel(self, id: str) -> Result:
        """Stops the job and returns it, ended."""
        return await self._result(wire.about("DELETE", id))

    async def feedback(self, id: str, **said: Unpack[Said]) -> None:
        """Tells the job's preset whether it was right, or its right answer."""
        await self._http.read(wire.feedback(id, said), self._retry_s)

    def events(self, id: str) -> AsyncGenerator[Event]:
        """Yields the job's events, from its first to `result`. Closing it leaves the job running."""
        return self._follow(wire.about("GET", id, "/events"))

    async def trace(self, id: str) -> Trace:
        """Every prompt, reply, program and verdict so far."""
        return wire.read_trace(await self._http.read(wire.about("GET", id, "/trace"), self._retry_s))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _result(self, request: wire.Request) -> Result:
        return wire.read_result(await self._http.read(request, self._retry_s))

    async def _follow(self, request: wire.Request) -> AsyncGenerator[Event]:
        async with aclosing(self._http.messages(request, self._retry_s)) as messages:
            async for kind, data in messages:
                if event := wire.read_message(kind, data):
                    yield event
                    if isinstance(event, Ended):
                        return
        raise httpx.ReadError(_CUT_SHORT)


def _with_typed_value(event: Event, schema: Schema | None) -> Event:
    if isinstance(event, Ended):
        typed(event.result, schema)
    return event


def _raise_if_failed(event: Event) -> None:
    if isinstance(event, Ended) and (error := event.result.error):
        raise APIError(http_status(error), error, event.result)
