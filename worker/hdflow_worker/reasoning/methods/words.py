"""Methods whose answer stands in the model's reply."""

from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import MEND, RETHINK
from hdflow_worker.reasoning.runtime.task import Method
from hdflow_worker.reasoning.steps import chain
from hdflow_worker.reasoning.steps.calculator import recalculate
from hdflow_worker.reasoning.steps.workflow import design
from hdflow_worker.reasoning.voting.trial import Trial


class Words(Method):
    async def run(self, context: Context, name: str, sampled: bool) -> Trial:
        call = await context.ask(self.stage, name, sampled=sampled)
        if not call.is_whole:
            return Trial(name, self.name, None, call.reply)
        return await chain.read(context, self.name, await recalculate(context, call))

    async def mend(self, context: Context, failed: Trial, fault: str) -> Trial:
        if context.answer.is_code:
            call = await context.ask(MEND, failed.name, code=failed.answer, error=fault)
        else:
            call = await context.ask(RETHINK, failed.name, working=failed.working, advice=fault)
        return await chain.read(context, self.name, call)


class Workflow(Method):
    async def run(self, context: Context, name: str, sampled: bool) -> Trial:
        workflow = await design(context, name)
        # A model that cannot plan would only write one more program.
        if workflow.source == "fallback":
            return Trial(name, self.name, None, "")
        await workflow.run()
        # The reviewer would then guess, as a chain does, and the two would seem to agree.
        if workflow.has_failed_program:
            return Trial(name, self.name, None, "")
        return await chain.read(context, self.name, await workflow.review())
