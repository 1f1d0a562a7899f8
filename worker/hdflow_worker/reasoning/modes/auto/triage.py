"""Tells a problem with one right answer from a message that only wants a reply, and gives that reply."""

from hdflow.result import Reply
from hdflow_worker.reasoning.modes.direct import as_reply, relay
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import TRIAGE
from hdflow_worker.reasoning.steps.attachments import refusal
from hdflow_worker.reasoning.steps.choosing import choose
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

PROBLEMS, OTHERS = ("quiz", "math", "logic"), ("explanation", "advice", "writing", "chat")
"""A small model tells these apart far better than it tells a problem from all else."""
PROBLEM_FROM = 0.25
PROBLEM_WITH_A_TEXT_FROM = 0.06
"""Low, since a question about a text also looks like a wish for an explanation."""
SHORTEST_WITH_A_TEXT = 200
"""In characters."""
SMALLEST_BUDGET = 8
"""Below it no trial can end, so all the tokens go to a plain reply."""
REPLY_SHARE = 1 / 8
"""Of an effort's tokens, which are meant for many trials."""


async def has_one_answer(context: Context) -> bool:
    if context.answer.is_problem or context.answer.options:
        return True
    if context.budget.limit < SMALLEST_BUDGET:
        return False
    chances = await choose(context, TRIAGE, TRIAGE.name, PROBLEMS + OTHERS)
    has_room_for_a_text = len(context.prompt.history) + len(context.prompt.problem) >= SHORTEST_WITH_A_TEXT
    least = PROBLEM_WITH_A_TEXT_FROM if has_room_for_a_text else PROBLEM_FROM
    return not chances or sum(chances[label] for label in PROBLEMS) >= least


async def converse(context: Context, ballot: Ballot) -> Reply:
    if too_long := context.prompt.too_long:
        raise refusal(too_long, "Ask a question that a program can answer from it, or send a part.")
    context.journal.take("fast", "no_single_answer")
    usual = max(context.resources.call_tokens, context.budget.limit * REPLY_SHARE)
    call = await relay(context, context.request.max_tokens or usual)
    await ballot.cast(Trial("direct", "direct", context.answer.read_talk(call), call.reply.strip()))
    return as_reply(call)
