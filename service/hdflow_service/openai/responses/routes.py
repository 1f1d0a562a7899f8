"""The routes under `/v1/responses`."""

from typing import Annotated, Literal

from fastapi import Body, Query, Response
from fastapi.openapi.models import Example

from hdflow.aside import aside
from hdflow.role import Envelope
from hdflow_service.caller import Caller, CurrentCaller
from hdflow_service.errors import Refusal, shown
from hdflow_service.openai import jobs
from hdflow_service.openai.outcome import NoReply
from hdflow_service.openai.responses import translation
from hdflow_service.openai.responses.conversation import Conversation, conversation_of
from hdflow_service.openai.responses.events import Events
from hdflow_service.openai.responses.record import Record
from hdflow_service.openai.responses.request import ResponseRequest
from hdflow_service.openai.responses.shapes import Deleted, ItemList, ResponseObject
from hdflow_service.openai.routing import EVENTS, FAILURES, Documented, answer, failed, openai_router, streamed
from hdflow_service.openai.stream import frames

router = openai_router()

_PROBLEM = "A train leaves at 9:40 and arrives at 13:05. How many minutes is that?"
_EXAMPLES = {
    "plain": Example(summary="Wait for the response", value={"model": "hdflow", "input": _PROBLEM}),
    "stream": Example(summary="Watch it think", value={"model": "hdflow", "input": _PROBLEM, "stream": True}),
    "background": Example(summary="Read it later", value={"model": "hdflow", "input": _PROBLEM, "background": True}),
}
_RESPONSE: Documented = {200: {"description": "The response. With `stream`, its events.", "content": EVENTS}}
_MISSING: Documented = {
    404: {"model": Envelope, "description": "There is no such response, or it has expired, or it is another key's."}
}


@router.post("/v1/responses", response_model=ResponseObject, responses=FAILURES | _RESPONSE)
async def create_response(
    body: Annotated[ResponseRequest, Body(openapi_examples=_EXAMPLES)], caller: CurrentCaller
) -> Response:
    """Answers the input's last user message. Unless it is in the background, a disconnect cancels it."""
    translation.refuse_unsupported(body)
    conversation = await conversation_of(body, caller)
    record = await aside(caller.body_bytes + conversation.taken_bytes, _admit, body, conversation, caller)
    job = record.job
    if body.background:
        result = await caller.submit_in_background(job)
        if not body.stream:
            return answer(await record.whole(result, caller), result)
        follower, _ = await caller.follow(result.id, "watchers")
    else:
        follower = await caller.submit([job])
    job.id = follower.ids[0]  # With an Idempotency-Key, it may be an earlier request's job.
    if body.stream:
        return streamed(frames(follower, Events(record), caller.settings.keepalive_s), job.id)
    [result] = await caller.wait(follower)
    if result.status != "succeeded":
        failure = NoReply(result)
        failure.error = translation.in_own_terms(failure.error)
        return failed(failure)
    return answer(await record.whole(result, caller), result)


@router.get("/v1/responses/{id}", response_model=ResponseObject, responses=_MISSING | _RESPONSE)
async def read_response(
    id: str,
    caller: CurrentCaller,
    stream: bool = False,
    starting_after: Annotated[int, Query(ge=-1, description="The last `sequence_number` that was received.")] = -1,
) -> Response:
    """The response in whatever state it is. With `stream`, its events from the first, or after `starting_after`."""
    record = await Record.read(id, caller)
    if not stream:
        result = (await caller.read(record.job.id)).result()
        return answer(await record.whole(result, caller), result)
    follower, snapshot = await caller.follow(record.job.id, "watchers")
    has_gaps = any(entry.seq != seq for seq, entry in enumerate(snapshot.entries, 1) if entry.type != "result")
    if has_gaps and starting_after >= 0:  # Without its deltas, the job would come to other events than it did.
        message = "starting_after cannot be honoured, since the response's events have expired. Read it whole."
        raise Refusal(400, "events_expired", message, "starting_after")
    events = Events(record, starting_after)
    return streamed(frames(follower, events, caller.settings.keepalive_s), record.job.id)


@router.post("/v1/responses/{id}/cancel", response_model=ResponseObject, responses=_MISSING)
async def cancel_response(id: str, caller: CurrentCaller) -> Response:
    """Stops the response and answers with it. One that had already ended stays as it was."""
    record = await Record.read(id, caller)
    result = await caller.cancel(record.job.id)
    return answer(await record.whole(result, caller), result)


@router.delete("/v1/responses/{id}", responses=_MISSING)
async def delete_response(id: str, caller: CurrentCaller) -> Deleted:
    """Stops the response if it is open, and removes it with its job and trace."""
    await caller.delete((await Record.read(id, caller)).job.id)
    return {"id": id, "object": "response", "deleted": True}


@router.get("/v1/responses/{id}/input_items", responses=_MISSING)
async def list_input_items(
    id: str,
    caller: CurrentCaller,
    after: Annotated[str | None, Query(description="The id of the last item of the page before.")] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    order: Literal["asc", "desc"] = "desc",
) -> ItemList:
    """A page of the response's input, with that of the responses before it."""
    items = (await Record.read(id, caller)).input_items[:: 1 if order == "asc" else -1]
    # Of items that came with the same id the last counts, so that paging always moves on.
    starts = {None: 0} | {item["id"]: place for place, item in enumerate(items, 1)}
    if after not in starts:
        raise Refusal(400, "invalid_value", f"after is {shown(after)}, which is none of the input's items.", "after")
    rest = items[starts[after] :]
    page = rest[:limit]
    first, last = (page[0]["id"], page[-1]["id"]) if page else ("", "")
    return {"object": "list", "data": page, "first_id": first, "last_id": last, "has_more": len(rest) > limit}


def _admit(body: ResponseRequest, conversation: Conversation, caller: Caller) -> Record:
    echo = body.echo()
    kept = {"echo": echo, "input": conversation.listed} if body.store else None
    try:
        [job] = jobs.admit(
            translation.as_chat(body, conversation.turns, conversation.files, conversation.documents), caller, kept
        )
    except Refusal as refusal:
        refusal.error = translation.in_own_terms(refusal.error)
        raise
    return Record(job, echo, conversation.listed)
