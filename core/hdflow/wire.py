"""What a client sends to a gateway, and how it reads the replies, whatever carries them."""

import random
import time
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from hdflow.errors import APIError
from hdflow.events import Event, Trace, read_event
from hdflow.files import File
from hdflow.growing import LENIENT
from hdflow.request import Options
from hdflow.result import Error, Result
from hdflow.values import json_schema

# The gateway keeps each job's deadline, so a reply may take any time.
CONNECT_TIMEOUT_S = 30
KEEPALIVE_S = 3


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | None = None
    headers: Mapping[str, str] = {}


def authorization(api_key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {api_key}"} if api_key else {}


def post(path: str, body: Mapping[str, Any], headers: Mapping[str, str]) -> Request:
    return Request("POST", path, to_json(body), {"Content-Type": "application/json", **headers})


def new_job(problem: str, fields: Mapping[str, Any], **delivery: bool) -> Request:
    body: dict[str, Any] = {"problem": problem, **fields, **delivery}
    key = body.pop("idempotency_key", None)
    if isinstance(options := body.get("options"), Options):
        body["options"] = options.model_dump(exclude_unset=True)
    if (schema := body.get("answer_schema")) is not None:
        body["answer_schema"] = json_schema(schema)
    if files := body.get("files"):
        body["files"] = [dict(File.read(file) if isinstance(file, str | PathLike) else file) for file in files]
    return post("/solve", body, {"Idempotency-Key": key} if key else {})


def about(method: str, id: str, part: str = "") -> Request:
    return Request(method, f"/solve/{quote(id, safe='')}{part}")


def feedback(id: str, said: Mapping[str, Any]) -> Request:
    return post(about("POST", id, "/feedback").path, said, {})


def read_result(body: str | bytes) -> Result:
    return Result.model_validate_json(body, context=LENIENT)


def read_trace(body: bytes) -> Trace:
    """Leaves out events of unknown types, as a stream does. A job that came without its trace has none."""
    with suppress(ValidationError):  # Event by event, it takes several times as long.
        return Trace.model_validate_json(body, context=LENIENT)
    trace = from_json(body)
    events = [event for each in trace.get("events", ()) if (event := read_event(to_json(each), LENIENT))]
    return Trace.model_validate(trace | {"events": events}, context=LENIENT)


def read_message(kind: str, data: str | bytes) -> Event | None:
    """The event in a stream's message, if it is of a known type."""
    if kind == "error":
        raise _error(503, data)
    return read_event(data, LENIENT)


def pause_or_raise(status: int, headers: Mapping[str, str], body: bytes, give_up_at: float) -> float:
    """How long to wait before a refused request is sent again."""
    advised = headers.get("Retry-After", "")
    pause_s = (int(advised) if advised.isdecimal() else 1) + random.uniform(0, 0.5)
    if status != 429 or time.monotonic() + pause_s > give_up_at:
        raise _error(status, body)
    return pause_s


class _Envelope(BaseModel):
    error: Error


def _error(status_code: int, body: str | bytes) -> APIError:
    text = body if isinstance(body, str) else body.decode(errors="replace")
    error = Error(message=f"HTTP {status_code}: {text[:200]}", type="server_error")  # A proxy's page, perhaps.
    result = None
    with suppress(ValidationError):
        error = _Envelope.model_validate_json(text).error
        result = read_result(text)
    return APIError(status_code, error, result)
