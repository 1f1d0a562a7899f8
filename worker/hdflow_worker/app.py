"""The worker's app: its lifespan runs jobs, and its routes are for probes and Prometheus."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from fastapi import FastAPI

from hdflow.role import health_routes
from hdflow.settings import WorkerSettings
from hdflow.spans import tracer_provider
from hdflow.store import WorkerStore
from hdflow_worker.engine import Engine
from hdflow_worker.job_run import Tools
from hdflow_worker.loop import Worker
from hdflow_worker.reasoning import Prompts, Resources
from hdflow_worker.sandbox import SandboxClient


def create_app(settings: WorkerSettings) -> FastAPI:
    """The lifespan starts whether or not Redis, the engine and the sandbox are up, and drains when it ends."""
    prompts = Prompts(settings.prompts_dir)
    spans, close_spans = tracer_provider(settings.otlp_endpoint, "hdflow-worker")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        store = WorkerStore(settings.redis_url, settings.lease_s, settings.pool)
        engine = Engine(settings.model_url, settings.model, settings.model_api_key, settings.context_length)
        sandbox = SandboxClient(settings.sandbox_url, settings.sandbox_token)
        tracer = spans.get_tracer("hdflow")
        resources = Resources(engine, sandbox, prompts, settings.call_tokens, settings.program_timeout_s)
        tools = Tools(store, engine, sandbox, tracer, resources)
        app.state.worker = Worker(settings, tools)
        async with aclosing(store), aclosing(engine), aclosing(sandbox), app.state.worker.running():
            yield
        await asyncio.to_thread(close_spans)

    app = FastAPI(lifespan=lifespan, openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    app.include_router(health_routes(lambda: app.state.worker.unready()))
    return app
