"""Tells the model what form its answer must take, and reads an answer of that form from its reply."""

import json

from hdflow.errors import JobError
from hdflow.events import Call
from hdflow_worker.reasoning.reading.code import code_in, defines_something, fenced
from hdflow_worker.reasoning.reading.schema import Schema
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import SHAPE
from hdflow_worker.reasoning.steps.attachments import with_text_above

SHOWN_TESTS = 2000


def show(context: Context) -> None:
    """Below the problem, so that every prompt has it, an operator's own too."""
    if note := _note(context):
        context.form_note = f"\n\n{note}"
        if context.request.answer_schema is not None or context.form.is_code:
            context.messages = with_text_above(context.messages, f"{note}\n\n")


def code_of(context: Context, call: Call, marked: str | None) -> str | None:
    """The reply's code, where that is the answer. A check may want code too, if the reply marks nothing else."""
    code = code_in(call.reply) if call.is_whole and context.has_check else None
    is_answer = context.form.is_code or (marked is None and code and defines_something(code))
    return code if is_answer else None


async def shaped(context: Context, schema: Schema, trial: str, working: str) -> str | None:
    """Has the model restate its working as a value, which the engine holds to the schema if it can."""
    try:
        call = await context.ask(SHAPE, trial, fields={"response_format": schema.response_format}, working=working)
    except JobError as refusal:
        if refusal.error.code != "engine_rejected":
            raise
        call = await context.ask(SHAPE, trial, working=working)
    return schema.read(call.reply) if call.is_whole else None


def _note(context: Context) -> str:
    form, tests = context.form, (context.request.tests or "").strip()
    if form.is_code:
        shown = tests if len(tests) <= SHOWN_TESTS else tests[:SHOWN_TESTS].rpartition("\n")[0]
        run_below = f" These tests will run below it, so leave them out:\n{fenced(shown)}" if "(" in shown else ""
        return f"The answer is Python code, in one ```python block, with its imports.{run_below}"
    if not form.schema:
        return ""
    purpose = " ".join(filter(None, [form.function["name"], form.function.get("description")])) if form.function else ""
    schema = json.dumps(form.schema.definition, ensure_ascii=False, separators=(",", ":"))
    return f"Give the answer as JSON{f' (for {purpose})' if purpose else ''} that fits this schema: {schema}"
