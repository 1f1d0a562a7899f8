"""Bounded retries for calls to the engine and the sandbox."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from hdflow.errors import JobError, Outage
from hdflow_worker.reasoning.runtime.ports import Service, Transient

T = TypeVar("T")

TRIES = 4
BACKOFF = wait_random_exponential(multiplier=0.5, min=0.1, max=4)


async def retried(service: Service, call: Callable[[], Awaitable[T]]) -> T:
    """A call that keeps failing is an outage if the service is down, and otherwise the job's own failure."""
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(Transient), stop=stop_after_attempt(TRIES), wait=BACKOFF, reraise=True
    )
    try:
        async for attempt in retrying:
            with attempt:
                result = await call()
    except Transient as failure:
        code = failure.error.code or ""
        if reason := await service.unready():
            raise Outage(code, reason) from failure
        raise JobError(code, f"{failure} (tried {TRIES} times)") from failure
    return result
