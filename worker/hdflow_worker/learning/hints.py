"""Chooses what a model is shown of a preset's rows."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate

from hdflow.learning import Row, as_text
from hdflow_worker.reasoning.runtime.hints import Example

CANDIDATES = 24
"""So many are found by their vectors. The words that they share with the text then help to rank them."""
FEWEST, MOST, MORE_WITHIN_CHARS = 2, 5, 1000
SHORTLIST_CHANCE, SHORTEST_LIST = 0.98, 3


def examples(
    text: str, rows: Sequence[Row], similarity: Mapping[str, float], shortlist: Sequence[str]
) -> list[Example]:
    """The most alike comes last. A row may have been corrected or marked wrong since the version was fitted."""
    words = _words(text)

    def likeness(row: Row) -> float:
        own = _words(row.text)
        return similarity[row.id] + len(words & own) / max(1, len(words | own))

    known = (row for row in rows if row.is_labelled or not row.feedback)
    ranked = sorted((row for row in known if not shortlist or row.truth in shortlist), key=likeness, reverse=True)
    found = [_example(row) for row in ranked[:MOST]]
    lengths = accumulate(len(each.problem) + len(each.answer or "") + len(each.working) for each in found)
    return found[: max(FEWEST, sum(length <= MORE_WITHIN_CHARS for length in lengths))][::-1]


def shortlist(ranked: Sequence[tuple[str, float]]) -> list[str]:
    """The likeliest labels, as many as nearly always hold the right one."""
    short = sum(total < SHORTLIST_CHANCE for total in accumulate(chance for _, chance in ranked))
    return [label for label, _ in ranked[: max(SHORTEST_LIST, short + 1)]]


def _example(row: Row) -> Example:
    served = row.served
    answer = row.truth if row.is_labelled or not served else served.said
    working = served.explanation if served and not row.is_marked_wrong else None
    return Example(row.text, None if answer is None else as_text(answer), working or "")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
