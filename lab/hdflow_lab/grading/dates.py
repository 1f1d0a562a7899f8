"""Compares dates and times of day, however they are spelt."""

import re
from dataclasses import replace
from datetime import date, timedelta

from hdflow.grading.dress import plain
from hdflow.grading.text import DOUBT
from hdflow_lab.problems import Problem
from hdflow_worker import Conventions, conventions_of, read_moment

SPREADSHEET_EPOCH = date(1899, 12, 30)
_HALF_OF_DAY = re.compile(r"(?<![a-z])[ap]\.?m\b|\bnoon\b|\bmidnight\b", re.IGNORECASE)
_NOT_THEN = re.compile(r"\b(?:before|after|until|since)\b", re.IGNORECASE)


def same_moment(problem: Problem, answer: str) -> bool:
    """The answer states each part that the gold does, such as its year, and may state more."""
    conventions = conventions_of(problem.problem)
    gold, answer = plain(problem.answer or ""), plain(answer)
    wanted, said = read_moment(gold, conventions), read_moment(answer, conventions)
    if not (wanted and said) or DOUBT.search(answer) or _NOT_THEN.search(answer):
        return False
    if said.time and 1 <= said.time.hour <= 12 and _HALF_OF_DAY.search(gold) and not _HALF_OF_DAY.search(answer):
        return False  # `6:16` may be in the morning or the evening.
    parts = zip(*((each.year, each.month, each.day, each.time) for each in (wanted, said)), strict=True)
    has_words = set(wanted.words.split()) <= set(said.words.split())
    return has_words and all(part in (None, given) for part, given in parts)


def is_serial_of(problem: Problem, answer: str) -> bool:
    """Whether the gold is the number that a spreadsheet keeps for the answer's date: 45385 for 2024-04-03."""
    if not re.fullmatch(r"[1-9]\d{4}", gold := problem.answer or ""):
        return False
    return same_moment(replace(problem, answer=str(SPREADSHEET_EPOCH + timedelta(int(gold)))), answer)


def has_unclear_order(problem: Problem) -> bool:
    """Whether the gold is a date such as `03/04/2026`, and the problem does not say which is the day."""
    gold = problem.answer or ""
    is_date = read_moment(gold, Conventions(day_first=True))
    return bool(is_date) and not read_moment(gold, conventions_of(problem.problem))
