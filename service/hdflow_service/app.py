"""The gateway's app."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI

from hdflow.role import health_routes, in_background
from hdflow.settings import GatewaySettings
from hdflow.spans import tracer_provider
from hdflow.store import GatewayStore
from hdflow_service import metrics, openai, playground, solve
from hdflow_service.abandoned import Abandoned
from hdflow_service.access import Access
from hdflow_service.errors import handle_errors
from hdflow_service.follower import Feed
from hdflow_service.learning import feedback, routes
from hdflow_service.linger import lingering

_PROBES = ("/healthz", "/readyz", "/metrics")


def create_app(settings: GatewaySettings) -> FastAPI:
    """The lifespan starts whether or not Redis is up."""
    spans, close_spans = tracer_provider(settings.otlp_endpoint, "hdflow-gateway")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        store = app.state.store = GatewayStore(settings)
        feed = app.state.feed = Feed(store, settings.keepalive_s)
        app.state.dismiss_callers = feed.dismiss
        abandoned = app.state.abandoned = Abandoned(store)
        count = partial(metrics.keep_counting, store)
        async with aclosing(store):
            async with in_background(feed.listen, store.keep_sweeping, abandoned.keep_cancelling, count):
                yield
            await abandoned.cancel()
        await asyncio.to_thread(close_spans)

    app = FastAPI(
        title="hdflow-serve",
        summary="Solves a problem by fast or slow thinking, and says what that cost.",
        version=version("hdflow-serve"),
        lifespan=lifespan,
        docs_url=None,  # The playground serves it, with no CDN.
        redoc_url=None,
        # FastAPI's logs and inner spans would quote invalid input.
        telemetry={
            "tracer_provider": spans,
            "tracing": settings.otlp_endpoint is not None,
            "exclude": lambda scope: scope["path"] in _PROBES,
            "operation_spans": False,
            "metrics": False,
            "logs": False,
            "auto_configure": False,
        },
    )
    app.state.settings = settings
    app.state.access = Access(settings)
    handle_errors(app)
    app.add_middleware(lingering)
    for router in (solve.router, feedback.router, routes.router, openai.router, playground.router):
        app.include_router(router)
    app.include_router(health_routes(lambda: app.state.store.unready(), lambda: metrics.refresh(app.state.store)))
    return app
