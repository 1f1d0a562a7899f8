"""HDFlow's dynamic workflow: reflect on the problem, design a team of experts, and run it."""

import asyncio
from dataclasses import dataclass
from typing import Any, Literal

from hdflow.errors import JobError
from hdflow.events import Call, Expert, Plan
from hdflow_worker.reasoning.reading import plan
from hdflow_worker.reasoning.reading.program import program_in
from hdflow_worker.reasoning.reading.sections import section, without_markers
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.parallel import run_all
from hdflow_worker.reasoning.runtime.stages import DESIGN, EXPERT, PROGRAM, REFLECT, REPAIR, REVIEW, Stage
from hdflow_worker.reasoning.steps import handover, program
from hdflow_worker.reasoning.steps.handover import Finding

TOO_LONG = "The program printed more than can be handed on. Print only the result."


@dataclass
class Workflow:
    """One design, and what its experts found."""

    context: Context
    trial: str
    reflection: str
    experts: list[Expert]
    source: Literal["written", "schema", "fallback"]

    def __post_init__(self) -> None:
        self._results: dict[str, Finding] = {}
        self._finished = {expert.name: asyncio.Event() for expert in self.experts}

    async def run(self) -> None:
        """Runs each expert but the reviewer, once those it depends on have finished."""
        team = self.experts[:-1]
        await run_all(map(self._consult, team), width=len(team))

    async def review(self) -> Call:
        return await self._ask(REVIEW, self.experts[-1])

    @property
    def has_failed_program(self) -> bool:
        return not all(finding.is_result for finding in self._results.values())

    def briefing(self, reader: Expert | None = None) -> dict[str, Any]:
        """The values of a workflow prompt. `excerpts` is `results`, less the bulk of data that is not to be read."""
        reader = reader or self.experts[-1]
        findings = self._findings(reader)
        in_full = reader.depends_on if reader.kind == "llm" else []
        return {
            "reflection": self.reflection,
            "design": plan.describe(self.experts),
            "results": "\n\n".join(f"{each.expert}:\n{each.text}" for each in findings),
            "excerpts": "\n\n".join(
                f"{each.expert}:\n{each.text if each.expert in in_full else each.excerpt}" for each in findings
            ),
            "handed": [each.expert for each in findings if each.is_result],
        }

    def _findings(self, reader: Expert) -> list[Finding]:
        """An expert sees only what is sure to be finished, whatever the timing."""
        seen = self._upstream(reader)
        return [self._results[name] for name in self._finished if name in seen]

    def _upstream(self, expert: Expert) -> set[str]:
        names = set(expert.depends_on)
        for earlier in reversed(self.experts):
            if earlier.name in names:
                names.update(earlier.depends_on)
        return names

    async def _consult(self, expert: Expert) -> None:
        try:
            for name in expert.depends_on:
                await self._finished[name].wait()
            if all(name in self._results for name in expert.depends_on):
                self._results[expert.name] = await (self._compute if expert.kind == "tool" else self._reason)(expert)
        finally:
            self._finished[expert.name].set()

    async def _reason(self, expert: Expert) -> Finding:
        return Finding(expert.name, section((await self._ask(EXPERT, expert)).reply, "Final Output"))

    async def _compute(self, expert: Expert) -> Finding:
        execution = await self._execute(expert, await self._ask(PROGRAM, expert))
        for _ in range(self.context.options.max_repairs):
            if not (error := _fault(execution)):
                break
            failed_code = execution.code
            execution = await self._execute(expert, await self._ask(REPAIR, expert, code=failed_code, error=error))
            if execution.code == failed_code:
                # Asked the same again, the model would write the same again.
                break
        if error := _fault(execution):
            cause = f"The program failed, so there is no result: {error.splitlines()[-1]}"
            return Finding(expert.name, cause, is_result=False)
        return Finding(expert.name, execution.run.stdout.strip(), is_printed=True)

    async def _execute(self, expert: Expert, call: Call) -> program.Execution:
        inputs = handover.inputs(self._findings(expert), program_in(call.reply))
        return await program.execute(self.context, call, inputs=inputs)

    async def _ask(self, stage: Stage, expert: Expert, **working: Any) -> Call:
        return await self.context.ask(
            stage, self.trial, expert=expert.name, card=expert, **self.briefing(expert), **working
        )


def _fault(execution: program.Execution) -> str | None:
    """Output with its middle left out would be wrong data for the next expert."""
    return execution.error or (TOO_LONG if execution.run.truncated else None)


async def design(context: Context, trial: str, failure: str = "") -> Workflow:
    """Stages 1 and 2. `failure` says why the last workflow was rejected."""
    # A greedy model would repeat the design that failed.
    sampled = bool(failure)
    reflected = await context.ask(REFLECT, trial, sampled=sampled, failure=failure)
    # All of it, since models often list the sub-tasks after the section's end.
    reflection = without_markers(reflected.reply)
    limit = context.options.max_experts

    async def ask_for_plan(**fields: Any) -> list[Expert] | None:
        call = await context.ask(
            DESIGN,
            trial,
            sampled=sampled,
            fields=fields,
            reflection=reflection,
            failure=failure,
            max_experts=limit,
            as_json=bool(fields),
        )
        return plan.read(call.reply, limit)

    async def plan_under_schema() -> list[Expert] | None:
        try:
            return await ask_for_plan(response_format=plan.response_format(limit))
        except JobError as refusal:
            # Not every engine takes a schema.
            if refusal.error.code != "engine_rejected":
                raise
            return None

    if experts := await ask_for_plan():
        workflow = Workflow(context, trial, reflection, experts, "written")
    elif experts := await plan_under_schema():
        workflow = Workflow(context, trial, reflection, experts, "schema")
    else:
        workflow = Workflow(context, trial, reflection, plan.FALLBACK, "fallback")
    context.journal.record(Plan(trial=trial, experts=workflow.experts, source=workflow.source))
    return workflow
