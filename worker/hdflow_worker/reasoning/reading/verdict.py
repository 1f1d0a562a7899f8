"""Reads a model's yes or no."""

import re

VERDICT = re.compile(r"FINAL[ _](?:ASSESSMENT|EVALUATION)\W{0,12}(?:is\W{1,6})?(YES|NO)\b(?!\W{0,3}(?:or|/|\|))", re.I)
VERDICT_CHOICE = re.compile(r"YES\W{1,4}(?:or\W{1,4})?FINAL[ _]\w+\W{0,12}NO\b", re.IGNORECASE)


def verdict_in(reply: str) -> bool | None:
    """The last verdict, or None if there is none. An echo of "YES or NO" is none."""
    verdicts = VERDICT.findall(VERDICT_CHOICE.sub("", reply))
    return verdicts[-1].upper() == "YES" if verdicts else None
