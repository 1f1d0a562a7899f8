"""The routes under `/presets`."""

import asyncio
from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic_core import to_json

from hdflow.learning import FORMAT, Example, Examples, Page, PresetStatus, ReviewItem, Row, Version
from hdflow.material import texts_by_name
from hdflow.role import Envelope
from hdflow.settings import GatewaySettings
from hdflow.settings.operator_file import folded
from hdflow.store import Shelf
from hdflow_service.caller import Caller, CurrentCaller
from hdflow_service.errors import Refusal, shown
from hdflow_service.guard import guarded_router, refusals
from hdflow_service.learning.owners import require_publisher
from hdflow_service.learning.status import status_of

MOST_DATA_BYTES = 128 * 2**20

After = Annotated[int, Query(ge=0, lt=2**53, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=1000)]

router = guarded_router("Presets")
_MISSING: dict[int | str, dict[str, Any]] = {404: {"model": Envelope, "description": "There is no such thing."}}
_WRITES = _MISSING | refusals(400, 413) | {409: {"model": Envelope, "description": "The preset cannot take it now."}}
_BINARY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.get("/presets")
async def list_presets(caller: CurrentCaller) -> Page[PresetStatus]:
    """How each preset stands."""
    return Page(items=await asyncio.gather(*(status_of(name, caller) for name in caller.presets.presets)))


@router.get("/presets/{name}", responses=_MISSING)
async def read_preset(name: str, caller: CurrentCaller) -> PresetStatus:
    """Its version and threshold, how that is doing, and why it accepts nothing if it does not."""
    return await status_of(_known(name, caller), caller)


@router.get("/presets/{name}/review", responses=_MISSING)
async def read_review(name: str, caller: CurrentCaller, after: After = 0, limit: Limit = 50) -> Page[ReviewItem]:
    """The answers that wait for feedback: those drawn at random, and then the doubtful, each oldest first."""
    page = await caller.shelf(_known(name, caller)).page("review", after, limit)
    return Page(items=[ReviewItem.of(row) for row in page.items], next=page.next)


@router.get("/presets/{name}/rows", responses=_MISSING)
async def read_rows(name: str, caller: CurrentCaller, after: After = 0, limit: Limit = 50) -> Page[Row]:
    """All that the preset has kept, oldest first."""
    return await caller.shelf(_known(name, caller)).page("order", after, limit)


@router.post("/presets/{name}/rows", status_code=204, responses=_WRITES)
async def add_rows(name: str, body: Examples, caller: CurrentCaller) -> Response:
    """Adds problems with their answers, all or none. A problem that is there already gets the new answer."""
    shelf, preset = _to_teach(name, caller), caller.presets.presets[folded(name)]
    rows = {}
    for at, example in enumerate(body.rows):
        _require_answerable(example, f"rows.{at}", caller.settings)
        try:
            example.answer = preset.form.fitted(example.answer, example.documents)
        except ValueError as fault:
            raise Refusal(422, "invalid_value", f"rows.{at}.answer {fault}.", f"rows.{at}.answer") from None
        row = example.as_row()
        rows[row.id] = row
    await shelf.add([*rows.values()])
    return Response(status_code=204)


@router.delete("/presets/{name}/rows/{id}", status_code=204, responses=_MISSING)
async def delete_row(name: str, id: str, caller: CurrentCaller) -> None:
    """No later prompt shows it. A version keeps its vector, until newer versions replace that one."""
    if not await _to_change(name, caller).delete(id):
        raise Refusal(404, "row_not_found", f"The preset has no row {shown(id)}.", "id")


@router.delete("/presets/{name}/rows", status_code=204, responses=_MISSING)
async def delete_rows(name: str, caller: CurrentCaller) -> None:
    """Deletes every row and every version."""
    await _to_change(name, caller).delete_all()


@router.put("/presets/{name}/unpublished", responses=_WRITES, openapi_extra={"requestBody": _BINARY})
async def upload(name: str, request: Request, caller: CurrentCaller) -> dict[str, str]:
    """For `hdflow learn`: stores fitted data, which only held-out jobs use until it is published. Returns its `id`."""
    shelf, data = _to_teach(name, caller), bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MOST_DATA_BYTES:
            raise Refusal(413, "body_too_large", f"A version's data may have {MOST_DATA_BYTES} bytes, and has more.")
    return {"id": await shelf.upload(bytes(data))}


@router.post("/presets/{name}/versions", response_model=PresetStatus, responses=_WRITES)
async def publish(name: str, body: Version, caller: CurrentCaller) -> Response:
    """For `hdflow learn`: makes that data the version in use."""
    shelf = _to_teach(name, caller)
    if body.format != FORMAT:
        raise Refusal(422, "invalid_value", f"format is {body.format}, and this service stores {FORMAT}.", "format")
    if not await shelf.publish(body):
        raise Refusal(409, "version_replaced", "Other data has been uploaded since. Run `hdflow learn` again.", "id")
    return Response(to_json(await status_of(folded(name), caller)), media_type="application/json")


@router.post("/presets/{name}/versions/{number}/restore", responses=_MISSING)
async def restore(name: str, number: int, caller: CurrentCaller) -> PresetStatus:
    """Puts an earlier version back in use."""
    is_restored = number < 2**31 and await _to_change(name, caller).restore(number)
    status = await status_of(_known(name, caller), caller)
    if not is_restored:
        kept = ", ".join(str(version.number) for version in status.versions) or "none"
        raise Refusal(
            404, "version_not_found", f"There is no version {shown(number)}. The preset has {kept}.", "number"
        )
    return status


def _require_answerable(example: Example, place: str, settings: GatewaySettings) -> None:
    """A held-out row that no job may carry would stop every `hdflow learn`."""
    documents = texts_by_name(example.documents or []).values()
    for field, length, most in (
        (f"{place}.problem", len(example.problem), settings.max_problem_chars),
        (f"{place}.documents", sum(map(len, documents)), settings.max_document_chars),
    ):
        if length > most:
            raise Refusal(422, "string_too_long", f"{field} may have {most} characters.", field)


def _known(name: str, caller: Caller) -> str:
    if folded(name) not in caller.presets.presets:
        known = ", ".join(caller.presets.presets) or "none: --presets gives it some"
        raise Refusal(404, "preset_not_found", f"There is no preset {shown(name)}. The service has {known}.", "name")
    return folded(name)


def _to_change(name: str, caller: Caller) -> Shelf:
    name = _known(name, caller)
    require_publisher(name, caller.presets.presets[name], caller.identity)
    return caller.shelf(name)


def _to_teach(name: str, caller: Caller) -> Shelf:
    shelf = _to_change(name, caller)
    if not caller.presets.presets[folded(name)].takes_examples:
        raise Refusal(409, "not_learning", f"The preset {folded(name)} needs `learn: true` or a `precision`.", "name")
    return shelf
