"""Runs every method, whatever the trials show, so that `hdflow calibrate` can fit a policy to them."""

from collections.abc import Mapping
from functools import partial
from typing import get_args

from hdflow.errors import JobError
from hdflow_worker.reasoning.modes.auto.evidence import facts_of
from hdflow_worker.reasoning.modes.auto.methods import METHODS, Method
from hdflow_worker.reasoning.modes.auto.trials import Trials
from hdflow_worker.reasoning.policy.votes import Kind
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.parallel import run_until
from hdflow_worker.reasoning.voting.ballot import Ballot

GROUPS = (*get_args(Kind), "larger")


async def survey(context: Context, ballot: Ballot, samples: Mapping[str, int]) -> None:
    """`samples` are by kind, for the methods that suit the job, or by name, for any method."""
    if unknown := [name for name in samples if name not in (*GROUPS, *METHODS)]:
        known = ", ".join(dict.fromkeys((*GROUPS, *METHODS)))
        raise JobError("invalid_value", f"{unknown[0]!r} is no method or kind. These are: {known}.", "options.survey")
    context.take("slow", "survey")
    trials = Trials(context, ballot, logprobs=True)
    ballot.facts = partial(facts_of, context, ballot)
    named = [METHODS[name] for name in samples if name not in GROUPS]
    wanted: dict[Method, int] = {
        method: samples.get(method.name, samples.get(method.kind, 0)) for method in (*await trials.offers(), *named)
    }
    # The longest go first, so that the engine's batch stays full to the end. As in a job, repeats are repaired.
    ordered = sorted(wanted, key=lambda method: method.kind != "thinking")
    planned = [(method, turn) for method in ordered for turn in range(wanted[method])]
    started = (trials.start(method, repair=turn > 0, name=f"{method.name}-{turn + 1}") for method, turn in planned)
    await run_until(lambda: False, started, len(planned))
