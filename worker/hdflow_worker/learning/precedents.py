"""Reads from a preset's earlier jobs which methods need no second on a problem like theirs."""

from collections.abc import Sequence
from statistics import fmean

from hdflow.learning import Row, Served, as_text, is_same
from hdflow_worker.reasoning.reading.problem import longest_number
from hdflow_worker.reasoning.runtime.hints import TrackRecord

COUNT, FEWEST_ANSWERED = 16, 12
"""Fewer would too often be a run of luck."""
MOST_LOST = 1
"""In right answers: what trusting a method alone may have cost those jobs."""
TOSS, LEAST_TO_CERTIFY = 0.5, 0.8
"""A certified threshold needs the other trials to tell right from wrong, unless a method is seldom wrong."""

Marks = list[tuple[list[str], float]]
"""For each of a job's candidates, the served one first: its methods, and the chance that it was right."""


def record(text: str, rows: Sequence[Row], is_certified: bool) -> TrackRecord | None:
    like = [(row, row.served) for row in rows if row.served]
    model = next((served.own_model for _, served in like if served.own_model), None)
    # A method that is right with short numbers may not be with longer ones.
    if len(like) < COUNT or not model or longest_number(text) > 1 + max(longest_number(row.text) for row in rows):
        return None
    jobs = [_marks(row, served) for row, served in like]
    methods = {method for marks in jobs for given_by, _ in marks for method in given_by}
    least = LEAST_TO_CERTIFY if is_certified else TOSS
    chances = {method: chance for method in methods if (chance := _chance_alone(method, jobs)) > least}
    return TrackRecord(model, chances) if chances else None


def _marks(row: Row, served: Served) -> Marks:
    """A person's word stands in place of the job's own confidence."""
    if not row.feedback:
        return [(each.methods, each.confidence or 0) for each in served.candidates]
    truth = as_text(row.truth) if row.is_labelled else None
    return [
        (each.methods, float(is_same(each.answer, truth) if place else not row.is_marked_wrong))
        for place, each in enumerate(served.candidates)
    ]


def _chance_alone(method: str, jobs: Sequence[Marks]) -> float:
    """0 if it needed the others. Giving no answer loses nothing, since a job then goes on."""
    answered = [
        (min(own), marks[0][1])
        for marks in jobs
        if (own := [chance for given_by, chance in marks if method in given_by])
    ]
    if len(answered) < FEWEST_ANSWERED or sum(served - own for own, served in answered) > MOST_LOST:
        return 0
    # One more job, as good as a toss, keeps a run of right answers from making a certainty.
    return fmean([TOSS, *(own for own, _ in answered)])
