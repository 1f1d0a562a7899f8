"""Scores an answer from elsewhere, by what the service found on its own and by a check of that very answer."""

import asyncio
import math
from contextlib import suppress
from typing import Any

from hdflow.errors import JobError
from hdflow.result import Alternative, FieldResult, Scoring, Solution
from hdflow_worker.reasoning.answers import ToolCalls
from hdflow_worker.reasoning.answers.record import Record
from hdflow_worker.reasoning.policy.scores import chance, log_odds, weights_for
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps import check
from hdflow_worker.reasoning.steps.asides import check_odds
from hdflow_worker.reasoning.steps.choosing import smoothed
from hdflow_worker.reasoning.steps.grounding import ground
from hdflow_worker.reasoning.steps.reporting import MOST_ALTERNATIVES, rounded
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

PROPOSED = "proposed"
MOST_CHECKED = 24
SHARE_OF_THE_REST = 0.25
"""Of the chance that none of the service's own values is right, what goes to one that it never considered."""


def require_valid(context: Context) -> None:
    text, form = context.request.proposed_text, context.answer
    if text is not None and isinstance(form, ToolCalls):
        raise JobError("invalid_value", "A turn that may call tools takes no `proposed_answer`.", "proposed_answer")
    if text is not None and form.proposed(text) is None:
        raise JobError("invalid_value", f"`proposed_answer` does not fit the schema: {form.misfit}", "proposed_answer")


def presume(context: Context, solution: Solution) -> str | None:
    """Makes the proposed answer the solution's, as yet with no confidence, and returns it in the answer's form."""
    text = context.request.proposed_text
    if text is None or (answer := context.answer.proposed(text)) is None:
        return None
    delivered = context.answer.delivered(Solution(answer=answer))
    solution.answer, solution.value, solution.uncompared = answer, delivered.value, delivered.uncompared
    solution.confidence = solution.verified_by = solution.scoring = solution.reply = solution.found = None
    solution.fields, solution.evidence = {}, []
    return answer


async def weigh(context: Context, ballot: Ballot, solution: Solution) -> None:
    own, form = solution.model_copy(), context.answer
    if (answer := presume(context, solution)) is None:
        return
    if form.has_check:
        fault = await check.apply(context, Ballot(form, context.journal.record), Trial(PROPOSED, PROPOSED, answer, ""))
        solution.confidence, solution.verified_by = (0.0, None) if fault else (1.0, "check")
        solution.warnings = [each for each in solution.warnings if each.code != "check_failed"]
        return
    weights = weights_for(context.task.policy, "proposed", (await context.profile()).name)
    solution.scoring, parts, chances = Scoring(kind="proposed", features={}), form.parts(answer), []
    for at, (pointer, value) in enumerate(parts.items()):
        await asyncio.sleep(0)  # A long list must not hold up the worker, or outlast the deadline.
        considered, found = _considered(ballot, own, pointer), ground(context, pointer, value)
        others = [each for each in considered if not await form.agree_at(pointer, each.value, value)]
        features = {"base": 1.0, **_support(considered, others)}
        if form.kind:
            features["absent"] = float(found.is_absent and len(others) == len(considered))
        with suppress(OutOfTokens):
            if at < MOST_CHECKED and not form.says_nothing(value):
                features["check"] = await check_odds(context, pointer, value, parts, PROPOSED)
        solution.scoring.features[pointer], evidence = features, [found.evidence] if found.evidence else []
        chances.append(chance(weights, features))
        solution.evidence += evidence if context.request.documents else []
        if isinstance(form, Record):
            shown = others[:MOST_ALTERNATIVES]
            solution.fields[pointer] = FieldResult(
                confidence=rounded(chances[-1]), alternatives=shown, evidence=evidence
            )
    left_out = [each for pointer, each in own.fields.items() if pointer not in parts and each.evidence]
    solution.confidence = rounded(math.prod([*chances, *(1 - (each.confidence or 0.5) for each in left_out)]))
    if own.verified_by and await form.agree(ballot.ranking()[0].name, answer):
        solution.verified_by = own.verified_by


def _considered(ballot: Ballot, own: Solution, pointer: str) -> list[Alternative]:
    """The service's own values for a field. A reply to mere talk is none, since no other would agree with it."""
    if ballot.sheet:
        rankings = (field.ranking() for field in ballot.sheet.fields if field.pointer == pointer)
        return [Alternative(value=option.value, confidence=rounded(each)) for option, each in next(rankings, [])]
    if own.route_reason == "no_single_answer":
        return []
    trials, values = max(1, len(ballot.trials)), list[tuple[Any, float]]()
    for group, candidate in zip(ballot.ranking(), own.candidates, strict=False):
        by_votes = smoothed(len(group.trials) / trials, trials)
        if pointer in (parts := ballot.answer.parts(group.name)):
            values.append((parts[pointer], by_votes if candidate.confidence is None else candidate.confidence))
    return [Alternative(value=value, confidence=rounded(each)) for value, each in values]


def _support(considered: list[Alternative], others: list[Alternative]) -> dict[str, float]:
    total, against = (sum(each.confidence for each in some) for some in (considered, others))
    if len(others) < len(considered):
        return {"own": log_odds(total - against), "agrees": float(considered[0] not in others)}
    return {"own": log_odds((1 - against) * SHARE_OF_THE_REST)} if considered else {}
