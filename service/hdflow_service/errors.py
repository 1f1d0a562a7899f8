"""Every error leaves in OpenAI's envelope."""

import reprlib
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hdflow.result import Error
from hdflow.role import Envelope
from hdflow.store import NoRoom, Unavailable
from hdflow_service import metrics

ID_HEADER = "X-HDFlow-Id"
_CALLER_LEFT = 499
_MOST_FAULTS_NAMED = 3
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}

_short = reprlib.Repr()
_short.maxstring, _short.maxlevel = 80, 2


def shown(value: object) -> str:
    """A caller's value, short enough for a message."""
    return _short.repr(value)


class Refusal(Exception):
    """Answers the request with an error."""

    def __init__(
        self, status: int, code: str, message: str, param: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers
        kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
        self.error = Error(message=message, type=kind, param=param, code=code)

    def body(self) -> bytes:
        return Envelope(error=self.error).model_dump_json().encode()


def no_such_job(id: str) -> Refusal:
    return Refusal(404, "job_not_found", f"There is no job {shown(id)}. It has expired, or another key made it.", "id")


def handle_errors(app: FastAPI) -> None:
    for kind in (Refusal, Unavailable, NoRoom, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=_CALLER_LEFT)
    refusal = _as_refusal(request, error)
    metrics.REFUSALS.labels(refusal.error.code).inc()
    # OpenAI says 400 for a bad value, and its clients tell errors apart by status.
    status = 400 if refusal.status == 422 and request.scope["path"].startswith("/v1/") else refusal.status
    return Response(refusal.body(), status, refusal.headers, "application/json")


def _as_refusal(request: Request, error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case Unavailable():
            return Refusal(503, "store_unavailable", "The job store is unavailable.", headers={"Retry-After": "1"})
        case NoRoom():
            return Refusal(409, "preset_full", str(error))
        case RequestValidationError():
            faults = error.errors()[:_MOST_FAULTS_NAMED]
            return Refusal(422, "invalid_value", " ".join(map(_describe, faults)), _field(faults[0]))
        case HTTPException():
            message = f"{error.detail}: {request.method} {shown(request.scope['path'])}."
            code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "bad_request")
            headers = {"Allow": _methods_of_path(request)} if error.status_code == 405 else error.headers
            return Refusal(error.status_code, code, message, headers=headers)
    return Refusal(500, "internal_error", "The gateway failed. Its log has the cause.")


def _methods_of_path(request: Request) -> str:
    """FastAPI would name only those of the path's first route."""
    path = request.scope["path"]
    routes = [route for route in iter_route_contexts(request.app.routes) if route.path_regex.match(path)]
    return ", ".join(sorted(method for route in routes for method in route.methods or ()))


def _field(fault: dict[str, Any]) -> str | None:
    return ".".join(map(str, fault["loc"][1:]))[:200] or None


def _describe(fault: dict[str, Any]) -> str:
    field = _field(fault)
    if field is None:
        return f"The body must be a JSON object, and is {shown(fault['input'])}."
    if fault["type"] == "missing":
        return f"{field} is required."
    if fault["type"] == "extra_forbidden":
        return f"{field} is not a known field."
    return f"{field}: {fault['msg'].removeprefix('Value error, ')}, but it is {shown(fault['input'])}."
