"""Runs every method, whatever the trials show, so that `hdflow calibrate` can fit a policy to them."""

from collections.abc import Mapping
from typing import get_args

from hdflow.errors import JobError
from hdflow_worker.reasoning.modes.auto.evidence import Evidence
from hdflow_worker.reasoning.modes.auto.larger import PREFIX, LargerModel
from hdflow_worker.reasoning.modes.auto.methods import METHODS, Method
from hdflow_worker.reasoning.modes.auto.trials import Trials
from hdflow_worker.reasoning.policy.votes import Kind
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.parallel import run_until
from hdflow_worker.reasoning.voting.ballot import Ballot

GROUPS = (*get_args(Kind), "larger")


async def survey(context: Context, ballot: Ballot, samples: Mapping[str, int]) -> None:
    """`samples` are by kind, for the methods that suit the job, or by name, for any method."""
    if unknown := [name for name in samples if name not in GROUPS and name.removeprefix(PREFIX) not in METHODS]:
        known = ", ".join(dict.fromkeys((*GROUPS, *METHODS)))
        raise JobError("invalid_value", f"{unknown[0]!r} is no method or kind. These are: {known}.", "options.survey")
    context.take("slow", "survey")
    context.wants_logprobs = True
    trials, larger, evidence = Trials(context, ballot), LargerModel(context), Evidence(context, ballot)
    named = [METHODS[name] for name in samples if name in METHODS and name not in GROUPS]
    methods = dict.fromkeys([*trials.offers(await context.profile()), *named, *larger.offers(trials)])
    evidence.note(methods)
    ballot.facts = evidence.facts

    async def make(method: Method, turn: int) -> None:
        # As in a job, repeats are repaired.
        model = context.resources.larger if method.is_larger else None
        trial = trials.start(method, repair=turn > 1, model=model, name=f"{method.name}-{turn}")
        await (larger.attempt(trial) if model else trial)

    planned = [
        (method, turn + 1)
        # The longest go first, so that the engine's batch stays full to the end.
        for method in sorted(methods, key=lambda method: method.kind != "thinking")
        for turn in range(samples.get(method.name, samples.get("larger" if method.is_larger else method.kind, 0)))
    ]
    if (cap := context.job.trial_cap) and len(planned) > cap:
        message = f"That is {len(planned)} trials a problem, and this service allows {cap}."
        raise JobError("invalid_value", message, "options.survey")
    await run_until(lambda: False, (make(method, turn) for method, turn in planned), len(planned))
