"""Jobs and their events, as HTTP responses."""

from collections.abc import AsyncIterator

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from hdflow.result import Result
from hdflow_service.errors import ID_HEADER, Refusal
from hdflow_service.follower import Follower

KEEPALIVE = b": keep-alive\n\n"


def job_headers(result: Result) -> dict[str, str]:
    """Many client libraries drop a body's unknown fields, but show its headers."""
    headers = {
        ID_HEADER: result.id,
        "X-HDFlow-Route": result.route,
        "X-HDFlow-Verified-By": result.verified_by,
        "X-HDFlow-Confidence": result.confidence,
        "Retry-After": 1 if result.error and result.error.code == "overloaded" else None,
    }
    return {name: str(value) for name, value in headers.items() if value is not None}


def job_response(result: Result, status: int = 200) -> Response:
    return Response(to_json(result), status, job_headers(result), "application/json")


def event_stream(frames: AsyncIterator[bytes], job_id: str) -> Response:
    headers = {ID_HEADER: job_id, "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(frames, headers=headers, media_type="text/event-stream")


async def event_frames(follower: Follower) -> AsyncIterator[bytes]:
    try:
        async for entries in follower:
            frames = (
                b"id: %d\nevent: %b\ndata: %b\n\n" % (each.seq, each.type.encode(), each.data) for each in entries
            )
            yield b"".join(frames) or KEEPALIVE
    except Refusal as refusal:
        yield b"event: error\ndata: %b\n\n" % refusal.body()
