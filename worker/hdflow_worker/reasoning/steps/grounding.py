"""Finds where the caller's text states each part of an answer."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from hdflow.result import Evidence
from hdflow_worker.reasoning.answers.passage import Passage
from hdflow_worker.reasoning.reading.leaves import steps_of
from hdflow_worker.reasoning.reading.locating import (
    ISO_DATE,
    LONGEST_VALUE,
    Excerpt,
    coverage,
    locate,
    sentence_about,
    sentence_with,
)
from hdflow_worker.reasoning.reading.places import Place
from hdflow_worker.reasoning.reading.values.quantity import read_quantity
from hdflow_worker.reasoning.reading.values.words import TRUTH
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.trial import Trial

PARAPHRASE_FROM = 0.75
"""The share of an answer's words that one sentence must have, to be its evidence."""
LONGEST_COPY_WORDS = 24
WIDEST_RATING = 100
"""Wider bounds are those of a year, or of any integer."""
UNCOPIED_FORMATS = {"time", "duration"}
CAPITALISED_END, CAPITALISED = re.compile(r"\b[A-Z][^\W\d]*\Z"), re.compile(r" [A-Z][^\W\d]")
COMMENT, FIGURE = re.compile(r"#.*"), re.compile(r"\d+")


class Ground(NamedTuple):
    evidence: Evidence | None = None
    is_absent: bool = False
    """Whether it should be in the text, and is not."""
    runs_on: bool = False
    """Whether it is a name that goes on in the text."""


def ground(context: Context, pointer: str, value: Any) -> Ground:
    answer, texts, question = context.answer, context.prompt.texts, context.request.problem
    if isinstance(answer, Passage):
        return _in_passage(context, value)
    if answer.labels:
        return Ground(sentence_about(question, texts) if context.request.documents else None)
    if not _has_a_place(value):
        return Ground()
    if evidence := locate(value, texts, " ".join(steps_of(pointer)).replace("_", " ")):
        text, end = next((each.text, evidence.end - each.start) for each in texts if each.has(evidence))
        return Ground(evidence, runs_on=bool(CAPITALISED_END.search(evidence.quote) and CAPITALISED.match(text, end)))
    is_copy = _is_copy(value, answer.place_of(pointer)) and not answer.says_nothing(value)
    # A file or an earlier turn has no name that evidence could give.
    return Ground(is_absent=is_copy and not locate(value, [context.prompt.whole]))


def is_computed(value: Any, trials: Iterable[Trial]) -> bool:
    """Whether a program printed it without having it in its code."""
    programs = (Excerpt(None, COMMENT.sub("", trial.code)) for trial in trials if trial.code)
    return _has_a_place(value) and any(not locate(value, [program]) for program in programs)


def may_be_worked_out(context: Context, value: Any) -> bool:
    """Of a record's value that the text lacks: whether it is a number or a date, which a string may hold too."""
    if not isinstance(value, str):
        return type(value) in (int, float)
    quantity = read_quantity(value) if len(value.split()) <= 2 else None
    is_a_new_number = (
        quantity and abs(quantity.value) < 1e300 and not locate(float(quantity.value), [context.prompt.whole])
    )
    return bool(is_a_new_number or ISO_DATE.fullmatch(value))


def _has_a_place(value: Any) -> bool:
    is_text = isinstance(value, str) and any(map(str.isalnum, value)) and len(value) <= LONGEST_VALUE
    return is_text or type(value) in (int, float)


def _in_passage(context: Context, answer: str) -> Ground:
    texts, question = context.prompt.texts, context.request.problem
    if context.answer.says_nothing(answer):
        return Ground()
    figures = set(FIGURE.findall(answer))
    is_yes_or_no = re.split(r"[,.!]", answer)[0].casefold() in TRUTH
    if is_yes_or_no and figures <= set(FIGURE.findall(context.prompt.whole.text)):
        return Ground(sentence_about(question, texts))
    if evidence := sentence_with(answer, texts, question):
        return Ground(evidence)
    alike = sentence_about(answer, texts)
    has_its_figures = alike and figures <= set(FIGURE.findall(alike.quote))
    if alike and has_its_figures and coverage(answer, alike.quote) >= PARAPHRASE_FROM:
        return Ground(alike)
    return Ground(is_absent=True)


def _is_copy(value: Any, place: Place) -> bool:
    """False for what the model has to judge or to word: a member of a list, a rating, a summary."""
    is_rating = any(
        most - least <= WIDEST_RATING for least in place.stated("minimum") for most in place.stated("maximum")
    )
    is_worded = len(str(value).split()) > LONGEST_COPY_WORDS or UNCOPIED_FORMATS & set(place.stated("format"))
    return not (place.members or is_rating or is_worded or value == place.default)
