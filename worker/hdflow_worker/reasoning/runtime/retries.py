"""Retries for calls to the engine and the sandbox."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from hdflow.errors import JobError, Outage
from hdflow_worker.reasoning.runtime.ports import Service, Transient

T = TypeVar("T")

TRIES = 4
BACKOFF_S = 0.5
SHORTEST_WAIT_S = 0.1


async def retried(service: Service, call: Callable[[], Awaitable[T]]) -> T:
    """A call that keeps failing is an outage if the service is down, and otherwise the job's own failure."""
    # Not tenacity, whose setting up would be a tenth of what a worker spends on a short job.
    for earlier in range(TRIES - 1):
        try:
            return await _when_free(call)
        except Transient:
            await asyncio.sleep(BACKOFF_S * random.uniform(0.2, 2**earlier))
    try:
        return await _when_free(call)
    except Transient as failure:
        code = failure.error.code or ""
        if reason := await service.unready():
            raise Outage(code, reason) from failure
        raise JobError(code, f"{failure} (tried {TRIES} times)") from failure


async def _when_free(call: Callable[[], Awaitable[T]]) -> T:
    """A service that is only busy is waited for, as long as the job's deadline allows."""
    while True:
        try:
            return await call()
        except Transient as failure:
            if failure.retry_after_s is None:
                raise
            # The jobs that were turned away together must not come back together.
            await asyncio.sleep(max(failure.retry_after_s, SHORTEST_WAIT_S) * random.uniform(1, 1.2))


def is_outage(error: BaseException | None) -> bool:
    """A call that could not connect is no fault of the job's, even if the service is back by the time it is probed."""
    while error and not isinstance(error, Outage | OSError):
        error = error.__cause__
    return error is not None
