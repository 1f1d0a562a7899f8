"""Compares a bare answer as a choice, a yes or no, a number or text: whichever the gold answer is."""

import re

from hdflow.grading import numbers, text
from hdflow.grading.dress import plain

MAX_EXTRA_CHARS = 4000


def is_too_long(gold: str, answer: str) -> bool:
    """Such an answer is wrong, unread."""
    return len(answer) > 2 * len(gold) + MAX_EXTRA_CHARS


def verdict(gold: str, answer: str, problem: str) -> bool | None:
    """None for texts that differ, which may yet be one date or one formula."""
    offered = text.options(problem)
    if (letter := re.fullmatch(r"\(?([a-z])\)?", plain(gold).lower())) and letter[1] in offered:
        return text.chosen(answer, offered) == {letter[1]}
    if (truth := text.truth(gold)) is not None:
        return text.stated_truth(answer) is truth
    if value := numbers.number(gold, decimal_comma=True):
        if said := numbers.stated(answer, problem):
            return numbers.equal(value, said, problem)
    elif (said := numbers.number(answer)) and (value := _quantity(gold)):
        return numbers.equal(value, said)
    return text.same_text(gold, answer) or None


def _quantity(gold: str) -> numbers.Number | None:
    """The number of a gold answer such as `12 kg` or `x = 12`, which an answer may give alone."""
    parts = re.fullmatch(r"(?:[a-z] ?= ?)?(.*\d)(?: (?![ap]m$|pi$)[a-z][a-z/]+(?: [a-z]+)?)?", plain(gold).lower())
    return numbers.number(parts[1]) if parts else None
