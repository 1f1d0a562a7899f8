"""What the routes under `/v1` have in common."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, Response
from pydantic_core import to_json

from hdflow.result import Result
from hdflow.role import Envelope
from hdflow_service.guard import guarded_router, refusals
from hdflow_service.openai.outcome import NoReply
from hdflow_service.responses import event_stream, job_headers

Documented = dict[int | str, dict[str, Any]]

# OpenAI's SDKs show this header as the request's id, on errors too.
REQUEST_ID = "X-Request-Id"

EVENTS = {"text/event-stream": {"schema": {"type": "object", "properties": {"data": {"type": "string"}}}}}
NO_SUCH_MODEL: Documented = {404: {"model": Envelope, "description": "There is no such model."}}
FAILURES: Documented = {
    **refusals(413, 429),
    **NO_SUCH_MODEL,
    400: {"model": Envelope, "description": "A value is wrong or cannot be honoured, or the engine refused it."},
    409: {"model": Envelope, "description": "The job was cancelled."},
    500: {"model": Envelope, "description": "The job failed: workers died with it, or it met a bug in the service."},
    502: {"model": Envelope, "description": "The job failed because of the engine or the sandbox."},
    504: {"model": Envelope, "description": "The job reached its deadline with no answer."},
}


def openai_router() -> APIRouter:
    """Its routes say 400 where the others say 422."""
    router = guarded_router("OpenAI")
    del router.responses[422]
    router.responses["4XX"] = {"model": Envelope, "description": "The request is at fault. `param` names the field."}
    return router


def answer(body: object, result: Result, status: int = 200) -> Response:
    return Response(to_json(body), status, job_headers(result) | {REQUEST_ID: result.id}, "application/json")


def streamed(frames: AsyncIterator[bytes], job_id: str) -> Response:
    response = event_stream(frames, job_id)
    response.headers[REQUEST_ID] = job_id
    return response


def failed(failure: NoReply) -> Response:
    response = answer(Envelope(error=failure.error), failure.result, failure.status)
    if failure.status not in (502, 503):  # The SDKs would run the job twice more, to the same end.
        response.headers["X-Should-Retry"] = "false"
    return response
