"""The model's own verdict on a trial."""

from typing import Any

from hdflow.events import Verdict
from hdflow_worker.reasoning.reading.verdict import verdict_in
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import Stage
from hdflow_worker.reasoning.voting.trial import Trial


async def assess(context: Context, stage: Stage, trial: Trial, **working: Any) -> Verdict:
    """The model's own verdict on a trial."""
    call = await context.ask(stage, trial.name, answer=trial.answer, **working)
    verdict = Verdict(
        trial=trial.name,
        by="self",
        answer=trial.answer,
        passed=verdict_in(call.reply),
        reason=call.reply,
        call=call.call,
    )
    context.record(verdict)
    return verdict
