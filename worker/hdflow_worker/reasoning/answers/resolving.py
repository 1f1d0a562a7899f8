"""The type of a job's answer, from the several fields that can say it."""

from collections.abc import Sequence
from typing import Any

from hdflow.job import Job
from hdflow.material import described
from hdflow_worker.reasoning.answers.base import AnswerType
from hdflow_worker.reasoning.answers.code import Code
from hdflow_worker.reasoning.answers.formulas import Evaluate
from hdflow_worker.reasoning.answers.label import Label
from hdflow_worker.reasoning.answers.passage import Passage
from hdflow_worker.reasoning.answers.record import Record
from hdflow_worker.reasoning.answers.text import Text
from hdflow_worker.reasoning.answers.tool_calls import ToolCalls
from hdflow_worker.reasoning.reading.schema import Schema

Definition = dict[str, Any]


def answer_type(job: Job, evaluate: Evaluate, shortlist: Sequence[str] = (), *, tools: bool = True) -> AnswerType:
    """Say `tools=False` for an agent's turn that has called none, and goes on as a problem."""
    request, passed = job.request, job.chat.passthrough if job.chat else {}
    if request.tests is not None:
        return Code(request.tests)
    plain = Text if request.documents is None else Passage
    text = plain(request.problem, evaluate, has_check=request.check is not None, reads_at_once=request.mode == "auto")
    text.is_problem |= not tools or request.documents is not None
    # In `direct`, OpenAI's fields are the engine's to honour.
    is_ours = job.chat is not None and request.mode != "direct"
    choice = passed.get("tool_choice") if is_ours and tools else "none"
    functions = [tool["function"] for tool in passed.get("tools", ()) if choice != "none"]
    forced = _forced(functions, choice, passed.get("parallel_tool_calls"))
    is_asked = request.answer_schema is not None
    # An empty schema is for a function that takes nothing, though any value would fit it.
    if forced and (schema := _usable(forced.get("parameters") or None, text)):
        return Record(schema, text, is_ours_to_ask=is_asked, function=forced)
    # A check beside a `response_format` is written for the bare answer.
    asked = (job.chat and job.chat.response_format) or {}
    definition = asked.get("json_schema", {}).get("schema") if is_ours and not text.has_check else None
    schema = _usable(request.answer_schema if is_asked else definition, text)
    answer: AnswerType = text
    if request.labels is not None:
        answer = Label(described(request.labels), has_check=text.has_check)
    elif schema:
        answer = Record(schema, text, is_ours_to_ask=is_asked)
    if len(kept := {label: answer.labels[label] for label in shortlist if label in answer.labels}) > 1:
        answer.labels = kept
    offered = {function["name"]: _usable(function.get("parameters"), text) or Schema({}) for function in functions}
    return ToolCalls(offered, passed, otherwise=answer) if offered else answer


def _forced(functions: list[Definition], choice: object, is_parallel: bool | None) -> Definition | None:
    match choice:
        case {"function": {"name": name}}:
            return next((function for function in functions if function["name"] == name), None)
        case "required" if len(functions) == 1 and not is_parallel:
            return functions[0]
    return None


def _usable(definition: Definition | None, text: Text) -> Schema | None:
    """Engines take formats and tools that are not strictly valid, so such a one is left to the engine."""
    try:
        return None if definition is None else Schema(definition, text.problem.conventions)
    except ValueError:
        return None
