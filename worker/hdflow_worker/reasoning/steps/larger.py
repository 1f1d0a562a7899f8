"""A job never depends on the larger model, so its failure is only a warning."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from hdflow.errors import JobError
from hdflow_worker.reasoning.runtime.budget import patience_s
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.ports import Model

log = logging.getLogger("hdflow.worker")


async def try_on(larger: Model, context: Context, work: Callable[[Context], Awaitable[object]]) -> bool:
    """Does the work with that model. False if the model failed, or would have left the job no time to end."""
    try:
        async with asyncio.timeout(patience_s(context.job)):
            await work(replace(context, resources=replace(context.resources, model=larger)))
    except (JobError, TimeoutError) as failure:
        if isinstance(failure, JobError) and failure.error.code in ("sandbox_error", "invalid_check"):
            raise
        # Only the log has the cause, since an engine's refusal may quote the operator's key.
        log.warning("The larger model failed", extra={"reason": str(failure) or "It did not answer in time."})
        context.journal.warn(
            "larger_model_unavailable", "The larger model did not answer, so the job went on without it."
        )
        return False
    context.journal.climb(3)
    return True
