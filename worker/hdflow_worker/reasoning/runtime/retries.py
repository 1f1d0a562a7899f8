"""Retries for calls to the engine and the sandbox."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from hdflow.errors import JobError, Outage
from hdflow_worker.reasoning.runtime.ports import Service, Transient

T = TypeVar("T")

TRIES = 4
BACKOFF = wait_random_exponential(multiplier=0.5, min=0.1, max=4)
SHORTEST_WAIT_S = 0.1


async def retried(service: Service, call: Callable[[], Awaitable[T]]) -> T:
    """A call that keeps failing is an outage if the service is down, and otherwise the job's own failure."""
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(Transient), stop=stop_after_attempt(TRIES), wait=BACKOFF, reraise=True
    )
    try:
        async for attempt in retrying:
            with attempt:
                result = await _when_free(call)
    except Transient as failure:
        code = failure.error.code or ""
        if reason := await service.unready():
            raise Outage(code, reason) from failure
        raise JobError(code, f"{failure} (tried {TRIES} times)") from failure
    return result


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
