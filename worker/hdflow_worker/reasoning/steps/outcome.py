"""Reads a job's result from its ballot."""

from typing import Literal

from hdflow.result import Notice, Solution
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps import check, doubts
from hdflow_worker.reasoning.steps.reporting import from_ballot, from_sheet, rounded
from hdflow_worker.reasoning.voting.ballot import Ballot, Group

Stop = Literal["budget", "deadline"] | None


def best(context: Context, ballot: Ballot, stopped_by: Stop) -> Solution:
    ranking = ballot.ranking()
    # With no answer, working in words is worth more to a reader than a program that failed.
    unanswered = min(ballot.trials, key=lambda trial: trial.code is not None, default=None)
    spokesman = ballot.spokesman(ranking[0]) if ranking else unanswered
    candidates = [ballot.candidate(group) for group in ranking]
    is_cut = "length" in (context.journal.cut.get(trial.name) for trial in ballot.trials) and not ranking
    solution = Solution(
        answer=candidates[0].answer if candidates else None,
        explanation=spokesman.working if spokesman else None,
        route=context.journal.route,
        route_reason=context.journal.route_reason,
        rung=context.journal.rung,
        model=context.journal.model_of.get(spokesman.name) if spokesman else None,
        verified_by=candidates[0].verified_by if candidates else None,
        confidence=_confidence(context, ballot, ranking[0]) if ranking else None,
        stopped_by=stopped_by or ("budget" if is_cut else None),
        candidates=candidates,
    )
    if ranking and context.answer.has_check and solution.verified_by != "check":
        # The tests come first, so code that the check refused has passed them.
        is_checks = any(fault.startswith("the check ") for fault in ballot.rejections.values())
        judge = "check" if is_checks or context.request.tests is None else "tests"
        cause = f": {fault}" if (fault := check.breakage(ballot.rejections)) else ""
        message = f"No answer passed your {judge}{cause.rstrip('.')}. This is the likeliest of those that were tried."
        solution.warnings.append(Notice(code="check_failed", message=message))
    for group, candidate in zip(ranking, candidates, strict=True):
        candidate.confidence = _confidence(context, ballot, group)
    if ballot.sheet:
        from_sheet(context, ballot.sheet, solution)
    else:
        from_ballot(context, ballot, solution)
    return ballot.answer.delivered(solution)


def explained(context: Context, solution: Solution) -> Solution:
    """Adds the warnings, so that no job comes to nothing in silence. The job may go on, so they stay out of it."""
    solution.warnings = [*context.prompt.notices, *context.journal.warnings, *solution.warnings]
    if context.prompt.lacks_a_part and not context.answer.has_check:
        doubts.halve(solution)
    is_a_turn = solution.reply and solution.reply.finish_reason != "length"
    if solution.answer is None and not is_a_turn:
        solution.warnings.append(Notice(code="no_answer", message=f"No answer was found: {_cause(context, solution)}"))
    if (solution.confidence or 0) < (wanted := context.request.min_confidence or 0):
        found = "has no basis" if solution.confidence is None else f"is {solution.confidence:g}"
        message = f"The confidence {found}, and `min_confidence` is {wanted:g}."
        solution.warnings.append(Notice(code="low_confidence", message=message))
    if context.request.min_confidence is not None:
        is_sure = (solution.confidence or 0) >= wanted and (solution.answer is not None or is_a_turn)
        solution.decision = "accept" if is_sure else "review"
    if solution.found is False:
        solution.answer = solution.value = None
    return solution


def _confidence(context: Context, ballot: Ballot, leader: Group) -> float | None:
    if context.answer.has_check:
        has_passed = ballot.candidate(leader).verified_by == "check"
        return None if not has_passed and check.is_broken(ballot.rejections) else float(has_passed)
    chance = ballot.chances().get(leader.name)
    return None if chance is None else rounded(chance)


def _cause(context: Context, solution: Solution) -> str:
    misfit = context.answer.misfit and f"values do not fit the schema: {context.answer.misfit}"
    if solution.stopped_by:
        advice = "Raise `max_tokens` or `effort`, or the worker's --call-tokens."
        return f"the tokens ran out first. {advice}" + (f" So far the {misfit}" if misfit else "")
    if misfit:
        return f"the model's {misfit}"
    if context.journal.cut:
        return "the model kept repeating itself. A higher `temperature` may help."
    return "the model's replies state none. The trace has them."
