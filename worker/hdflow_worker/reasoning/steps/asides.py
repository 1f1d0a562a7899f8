"""Questions that take one token to answer. Each follows the request's own text, which the engine has read already."""

from collections.abc import Mapping
from typing import Any

from hdflow_worker.reasoning.policy.scores import log_odds
from hdflow_worker.reasoning.reading.fields import as_json
from hdflow_worker.reasoning.reading.leaves import steps_of
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.stages import CHECK, KIND, Stage
from hdflow_worker.reasoning.steps.choosing import choose

READING, WORKING = ("extraction", "classification"), ("writing", "math", "logic")
WORKING_FROM = 0.8
"""A small model is all but sure of a problem, and wavers over a request that only needs reading."""
WRITING_FROM = 0.5
SMALLEST_BUDGET = 8


async def needs_working(context: Context) -> bool:
    """Whether the answer has to be worked out or written, and cannot be read off the text."""
    if context.budget.limit - context.budget.held_back < SMALLEST_BUDGET:
        return False
    chances = await choose(context, KIND, KIND.name, READING + WORKING)
    return sum(chances.get(kind, 0) for kind in WORKING) >= WORKING_FROM


async def needs_writing(context: Context) -> bool:
    """Whether it asks for a text, such as a summary, and for no fact."""
    if context.budget.left < SMALLEST_BUDGET:
        return False
    return (await choose(context, KIND, "writing", READING + WORKING)).get("writing", 0) >= WRITING_FROM


async def check_odds(
    context: Context, pointer: str, value: Any, others: Mapping[str, Any] | None = None, trial: str = CHECK.name
) -> float:
    """The log-odds with which the model confirms a value. `others` are the record's fields, which tell items apart."""
    steps = steps_of(pointer)
    names = [step for step in steps if not step.isdigit()]
    is_item, siblings = bool(steps) and steps[-1].isdigit(), []
    if len(names) < len(steps) and not is_item:
        parent = pointer.rpartition("/")[0]
        siblings = [each for at, each in (others or {}).items() if at != pointer and at.rpartition("/")[0] == parent]
    item = as_json(siblings[0]) if siblings else ""
    told = {"name": " ".join(names), "is_item": is_item, "item": item, "value": value, "written": as_json(value)}
    return await yes_odds(context, CHECK, trial, **told)


async def yes_odds(context: Context, stage: Stage, trial: str, **told: object) -> float:
    """0 if the model says neither yes nor no."""
    chances = await choose(context, stage, trial, ("Yes", "No"), **told)
    return log_odds(chances.smoothed("Yes")) if chances else 0
