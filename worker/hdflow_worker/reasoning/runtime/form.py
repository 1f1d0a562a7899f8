"""What form a job's answer has to take, from the several fields that can say so."""

from dataclasses import dataclass, field
from typing import Any, Self

from hdflow.job import Job
from hdflow_worker.reasoning.reading.schema import Schema
from hdflow_worker.reasoning.reading.values.locales import conventions_of

Definition = dict[str, Any]
LONGEST_READ = 4000


@dataclass(frozen=True)
class Form:
    """Text, unless a field says otherwise."""

    is_code: bool = False
    schema: Schema | None = None
    function: Definition | None = None
    """The function whose call the value becomes."""
    tools: dict[str, Schema | None] = field(default_factory=dict)
    """Those that the model may choose to call, each with the schema of its arguments if that can be used."""

    @classmethod
    def of(cls, job: Job) -> Self:
        request, passed = job.request, job.chat.passthrough if job.chat else {}
        if request.tests is not None:
            return cls(is_code=True)
        # In `direct`, OpenAI's fields are the engine's to honour.
        is_ours = job.chat is not None and request.mode != "direct"
        choice = passed.get("tool_choice") if is_ours else "none"
        functions = [tool["function"] for tool in passed.get("tools", ()) if choice != "none"]
        forced = _forced(functions, choice, passed.get("parallel_tool_calls"))
        # An empty schema is for a function that takes nothing, though any value would fit it.
        if forced and (schema := _usable(forced.get("parameters") or None, job)):
            return cls(schema=schema, function=forced)
        tools = {function["name"]: _usable(function.get("parameters"), job) for function in functions}
        # A check beside a `response_format` is written for the bare answer.
        asked = (job.chat and job.chat.response_format) or {}
        definition = asked.get("json_schema", {}).get("schema") if is_ours and request.check is None else None
        return cls(
            schema=_usable(definition if request.answer_schema is None else request.answer_schema, job), tools=tools
        )


def _forced(functions: list[Definition], choice: object, is_parallel: bool | None) -> Definition | None:
    match choice:
        case {"function": {"name": name}}:
            return next((function for function in functions if function["name"] == name), None)
        case "required" if len(functions) == 1 and not is_parallel:
            return functions[0]
    return None


def _usable(definition: Definition | None, job: Job) -> Schema | None:
    """Engines take formats and tools that are not strictly valid, so such a one is left to the engine."""
    try:
        return None if definition is None else Schema(definition, conventions_of(job.request.problem[:LONGEST_READ]))
    except ValueError:
        return None
