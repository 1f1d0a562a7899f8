"""A chain of thought in which the model writes a program, sees its output, and goes on."""

from hdflow.events import Call
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import Stage
from hdflow_worker.reasoning.steps import program
from hdflow_worker.reasoning.steps.calculator import recalculate

MOST_PROGRAMS = 2
LONGEST_OUTPUT = 1000
# The model is stopped at a program's end, before it can imagine the output.
FENCE_END = "\n```\n"


async def work(context: Context, stage: Stage, trial: str, sampled: bool) -> Call:
    """The last call, with all the working as its reply."""
    steps: list[tuple[str, str]] = []
    while True:
        call = await context.ask(stage, trial, sampled=sampled, fields={"stop": [FENCE_END]}, steps=steps)
        call = await recalculate(context, call, stop=[FENCE_END])
        if "```python" not in call.reply or not call.is_whole or len(steps) == MOST_PROGRAMS:
            working = "".join(f"{written}\n\n{shown}\n\n" for written, shown in steps)
            return call.model_copy(update={"reply": working + call.reply})
        execution = await program.execute(context, call)
        shown = f"It failed: {execution.error}" if execution.error else f"It printed: {execution.run.stdout.strip()}"
        steps.append((f"{call.reply.rstrip().removesuffix('```').rstrip()}\n```", shown[:LONGEST_OUTPUT]))
