"""Divides a preset's rows into those that teach and those that certify."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hdflow.learning import MOST_CHARS, PRECEDENT, Row
from hdflow.learning.embedder import Vectors

FEWEST_HELD_OUT, MOST_HELD_OUT = 10, 2000
"""Fewer would measure nothing, and are better spent as examples. More would add little but the cost of answering."""
# Two rows are twins if their vectors are this similar, and they share this much of their text.
TWIN_SIMILARITY, TWIN_OVERLAP = 0.85, 0.8
MOST_UNLIKE_NEIGHBOURS = 50
SAMPLE_FOR_BOILERPLATE = 200
MOST_PRECEDENTS = 5000
MOST_SKIPPED = 0.05
"""The share of the random sample that reviewers may pass over. Each such row counts as a mistake."""


class Split(NamedTuple):
    """Places in the list of rows."""

    teaching: list[int]
    held_out: list[int]


def is_usable(row: Row, has_labels: bool) -> bool:
    """A row that was only marked wrong cannot teach. It must still certify, or only the right ones would."""
    if not row.is_typical:
        return False
    if row.feedback:
        return row.is_labelled or row.is_held_out
    served = row.served
    is_solution = served and served.route == "slow" and served.verified_by and served.explanation
    return bool(is_solution) and not (has_labels or row.is_held_out)


def precedents(rows: Sequence[Row]) -> list[Row]:
    """The latest jobs of one model that show which methods can be trusted. Those that went badly count too.

    A job that trusted one method only repeats the record that it went by, until a person judges it.
    """
    found, models = list[Row](), set[str]()
    for row in reversed(rows):
        served = row.served
        if not (served and served.rung and row.is_typical) or served.route_reason == "scored":
            continue
        if served.route_reason == PRECEDENT and not row.feedback:
            continue
        models.update(filter(None, [served.own_model]))
        if len(models) > 1 or len(found) == MOST_PRECEDENTS:
            break
        if not row.is_held_out and len(row.text) <= MOST_CHARS:
            found.append(row)
    return found


def discard_unfair_draws(rows: Sequence[Row], passed_over: int, until: float) -> None:
    """Where too many rows of the sample were skipped and have gone, those that are left of it only teach."""
    reviewed = [row for row in rows if row.served and row.is_held_out and row.feedback]
    if passed_over > MOST_SKIPPED * (len(reviewed) + passed_over):
        for row in rows:
            row.is_held_out &= not (row.served and row.created_at <= until)


def by_review(rows: Sequence[Row], certify_from: float) -> tuple[set[str], set[str]]:
    """Divides the ids of the jobs that were drawn to certify: those that reviewers have worked through, and the rest.

    Feedback that comes out of turn, such as praise or a complaint, was chosen for the answer, and so is no fair sample.
    """
    drawn = [row for row in rows if row.served and row.is_held_out and row.created_at >= certify_from]
    skipped = reached = 0
    for count, row in enumerate(drawn, 1):
        skipped += not row.feedback
        if row.feedback and skipped <= MOST_SKIPPED * count:
            reached = count
    return {row.id for row in drawn[:reached]}, {row.id for row in drawn[reached:]}


def split(rows: Sequence[Row], vectors: Vectors, certify_from: float) -> Split:
    """`rows` are usable, and oldest first. Of a group of twins only the oldest can certify, and then none teaches.

    A row that certifies has never taught, so versions can be compared on it.
    """
    drawn = [at for at, row in enumerate(rows) if row.is_held_out and row.created_at >= certify_from]
    drawn = sorted(drawn, key=lambda at: hashlib.sha256(rows[at].id.encode()).digest())[:MOST_HELD_OUT]
    twins_of, held_out, spent = _Twins(rows, vectors), [], set()
    for at in drawn:
        twins = []
        for twin in twins_of(at):
            if twin < at and rows[twin].created_at >= certify_from:
                break
            twins.append(twin)
        else:
            held_out.append(at)
            spent.update([at, *twins])
    if len(held_out) < FEWEST_HELD_OUT:
        held_out, spent = [], set()
    return Split([at for at, row in enumerate(rows) if at not in spent and _can_teach(row)], held_out)


def _can_teach(row: Row) -> bool:
    return row.is_labelled or not (row.feedback or row.is_held_out)


def kept_to_certify(rows: Sequence[Row], vectors: Vectors, has_labels: bool, certify_from: float) -> set[int]:
    """Of all a preset's rows, those that a model must not be tuned on: any that `split` may hold out, and its twins."""
    twins_of, kept = _Twins(rows, vectors), set()
    for at in (at for at, row in enumerate(rows) if row.is_held_out):
        twins = list(twins_of(at))
        older = (rows[twin] for twin in twins if twin < at and rows[twin].created_at >= certify_from)
        kept.update([at] if any(is_usable(row, has_labels) for row in older) else [at, *twins])
    return kept


class _Twins:
    def __init__(self, rows: Sequence[Row], vectors: Vectors) -> None:
        self._vectors = vectors
        self._grams = cache(lambda at: _grams(rows[at].text))
        sample = range(0, len(rows), max(1, len(rows) // SAMPLE_FOR_BOILERPLATE))
        counts = Counter(gram for at in sample for gram in self._grams(at))
        self._boilerplate = {gram for gram, count in counts.items() if count > 0.9 * len(sample)}
        """A template that nearly all rows share does not make them twins."""

    def __call__(self, at: int) -> Iterator[int]:
        similarities = self._vectors @ self._vectors[at]
        near = np.flatnonzero(similarities >= TWIN_SIMILARITY)
        own, unlike = self._grams(at) - self._boilerplate, 0
        for other in map(int, near[np.argsort(-similarities[near], kind="stable")]):
            theirs = self._grams(other) - self._boilerplate
            if len(own & theirs) < TWIN_OVERLAP * len(own | theirs):
                if (unlike := unlike + 1) > MOST_UNLIKE_NEIGHBOURS:
                    return
            elif other != at:
                yield other


def _grams(text: str) -> frozenset[str]:
    words = " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
    return frozenset(words[at : at + 3] for at in range(len(words) - 2))
