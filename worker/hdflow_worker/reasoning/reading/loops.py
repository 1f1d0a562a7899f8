"""Tells a model that is stuck from one whose right reply repeats itself."""

import re

MATCHED_CHARACTERS = 60
STUCK_PROSE_CHARACTERS = 300
# A board, a matrix or a long number repeats itself by right.
STUCK_DATA_CHARACTERS = 6000
WINDOW = 2 * STUCK_DATA_CHARACTERS
"""How much of a text's end `is_looping` needs."""
PROSE = re.compile(
    r"""
    \b ([^\W\d_]{2,}+) ,?\ (?!\1\b) ([^\W\d_]++) ,?\ (?!\1\b|\2\b) [^\W\d_]{2}    # three words: so we add
    | ([\u3040-\u9fff]) (?!\3) [\u3040-\u9fff]{4}                                 # or a phrase without spaces
    """,
    re.VERBOSE,
)


def is_looping(text: str, problem: str = "") -> bool:
    """Whether it ends in one passage three times running, which a small model keeps up until its cap."""
    previous = text.rfind(text[-MATCHED_CHARACTERS:], 0, -1)
    period = len(text) - MATCHED_CHARACTERS - previous
    if previous < 0 or not _repeats(text, period, STUCK_PROSE_CHARACTERS):
        return False
    is_prose = PROSE.search(text[-2 * period :]) is not None
    return (is_prose and not _is_from(problem, text, period)) or _repeats(text, period, STUCK_DATA_CHARACTERS)


def _repeats(text: str, period: int, characters: int) -> bool:
    span = max(2 * period, characters)
    return len(text) >= span + period and text[-span:] == text[-span - period : -period]


def _is_from(problem: str, text: str, period: int) -> bool:
    """Whether the passage has only the problem's own words, which it may have asked to have repeated."""
    words = re.findall(r"[^\W\d_]+", text[-2 * period - MATCHED_CHARACTERS :].lower())[1:-1]
    asked = problem.lower()
    return bool(words) and all(word in asked for word in set(words))
