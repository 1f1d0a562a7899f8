"""The worker's app: its lifespan runs jobs, and its routes are for probes and Prometheus."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from fastapi import FastAPI, HTTPException

from hdflow.role import cancel_all, health_routes
from hdflow.settings import WorkerSettings
from hdflow.spans import tracer_provider
from hdflow.store import WorkerStore
from hdflow_worker.archive import Archive
from hdflow_worker.engine.engines import Engines
from hdflow_worker.job_run import Tools
from hdflow_worker.loop import Worker
from hdflow_worker.policy_choice import announce, in_use
from hdflow_worker.profile_choice import override
from hdflow_worker.reasoning import Prompts, Resources
from hdflow_worker.reasoning.policy.rules import read_policy
from hdflow_worker.sandbox import SandboxClient


def create_app(settings: WorkerSettings) -> FastAPI:
    """The lifespan starts whether or not Redis, the engine and the sandbox are up, and drains when it ends."""
    prompts = Prompts(settings.prompts_dir)
    chosen = override(settings.profile, settings.profile_file)
    policy = read_policy(settings.policy) if settings.policy else None
    spans, close_spans = tracer_provider(settings.otlp_endpoint, "hdflow-worker")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        store = WorkerStore(settings.redis_url, settings.lease_s, settings.pool)
        engines = Engines(settings, chosen)
        app.state.engine = engines.own
        sandbox = SandboxClient(settings.sandbox_url, settings.sandbox_token)
        tracer = spans.get_tracer("hdflow")
        resources = Resources(
            engines.own, sandbox, prompts, settings.call_tokens, settings.program_timeout_s, policy, engines.larger
        )
        app.state.resources = resources
        archive = Archive(settings.archive_dir, settings.archive_mb) if settings.archive_dir else None
        tools = Tools(store, engines, sandbox, tracer, resources, archive)
        app.state.worker = Worker(settings, tools)
        async with AsyncExitStack() as parts:
            for part in (store, engines, sandbox, archive):
                if part:
                    parts.push_async_callback(part.aclose)
            await parts.enter_async_context(app.state.worker.running())
            starting = [asyncio.create_task(announce(resources))]
            try:
                yield
            finally:
                await cancel_all(starting)
        await asyncio.to_thread(close_spans)

    app = FastAPI(lifespan=lifespan, openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    app.include_router(health_routes(lambda: app.state.worker.unready()))

    @app.get("/model")
    async def model() -> dict[str, Any]:
        if fault := await app.state.engine.unready():
            raise HTTPException(503, fault)
        served = await app.state.engine.served()
        profile = served.habits.profile
        return {
            "model": served.name,
            "profile": profile.name,
            "thinking": profile.thinking,
            "context_length": served.context_length,
            **await in_use(app.state.resources),
        }

    return app
