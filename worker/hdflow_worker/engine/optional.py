"""An engine that a job can do without."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from hdflow.errors import JobError
from hdflow_worker.engine.client import Engine
from hdflow_worker.reasoning.runtime.ports import Chunk, Transient

LONGEST_WAIT_S = 10


class OptionalEngine(Engine):
    """When it is busy it gets a few short waits, where another would be waited for until the job's deadline."""

    async def stream(self, stage: str, request: dict[str, Any]) -> AsyncGenerator[Chunk, None]:
        try:
            async with aclosing(super().stream(stage, request)) as chunks:
                async for chunk in chunks:
                    yield chunk
        except Transient as failure:
            if (wait_s := failure.retry_after_s or 0) > LONGEST_WAIT_S:
                raise JobError("engine_error", str(failure)) from failure
            await asyncio.sleep(wait_s)
            failure.retry_after_s = None
            raise
