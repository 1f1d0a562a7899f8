"""Ids, paths, versions and blocks of code, in which every character counts."""

import re

from hdflow_worker.reasoning.reading.problem import Problem

PATH = re.compile(r"""[`'"]?(?:(?:~|\.\.?)?/|[A-Za-z]:\\|\w+://)\S""")
BLOCK = re.compile(r":\n[ \t]")
WORD = re.compile(r"""[^\s,;'"`*$()\[\]{}]+""")


def differ_as_written(first: str, second: str, problem: Problem) -> bool:
    """Whether they are such things, and are spelt differently. One may still stand in a sentence, or in quotes."""
    if BLOCK.search(first) and BLOCK.search(second):
        return first != second
    ours, theirs = (set(WORD.findall(each.removesuffix("."))) for each in (first, second))
    # A problem that has both `Admin` and `admin` means two things by them.
    ours_stated, theirs_stated = (
        {word.lower() for word in each & problem.words} for each in (ours - theirs, theirs - ours)
    )
    are_ids = problem.asked.wants_identifier or PATH.match(first) or PATH.match(second) or ours_stated & theirs_stated
    return bool(are_ids) and not (ours <= theirs or theirs <= ours)
