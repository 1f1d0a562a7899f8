"""Tells a problem with one right answer from a message that only wants a reply."""

import re

from hdflow_worker.reasoning.reading.thinking import without_thinking
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps import chain

TRIAGE_SHARE = 1 / 8
LABEL = re.compile(r"\W*(?:(?:\w+\W+){,3}?(?<=[:a] ))?(problem|writing|talk)\W*?(?:\n|\Z)", re.IGNORECASE)


async def has_one_answer(context: Context) -> bool:
    if not (tokens := int(context.budget.left * TRIAGE_SHARE)):
        return False
    call = await context.ask("triage", "triage", max_tokens=tokens)
    if label := LABEL.match(without_thinking(call.reply)):
        return label[1].lower() == "problem"
    # The model replied to the message where it should have sorted it, which tells as much.
    return not call.is_whole or "```" in call.reply or chain.marked_answer(call) is not None
