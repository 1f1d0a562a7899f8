"""The `Context` that the package exports, for a program that reasons with a model and a sandbox of its own."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from typing import Any

from hdflow.events import Call, Event
from hdflow.files import File
from hdflow.job import Job
from hdflow_worker.reasoning.runtime import context
from hdflow_worker.reasoning.runtime.habits import Habits
from hdflow_worker.reasoning.runtime.ports import Chunk, Count, Run, Served
from hdflow_worker.reasoning.runtime.profiles import GENERAL
from hdflow_worker.reasoning.runtime.prompts import Prompts
from hdflow_worker.reasoning.runtime.stages import Stage


class Context(context.Context):
    """It takes the arguments, the models and the sandboxes of release 0.1.0, as well as today's."""

    def __init__(
        self,
        job: Job,
        *,
        model: Any,
        sandbox: Any,
        prompts: Prompts,
        record: Callable[[Event], None],
        earlier: Sequence[Event] = (),
        call_tokens: int = context.CALL_TOKENS,
        program_timeout_s: float = 10,
    ) -> None:
        model = model if hasattr(model, "served") else _PlainModel(model)
        resources = context.Resources(model, _PlainSandbox(sandbox), prompts, call_tokens, program_timeout_s)
        super().__init__(job, resources, record, earlier)

    async def ask(self, stage: Stage | str, trial: str, **working: Any) -> Call:
        """A stage that is only a name may come with a `template`, `max_tokens` and `sampling`."""
        if isinstance(stage, str):
            stage = Stage(stage, working.pop("template", None) or stage)
            working["fields"] = dict(working.pop("sampling", None) or {})
            max_tokens = working.pop("max_tokens", None)
            if max_tokens and max_tokens < min(self.resources.call_tokens, self.budget.left):
                working["fields"]["max_tokens"] = max_tokens
        return await super().ask(stage, trial, **working)

    async def relay(self, stage: dict[str, Any] | str = "", fields: dict[str, Any] | None = None) -> Call:
        """The fields may follow a stage's name, which is ignored: a relayed call's stage is `direct`."""
        return await super().relay(stage if isinstance(stage, dict) else fields or {})


class _PlainModel:
    """One that has `context_length()` in place of `served()`, and whose chunks have `usage` in place of `count`."""

    def __init__(self, model: Any) -> None:
        self._model, self._habits = model, Habits(GENERAL)

    async def unready(self) -> str | None:
        reason: str | None = await self._model.unready()
        return reason

    async def count_tokens(self, text: str) -> int:
        return int(await self._model.count_tokens(text))

    async def served(self) -> Served:
        return Served("", await self._model.context_length(), self._habits, can_continue=False)

    async def stream(self, stage: str, request: dict[str, Any]) -> AsyncGenerator[Chunk, None]:
        async with aclosing(self._model.stream(stage, request)) as chunks:
            async for chunk in chunks:
                usage = chunk.usage
                count = usage and Count(usage.prompt_tokens, usage.completion_tokens, usage.cached_tokens)
                yield Chunk(chunk.text, chunk.reasoning, chunk.tool_calls, chunk.finish_reason, count)


class _PlainSandbox:
    """It need take `files` only if a job has some."""

    def __init__(self, sandbox: Any) -> None:
        self._sandbox = sandbox

    async def unready(self) -> str | None:
        reason: str | None = await self._sandbox.unready()
        return reason

    async def run(self, code: str, stdin: str, timeout_s: float, files: Sequence[File] = ()) -> Run:
        run = await self._sandbox.run(code, stdin, timeout_s, *([files] if files else []))
        return Run.model_validate(run, from_attributes=True)
