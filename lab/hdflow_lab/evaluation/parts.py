"""The figures that only some tasks have: for each field of a record, and for questions that documents do not answer."""

import re
from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel

from hdflow_lab.evaluation.confidence import Reliability, reliability
from hdflow_lab.evaluation.intervals import Interval, wilson
from hdflow_lab.evaluation.outcomes import Outcome
from hdflow_lab.problems import NOT_FOUND

ALL_FIELDS = "all"


class Share(BaseModel):
    count: int
    of: int
    share: float
    interval: Interval


class FieldFigures(BaseModel):
    right: Share
    confidence: Reliability | None


class Refusals(BaseModel):
    unanswerable_refused: Share | None
    answerable_answered: Share | None
    """Rightly or not."""


def field_figures(outcomes: Sequence[Outcome]) -> dict[str, FieldFigures]:
    """By JSON Pointer, with `*` for the place in a list. All the fields together come first."""
    found = defaultdict(list)
    for outcome in outcomes:
        for pointer, right in outcome.field_grades.items():
            stated = outcome.result.fields.get(pointer)
            for name in ALL_FIELDS, re.sub(r"/\d+(?=/|$)", "/*", pointer):
                found[name].append((stated.confidence if stated else None, right and not outcome.failed))
    return {
        name: FieldFigures(
            right=_share([right for _, right in graded]),
            confidence=reliability([(confidence, right) for confidence, right in graded if confidence is not None]),
        )
        for name, graded in found.items()
    }


def refusals(outcomes: Sequence[Outcome]) -> Refusals | None:
    """Over the subjects in which some gold or some answer is that the documents do not say."""
    subjects = {each.problem.subject for each in outcomes if NOT_FOUND in (each.problem.answer, each.result.answer)}
    asked = [each for each in outcomes if each.problem.subject in subjects or each.result.found is not None]
    refused = [each.right for each in asked if each.problem.answer == NOT_FOUND]
    answered = [each.result.answer not in (None, NOT_FOUND) for each in asked if each.problem.answer != NOT_FOUND]
    if not asked:
        return None
    return Refusals(
        unanswerable_refused=_share(refused) if refused else None,
        answerable_answered=_share(answered) if answered else None,
    )


def _share(cases: Sequence[bool]) -> Share:
    count = sum(cases)
    return Share(count=count, of=len(cases), share=count / len(cases), interval=wilson(count, len(cases)))
