"""Reads a model's yes or no, and its choice among answers."""

import re

from hdflow_worker.reasoning.reading.thinking import without_thinking

# Models misspell the word, as the HDFlow paper's own example does.
_LEAD = r"FINAL [\s_] (?: ASS?ES | EVAL | VERDICT | JUDG ) [A-Z]{0,8}+ \W{0,12} (?: is \W{1,6} )?"
VERDICT = re.compile(rf"{_LEAD} (YES|NO) \b (?! \W{{0,3}} (?: or\b | [/|] ) )  # FINAL EVALUATION: YES", re.I | re.X)
VERDICT_CHOICE = re.compile(rf"YES \W{{1,4}} (?: or \W{{1,4}} )? {_LEAD} NO \b  # YES' or 'FINAL …: NO", re.I | re.X)
BEST = re.compile(
    r"BEST [\s_] ANSWER \W{0,12} (?: is \W{1,6} )? (?: Candidate \W{1,3} )? (\d{1,3}) \b  # BEST ANSWER: 2", re.I | re.X
)


def verdict_in(reply: str) -> bool | None:
    """The last verdict, or None if there is none. An echo of "YES or NO" is none, and nor is one in the thinking."""
    verdicts = VERDICT.findall(VERDICT_CHOICE.sub("", without_thinking(reply)))
    return verdicts[-1].upper() == "YES" if verdicts else None


def choice_in(reply: str, count: int) -> int | None:
    """The index of the candidate that the reply ends by choosing, if there is such a candidate."""
    chosen = BEST.findall(reply)
    return int(chosen[-1]) - 1 if chosen and 1 <= int(chosen[-1]) <= count else None
