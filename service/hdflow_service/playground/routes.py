"""What the playground needs besides the public routes. These are the page's own, and change with it."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from hdflow.request import Input
from hdflow_service.caller import CurrentCaller
from hdflow_service.guard import guarded_router
from hdflow_service.playground import markup

LONGEST_TEXT = 30_000

router = guarded_router("Playground")

# One thread, so that readers wait for each other, and jobs wait for none of them.
_RENDERER = ThreadPoolExecutor(1, "render")


class Passage(Input):
    text: str = Field(max_length=LONGEST_TEXT)
    kind: Literal["prose", "problem", "answer"] = "prose"


@router.post("/playground/render")
async def render(body: Passage, caller: CurrentCaller) -> Response:
    read = {"prose": markup.prose, "problem": markup.problem, "answer": markup.answer}[body.kind]
    return JSONResponse(await asyncio.get_running_loop().run_in_executor(_RENDERER, read, body.text))


@router.get("/playground/presets")
async def list_presets(caller: CurrentCaller) -> list[dict[str, Any]]:
    return [{"name": name, "learn": preset.takes_examples} for name, preset in caller.presets.presets.items()]


@router.get("/playground/jobs/{id}")
async def read_request(id: str, caller: CurrentCaller) -> dict[str, Any]:
    """What was asked, and how long ago by the gateway's clock, with which a browser's may not agree."""
    job = await caller.request(id)
    request = job.request.model_dump(exclude={"files"}, exclude_none=True)
    request["options"] = job.request.options.model_dump(exclude_defaults=True)
    return {
        "request": request,
        "given": job.given or list(job.request.model_dump(exclude_defaults=True)),
        "files": job.file_names,
        "pool": job.pool,
        "elapsed_s": time.time() - job.accepted_at,
        "timeout_s": job.deadline - job.accepted_at,
    }


@router.get("/playground/jobs/{id}/progress")
async def read_progress(id: str, pool: str, caller: CurrentCaller, request: Request) -> dict[str, Any]:
    """Whether the job is waiting, and for what. No event says so when a worker hands it back."""
    status = (await caller.read(id)).status
    if status != "queued":
        return {"status": status}
    load = (await request.app.state.store.load()).pools.get(pool)
    return {"status": status, "workers": load.workers if load else 0, "cause": await caller.cause(id)}
