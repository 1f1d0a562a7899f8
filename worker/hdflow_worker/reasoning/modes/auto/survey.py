"""Runs every method, whatever the trials show, so that `hdflow calibrate` can fit a policy to them."""

from collections.abc import Mapping

from hdflow.errors import JobError
from hdflow.events import TrialFacts
from hdflow_worker.reasoning.modes.auto.trials import Trials
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.parallel import run_all
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial


async def survey(context: Context, ballot: Ballot, samples: Mapping[str, int]) -> None:
    """`samples` are by kind, for the methods that suit the job, or by name, for any method."""
    context.journal.take("slow", "survey")
    trials = Trials(context, ballot, await context.resources.model.served())

    def facts(trial: Trial) -> TrialFacts:
        vote = trials.vote(trial, trial.answer)
        return TrialFacts(
            model=context.journal.model_of.get(trial.name) or "",
            kind=vote.method.kind,
            is_larger=vote.method.is_larger,
            tokens=vote.tokens,
            guessable=vote.is_guessable,
            program=vote.program,
            logprob=None if vote.logprob is None else round(vote.logprob, 4),
            digits=vote.digits,
            choices=len(context.answer.options) or None,
        )

    ballot.facts = facts
    planned = [
        (offer, turn + 1)
        # The longest go first, so that the engine's batch stays full to the end.
        for offer in sorted(trials.possible(), key=lambda offer: offer.kind != "thinking")
        for turn in range(samples.get(offer.name, samples.get("larger" if offer.is_larger else offer.kind, 0)))
    ]
    if (cap := context.job.trial_cap) and len(planned) > cap:
        message = f"That is {len(planned)} trials a problem, and this service allows {cap}."
        raise JobError("invalid_value", message, "options.survey")
    # As in a job, repeats are mended.
    await run_all((trials.start(offer, turn > 1, f"{offer.name}-{turn}") for offer, turn in planned), len(planned))
