"""Tells an answer that is wrapped in its question's words, as in "The winner of the last race was Ada"."""

import re

from hdflow_worker.reasoning.reading.asked import SENTENCE_END
from hdflow_worker.reasoning.reading.problem import Problem

WANTS_A_THING = re.compile(r"\b(?:who|whom|whose|what|which|when|where|how (?:many|much|long))\b", re.IGNORECASE)
QUOTED = re.compile(r""" ["“'].{,500}["”']|:.*""")
"""A sentence that is to be mended or translated is no part of the question."""
QUALIFIER = re.compile(
    r"not?|never|neither|\w+n\Wt|least|most|than|over|under|minus|negative|percent|%|hundred|thousand|\w+illion"
)
"""Without such a word, the rest of an answer means something else."""
AROUND_A_WORD = "\"'“”\u2018\u2019()*,;:?!"
FEWEST_ECHOED = 4
LONGEST_ANSWER = 400


def echoes_question(answer: str, problem: Problem) -> bool:
    if len(answer) > LONGEST_ANSWER or problem.options or problem.asked.parts > 1:
        return False
    words = _words(answer)
    questions = (QUOTED.sub("", each) for each in SENTENCE_END.split(problem.text) if len(each) < LONGEST_ANSWER)
    echoed = (words & _words(question) for question in questions if WANTS_A_THING.search(question))
    return any(len(each) >= max(FEWEST_ECHOED, len(words) / 4) and each != words for each in echoed)


def is_drawn_from(short: str, sentence: str, problem: str) -> bool:
    """Whether it only drops words of the sentence, and no qualifier but the problem's own."""
    kept, said = _as_written(short), _as_written(sentence)
    return bool(kept) and kept < said and not any(map(QUALIFIER.fullmatch, said - kept - _as_written(problem)))


def _as_written(text: str) -> set[str]:
    """Its words, and its numbers with their signs."""
    return {word.rstrip(f".{AROUND_A_WORD}").lstrip(AROUND_A_WORD) for word in text.casefold().split()} - {""}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
