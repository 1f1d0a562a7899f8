"""HDFlow's dynamic workflow: reflect on the problem, design a team of experts, and run it."""

import asyncio
from dataclasses import dataclass
from typing import Any, Literal

from hdflow.errors import JobError
from hdflow.events import Call, Expert, Plan
from hdflow_worker.reasoning.reading import plan
from hdflow_worker.reasoning.reading.sections import section, without_markers
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.parallel import run_until
from hdflow_worker.reasoning.runtime.stages import DESIGN, EXPERT, PROGRAM, REFLECT, REPAIR, REVIEW, Stage
from hdflow_worker.reasoning.steps import program


@dataclass
class Workflow:
    """One design, and what its experts found."""

    context: Context
    trial: str
    reflection: str
    experts: list[Expert]
    source: Literal["written", "schema", "fallback"]

    def __post_init__(self) -> None:
        self._results: dict[str, str] = {}
        self._finished = {expert.name: asyncio.Event() for expert in self.experts}

    async def run(self) -> Call:
        """Runs each expert once those it depends on have finished, and returns the last one's review."""
        *team, reviewer = self.experts
        await run_until(lambda: False, map(self._consult, team), width=len(team))
        return await self._ask(REVIEW, reviewer)

    def briefing(self, reader: Expert | None = None) -> dict[str, Any]:
        """The values of a workflow prompt. An expert sees only what is sure to be finished, whatever the timing."""
        seen = self._upstream(reader or self.experts[-1])
        results = "\n\n".join(f"{name}:\n{self._results[name]}" for name in self._finished if name in seen)
        return {"reflection": self.reflection, "design": plan.describe(self.experts), "results": results}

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

    async def _reason(self, expert: Expert) -> str:
        return section((await self._ask(EXPERT, expert)).reply, "Final Output")

    async def _compute(self, expert: Expert) -> str:
        execution = await program.execute(self.context, await self._ask(PROGRAM, expert))
        for _ in range(self.context.options.max_repairs):
            if not execution.error:
                break
            failed_code = execution.code
            repair = await self._ask(REPAIR, expert, code=failed_code, error=execution.error)
            execution = await program.execute(self.context, repair)
            if execution.code == failed_code:
                # Asked the same again, the model would write the same again.
                break
        if execution.error:
            return f"The program failed, so there is no result: {execution.error.splitlines()[-1]}"
        return execution.run.stdout.strip()

    async def _ask(self, stage: Stage, expert: Expert, **working: Any) -> Call:
        return await self.context.ask(
            stage, self.trial, expert=expert.name, card=expert, **self.briefing(expert), **working
        )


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
    context.record(Plan(trial=trial, experts=workflow.experts, source=workflow.source))
    return workflow
