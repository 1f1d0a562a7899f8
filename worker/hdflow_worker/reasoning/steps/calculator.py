"""Mends a draft's arithmetic. A small model sets a long calculation up well, and then gets some of its digits wrong."""

import asyncio
import json
from decimal import Decimal
from itertools import islice

from hdflow.errors import JobError, Outage
from hdflow.events import Call
from hdflow_worker.reasoning.reading.calculations import calculations_in
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.runtime.budget import OutOfTokens, patience_s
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
    """The call with its reply cut at each slip, the right number put in, and the model's words from there on.

    If the model cannot go on, or not in time, the last whole reply stands.
    """
    # A turn that is handed back has lost its thinking.
    suits = context.options.python and call.is_whole and not (call.reasoning.strip() or context.answer.is_code)
    if not (suits and (await context.resources.model.served()).can_continue):
        return call
    problem, checked = Problem(context.request.problem), 0
    try:
        for _ in range(MOST_SLIPS):
            if not (mended := await _up_to_first_slip(context, problem, call.reply, checked)):
                break
            turns = [*call.messages, {"role": "assistant", "content": mended}]
            async with asyncio.timeout(patience_s(context.job)):
                again = await context.ask(GO_ON, call.trial, fields=CONTINUING, conversation=turns)
            rest = again.reply.removeprefix(mended)
            if not (again.is_whole and rest.strip()):
                break
            call, checked = call.model_copy(update={"reply": mended + rest}), len(mended)
    except (OutOfTokens, JobError, TimeoutError) as failure:
        if isinstance(failure, Outage):
            raise
    return call


async def _up_to_first_slip(context: Context, problem: Problem, reply: str, checked: int) -> str | None:
    later = (calculation for calculation in calculations_in(reply, problem) if calculation.start >= checked)
    if not (unchecked := list(islice(later, MOST_CALCULATIONS))):
        return None
    expressions = [expression for calculation in unchecked for expression in calculation.expressions]
    run = await context.resources.evaluate(EVALUATE, json.dumps(expressions))
    values = dict(zip(expressions, run.stdout.splitlines(), strict=False))
    for calculation in unchecked:
        own = [values.get(expression, "") for expression in calculation.expressions]
        if all(own) and (right := calculation.corrected([*map(Decimal, own)])):
            return reply[: calculation.start] + right
    return None
