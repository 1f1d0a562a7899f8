"""Has the engine read the start of the commonest prompts while no job needs it, so that the first job is quick."""

import asyncio
import logging
from contextlib import aclosing, suppress

from hdflow.errors import JobError
from hdflow.store import RETRY_S
from hdflow_worker.engine import Engine
from hdflow_worker.reasoning import Prompts
from hdflow_worker.reasoning.modes.auto.methods import FIRST_STAGES
from hdflow_worker.reasoning.runtime.profiles import GENERAL

STAGE = "warm_up"
BLANKS: dict[str, object] = {
    "problem": "?",
    "check": None,
    "instructions": "",
    "history": "",
    "givens": "",
    "files": [],
}

log = logging.getLogger("hdflow.worker")


async def warm_up(engine: Engine, prompts: Prompts) -> None:
    while await engine.unready():
        await asyncio.sleep(RETRY_S)
    served = await engine.served()
    profile = served.habits.profile
    log.info("Serving", extra={"model": served.name, "profile": profile.name, "thinking": profile.thinking})
    # An unknown model's prompts depend on what it turns out to do, and a hosted API would charge for the calls.
    if profile == GENERAL or not (await engine.dialect()).has_prefix_cache:
        return
    switch = {"chat_template_kwargs": {profile.switch: False}} if profile.switch else {}
    for warmed, stage in enumerate(FIRST_STAGES):
        if engine.calls_made > warmed:
            return
        messages = prompts.render(stage.template, profile, examples=profile.examples or stage.needs_examples, **BLANKS)
        with suppress(JobError):
            async with aclosing(engine.stream(STAGE, {"messages": messages, "max_tokens": 1, **switch})) as chunks:
                async for _ in chunks:
                    pass
