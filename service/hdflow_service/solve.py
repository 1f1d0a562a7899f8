"""The routes under `/solve`."""

from typing import Annotated, Any

from fastapi import Body, Header, Response
from fastapi.openapi.models import Example
from pydantic_core import to_json

from hdflow.errors import http_status
from hdflow.events import Trace
from hdflow.request import SolveRequest
from hdflow.result import Result
from hdflow.role import Envelope
from hdflow_service.background import PREFER, in_background
from hdflow_service.caller import CurrentCaller
from hdflow_service.guard import guarded_router, refusals
from hdflow_service.responses import event_frames, event_stream, job_response

router = guarded_router("Solve")

_PROBLEM = "A train leaves at 9:40 and arrives at 13:05. How many minutes does the journey take?"
_EXAMPLES = {
    "plain": Example(summary="Wait for the answer", value={"problem": _PROBLEM}),
    "stream": Example(summary="Watch it think", value={"problem": _PROBLEM, "mode": "slow", "stream": True}),
    "background": Example(
        summary="Collect the answer later", value={"problem": _PROBLEM, "max_tokens": 4000, "background": True}
    ),
    "check": Example(
        summary="Judge answers with your own code",
        value={
            "problem": "Find a positive integer whose square ends in 444.",
            "check": "def check(answer):\n    return int(answer) > 0 and int(answer) ** 2 % 1000 == 444",
            "max_tokens": 4000,
        },
    ),
}
_EVENTS = {
    "text/event-stream": {
        "schema": {
            "description": "One event. Its data is JSON: an event of `Trace`, or the envelope if it is `error`.",
            "type": "object",
            "properties": {field: {"type": "string"} for field in ("id", "event", "data")},
        },
        "example": 'id: 1\nevent: started\ndata: {"type":"started"}\n\n',
    }
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "schema": {"type": "string"},
    "description": "A retry with the same key and body gets the first job. The job outlives its connection.",
}
_ENDINGS: dict[int | str, dict[str, Any]] = {
    200: {"description": "The job, succeeded or cancelled. With `stream`, its events.", "content": _EVENTS},
    202: {"model": Result, "description": "The background job. Location says where to read it."},
    400: {
        "model": Result | Envelope,
        "description": "The job failed: it is too long for the model, or its check is bad. Or the body is not JSON.",
    },
    500: {"model": Result | Envelope, "description": "The job failed: workers died with it, or met a fault of ours."},
    502: {"model": Result, "description": "The job failed because of the engine or the sandbox."},
    504: {"model": Result, "description": "The job reached its deadline with no answer."},
}


@router.post(
    "/solve",
    response_model=Result,
    responses=refusals(413, 429) | _ENDINGS,
    openapi_extra={"parameters": [_IDEMPOTENCY_KEY, PREFER]},
)
async def solve(body: Annotated[SolveRequest, Body(openapi_examples=_EXAMPLES)], caller: CurrentCaller) -> Response:
    """Solves a problem. Unless the job is in the background or has an Idempotency-Key, a disconnect cancels it."""
    job = caller.admit(body)
    if body.background:
        return await in_background(job, caller)
    follower = await caller.submit([job])
    if body.stream:
        return event_stream(event_frames(follower), follower.ids[0])
    [result] = await caller.wait(follower)
    return job_response(result, http_status(result.error) if result.error else 200)


@router.get("/solve/{id}", response_model=Result, responses=refusals(404))
async def read_job(id: str, caller: CurrentCaller) -> Response:
    """The job in whatever state it is, with the tokens of its finished calls."""
    return job_response((await caller.read(id)).result())


@router.delete("/solve/{id}", response_model=Result, responses=refusals(404))
async def cancel_job(id: str, caller: CurrentCaller) -> Response:
    """Stops the job and answers with it, ended. A job that had already ended stays as it was."""
    return job_response(await caller.cancel(id))


@router.get(
    "/solve/{id}/events",
    response_class=Response,
    responses={
        200: {"description": "The job's events, of the types in `Trace`, up to `result`.", "content": _EVENTS},
        204: {"description": "Last-Event-ID is that of `result`, so nothing is left."},
        **refusals(404),
    },
)
async def follow_job(
    id: str, caller: CurrentCaller, after: Annotated[int, Header(alias="Last-Event-ID", ge=0, lt=2**53)] = 0
) -> Response:
    """Follows the job as server-sent events, from its first or from after Last-Event-ID."""
    follower, snapshot = await caller.follow(id, "watchers", after)
    if snapshot.result().ended and after == snapshot.seq:
        return Response(status_code=204)  # Tells a browser's EventSource not to connect again.
    return event_stream(event_frames(follower), id)


@router.get("/solve/{id}/trace", response_model=Trace, responses=refusals(404))
async def read_trace(id: str, caller: CurrentCaller) -> Response:
    """Every prompt, reply, program and verdict so far."""
    return Response(b'{"id":%b,"events":%b}' % (to_json(id), await caller.trace(id)), media_type="application/json")
