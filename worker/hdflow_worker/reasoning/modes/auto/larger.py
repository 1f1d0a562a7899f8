"""The third rung. A job never depends on it."""

import asyncio
import logging
import time
from collections.abc import Awaitable

from hdflow.errors import JobError
from hdflow_worker.reasoning.modes.auto.methods import Method
from hdflow_worker.reasoning.modes.auto.source import Source
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.profiles import GENERAL

PREFIX = "larger_"
TIME_SHARE = 0.9
"""Of the time that the job has left, so that an engine that hangs is reported as such."""

log = logging.getLogger("hdflow.worker")


class LargerModel:
    """As one job sees it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.model = context.resources.larger
        """None where there is none, and once it has failed."""
        # Its engine is first asked when it is needed, so that its being down delays no other job.
        self._profile = GENERAL

    def offers(self, source: Source) -> list[Method]:
        offers = source.offers(self._profile) if self.model else []
        return [each._replace(name=PREFIX + each.name, is_larger=True) for each in offers if each.kind != "workflow"]

    async def attempt(self, trial: Awaitable[None]) -> None:
        """Awaits one of its trials, whose failure is only a warning."""
        context, model = self._context, self._context.resources.larger
        try:
            async with asyncio.timeout((context.job.deadline - time.time()) * TIME_SHARE):
                await trial
                self._profile = (await model.served()).habits.profile if model else GENERAL
        except (JobError, TimeoutError) as failure:
            if isinstance(failure, JobError) and failure.error.code == "sandbox_error":
                raise
            self.model = None
            # Only the log has the cause, since an engine's refusal may quote the operator's key.
            log.warning("The larger model failed", extra={"reason": str(failure) or "It did not answer in time."})
            context.warn("larger_model_unavailable", "The larger model did not answer, so the job went on without it.")
        else:
            context.rung = 3
