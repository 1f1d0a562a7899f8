"""HDFlow's slow thinking: a workflow is designed, run and judged, and designed anew if it fails."""

from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import JUDGE
from hdflow_worker.reasoning.steps import chain, check
from hdflow_worker.reasoning.steps.verdict import assess, pick
from hdflow_worker.reasoning.steps.workflow import Workflow, design
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial


async def slow(context: Context, ballot: Ballot) -> None:
    context.journal.take("slow", "requested")
    await think_slowly(context, ballot)


async def think_slowly(context: Context, ballot: Ballot) -> None:
    ballot.strength = lambda group: ballot.trials.index(group.trials[-1])  # The last answer, unless one is picked.
    failure = ""
    for number in range(1, context.options.max_redesigns + 2):
        workflow = await design(context, f"workflow-{number}", failure)
        await workflow.run()
        trial = await chain.conclude(context, ballot, "workflow", await workflow.review())
        objection = await _objection(context, ballot, workflow, trial)
        if ballot.accepted_by(trial):
            return
        team = ", ".join(expert.name for expert in workflow.experts)
        failure = f"The team ({team}) answered: {trial.answer or 'nothing'}\nThat was rejected: {objection}"
    # What a check has rejected is known to be wrong, whereas the model's own rejection may be mistaken.
    if not context.answer.has_check:
        await _prefer_the_best(context, ballot)


async def _prefer_the_best(context: Context, ballot: Ballot) -> None:
    groups = sorted(ballot.ranking(), key=lambda group: ballot.trials.index(group.trials[0]))
    if len(groups) > 1 and (best := await pick(context, [group.trials[-1] for group in groups])):
        lateness = ballot.strength
        ballot.strength = lambda group: (best in group.trials, lateness(group))


async def _objection(context: Context, ballot: Ballot, workflow: Workflow, trial: Trial) -> str | None:
    if trial.answer is None:
        return "it gave no answer."
    if context.answer.has_check:
        return await check.apply(context, ballot, trial)
    verdict = await assess(context, JUDGE, trial, review=trial.working, **workflow.briefing())
    if verdict.passed:
        ballot.accept(trial, "self")
    return verdict.reason
