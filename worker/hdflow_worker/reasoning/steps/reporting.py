"""Gives a solution its fields, their confidences and their evidence."""

import math
from collections.abc import Iterator
from typing import Any

from hdflow.result import Alternative, Candidate, FieldResult, Notice, Scoring, Solution
from hdflow_worker.reasoning.answers.record import Record
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps.grounding import ground, is_computed
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.sheet import Option, Sheet

SUREST = 0.999
"""Only a check gives certainty."""
LEAST_SHOWN = 0.001
MOST_CANDIDATES, MOST_ALTERNATIVES = 20, 5
UNGROUNDED_IS_RIGHT = 0.3
"""What remains of the confidence in a value that should be in the text, and that no program computed."""


def rounded(chance: float) -> float:
    return min(round(chance, 3), SUREST)


def from_sheet(context: Context, sheet: Sheet, solution: Solution) -> None:
    """The answer has each field's best value. Each other candidate differs from it in one field."""
    answer, rankings = context.answer, {field.pointer: field.ranking() for field in sheet.fields}
    whole = answer.with_parts(sheet.first, {pointer: ranked[0][0].value for pointer, ranked in rankings.items()})
    if whole is None:
        # The schema ties its fields together in a way that the best values break.
        whole = sheet.first
        for pointer, value in answer.parts(whole).items():
            rankings[pointer].sort(key=lambda pair: pair[0].value != value)
    bests = {pointer: ranked[0] for pointer, ranked in rankings.items()}
    confidence = math.prod(chance for _, chance in bests.values())

    def others() -> Iterator[Candidate]:
        swaps = [
            (confidence * chance / max(bests[pointer][1], 1e-9), pointer, option)
            for pointer, ranked in rankings.items()
            for option, chance in ranked[1:MOST_CANDIDATES]
            if chance >= LEAST_SHOWN or option.methods
        ]
        for chance, pointer, option in sorted(swaps, key=lambda swap: -swap[0])[: MOST_CANDIDATES - 1]:
            if other := answer.with_parts(whole, {pointer: option.value}):
                yield _candidate(other, [option], chance)

    solution.answer, solution.confidence, solution.explanation = whole, rounded(confidence), None
    solution.candidates = [_candidate(whole, [option for option, _ in bests.values()], confidence), *others()]
    features = {field.pointer: field.features(bests[field.pointer][0]) for field in sheet.fields}
    solution.scoring = Scoring(kind=sheet.kind, features=features)
    if all("larger" in option.methods for option, _ in bests.values()):
        solution.model = context.journal.model_of.get("larger")
    _place(
        context, solution, {pointer: [(o.value, chance) for o, chance in each] for pointer, each in rankings.items()}
    )
    if sheet.kind == "record" and solution.found:
        _unless_all_invented(context, list(bests.values()), solution)


def _unless_all_invented(context: Context, bests: list[tuple[Option, float]], solution: Solution) -> None:
    """A schema may force a model to fill in what the documents do not hold. What it confirms may be its own wording."""
    stated = [(option, chance) for option, chance in bests if not context.answer.says_nothing(option.value)]
    if all(
        each.features.get("absent") and each.features.get("check", 0) <= 0 and chance < 0.5 for each, chance in stated
    ):
        solution.found, solution.confidence = False, rounded(math.prod(1 - chance for _, chance in stated))


def from_ballot(context: Context, ballot: Ballot, solution: Solution) -> None:
    """A field's confidence is that of all the candidates that share its value."""
    answer, ranking, chances = context.answer, ballot.ranking(), ballot.chances()
    if solution.answer is None or not (isinstance(answer, Record) or (answer.kind and context.request.documents)):
        return
    others = [(answer.parts(group.name), chances.get(group.name)) for group in ranking[1:MOST_CANDIDATES]]
    rankings, doubted = {}, []
    for pointer, value in answer.parts(solution.answer).items():
        own, rivals = solution.confidence, list[tuple[Any, float]]()
        for parts, chance in others:
            if own is not None and chance is not None and pointer in parts and not answer.has_check:
                if answer.is_same_at(pointer, value, parts[pointer]):
                    own += chance
                elif all(parts[pointer] != rival for rival, _ in rivals):
                    rivals.append((parts[pointer], chance))
        if _is_invented(context, ballot, pointer, value):
            own = own and own * UNGROUNDED_IS_RIGHT
            doubted.append(pointer)
        rankings[pointer] = [(value, own), *rivals]
    _place(context, solution, rankings)
    if doubted:
        message = f"The text does not state {', '.join(doubted) or 'the answer'}, and no program computed it."
        solution.warnings.append(Notice(code="not_in_text", message=message))
        leader = solution.candidates[0]
        solution.verified_by = leader.verified_by = None
        solution.confidence = leader.confidence = solution.confidence and rounded(
            solution.confidence * UNGROUNDED_IS_RIGHT
        )


def _is_invented(context: Context, ballot: Ballot, pointer: str, value: Any) -> bool:
    """Without documents a number may well be worked out in words, so only one that a program merely typed counts."""
    trials = ballot.ranking()[0].trials
    is_typed = type(value) in (int, float) and value not in (0, 1) and any(trial.code for trial in trials)
    if context.answer.has_check or not (context.request.documents or is_typed):
        return False
    return ground(context, pointer, value).is_absent and not is_computed(value, trials)


def _place(context: Context, solution: Solution, rankings: dict[str, list[tuple[Any, Any]]]) -> None:
    grounds = {pointer: ground(context, pointer, ranked[0][0]) for pointer, ranked in rankings.items()}
    evidence = {pointer: [each.evidence] if each.evidence else [] for pointer, each in grounds.items()}
    if isinstance(context.answer, Record):
        for pointer, ((_, confidence), *others) in rankings.items():
            shown = [(value, chance) for value, chance in others[:MOST_ALTERNATIVES] if chance >= LEAST_SHOWN]
            solution.fields[pointer] = FieldResult(
                confidence=confidence and (confidence if context.answer.has_check else rounded(confidence)),
                alternatives=[Alternative(value=value, confidence=rounded(chance)) for value, chance in shown],
                evidence=evidence[pointer],
            )
    if not context.request.documents:
        return
    solution.evidence = list({each.model_dump_json(): each for found in evidence.values() for each in found}.values())
    bests = {pointer: ranked[0] for pointer, ranked in rankings.items()}
    solution.found = not all(context.answer.says_nothing(value) for value, _ in bests.values())


def _candidate(answer: str, options: list[Option], chance: float) -> Candidate:
    methods = [method for method in options[0].methods if all(method in option.methods for option in options)]
    return Candidate(answer=answer, support=len(methods), methods=methods, confidence=rounded(chance))
