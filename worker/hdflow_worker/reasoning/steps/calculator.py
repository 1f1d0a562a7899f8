"""Mends a draft's arithmetic. A small model sets a long calculation up well, and then gets some of its digits wrong."""

import json
from decimal import Decimal
from itertools import islice

from hdflow.errors import JobError
from hdflow.events import Call
from hdflow_worker.reasoning.reading.calculations import calculations_in
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.closing import CONTINUING
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import GO_ON

MOST_SLIPS = 4
MOST_CALCULATIONS = 100
EVALUATE = r"""
import decimal, json, re, sys

decimal.setcontext(decimal.Context(prec=60, Emax=40, Emin=-40))
for expression in json.load(sys.stdin):
    try:
        print(+eval(re.sub(r"[\d.]+", r"decimal.Decimal('\g<0>')", expression)))
    except Exception:
        print()
"""


async def recalculate(context: Context, call: Call) -> Call:
    """The call with its reply cut at each slip, the right number put in, and the model's words from there on."""
    if not await _suits(context, call):
        return call
    checked = 0
    for _ in range(MOST_SLIPS):
        if not (mended := await _up_to_first_slip(context, call.reply, checked)):
            break
        turns = [*call.messages, {"role": "assistant", "content": mended}]
        try:
            rest = await context.ask(GO_ON, call.trial, fields=CONTINUING, conversation=turns)
        except OutOfTokens:
            break
        except JobError as refusal:
            if refusal.error.code not in ("engine_rejected", "context_length_exceeded"):
                raise
            break
        if not (rest.is_whole and rest.reply.strip()):
            break
        call, checked = call.model_copy(update={"reply": mended + rest.reply.removeprefix(mended)}), len(mended)
    return call


async def _suits(context: Context, call: Call) -> bool:
    """A turn that is handed back has lost its thinking, and would not fit a grammar."""
    return (
        context.options.python
        and call.is_whole
        and not (call.reasoning.strip() or context.form.is_code)
        and not Problem(context.request.problem).conventions.decimal_comma
        and (await context.model_for(call.trial).served()).can_continue
    )


async def _up_to_first_slip(context: Context, reply: str, checked: int) -> str | None:
    unchecked = list(islice((each for each in calculations_in(reply) if each.start >= checked), MOST_CALCULATIONS))
    if not unchecked:
        return None
    run = await context.evaluate(EVALUATE, json.dumps([each.expression for each in unchecked]))
    for calculation, value in zip(unchecked, run.stdout.splitlines(), strict=False):
        if value and (digits := calculation.corrected(Decimal(value))):
            return reply[: calculation.start] + digits
    return None
