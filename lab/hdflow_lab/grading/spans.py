"""Graders for answers that are taken from a list of labels, a passage or a table."""

import re
import string
import unicodedata
from dataclasses import replace

from hdflow.grading import text
from hdflow_lab.grading import match
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
# What a table's cell has after its value: `Italy (ITA)`, `Rome[3]` or `Bonn*`.
_DETAIL = re.compile(r"(?<=\S)(?:\s+\([^()]*\)|\s*\[[^\[\]]*\]|[\u2020\u2021*])+$")


async def as_label(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    return answer.strip() == (problem.answer or "").strip()


async def as_span(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """SQuAD's exact match: the same words, without case, punctuation or articles."""
    wanted, said = (
        re.sub(r"\b(?:a|an|the)\b", " ", side.lower().translate(_NO_PUNCTUATION)).split()
        for side in (problem.answer or "", answer)
    )
    return wanted == said


async def as_cells(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """The gold's items, which `|` joins, in any order. Accents and a detail in brackets at the end do not count."""
    items = (problem.answer or "").split("|")
    if len(items) == 1:
        forms = (problem.answer or "", answer), (_bare(items[0]), _bare(answer))
        return any([await match.by_form(replace(problem, answer=gold), said, sandbox) for gold, said in forms])
    spellings = (items, answer), ([*map(_bare, items)], re.sub(r"\s+\([^()]*\)", "", _bare(answer)))
    return any(_lists(*each) for each in spellings)


def _bare(cell: str) -> str:
    letters = unicodedata.normalize("NFKD", _DETAIL.sub("", cell.strip()))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _lists(items: list[str], answer: str) -> bool:
    """Whether the answer has each item once, and nothing else but `and`. An item may itself have commas."""
    wanted = sorted(map(text.tokens, items), key=len, reverse=True)
    for rest in text.token_readings(answer.replace("|", ", ")):
        for item in wanted:
            at = next((at for at in range(len(rest)) if rest[at : at + len(item)] == item), None)
            if at is None:
                break
            rest[at : at + len(item)] = ["and"]
        else:
            if set(rest) <= {"and"}:
                return True
    return False
