"""Makes a job's files and pasted tables ready for its programs."""

from hdflow_worker.reasoning.runtime.context import Context


async def attach(context: Context) -> None:
    context.files = context.request.files
