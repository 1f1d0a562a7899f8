"""Messages that need no model to tell that they are problems."""

import re

from hdflow_worker.reasoning.reading.ends import ends_of

LONGEST_READ = 1000
SENTENCE = r"(?: ^ | [.?!:]\ ) [\ \t]* (?: please\ | (?:can|could)\ you\ )?"
ASKS_A_VALUE = re.compile(
    rf"""{SENTENCE} (?: (?:what|when|which|how\ (?:many|much|long|far|old))\b [^?\n]{{,300}} \?   # When is it due?
                      | (?:calculate|compute|solve|work\ out)\b )""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
WANTS_A_TEXT = re.compile(
    rf"""{SENTENCE} (?:write|rewrite|draft|compose|make|summari[sz]e|shorten|translate|explain|describe|discuss)\b
    | \b(?:should\ (?:I|we)|do\ you|would\ you|ideas?|tips|advice|pros\ and\ cons)\b
    | \bwhat\ (?:does|do)\b .{{,80}} \ mean\b""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
FIGURE = re.compile(r"(?<![\w.,])\d")
OPTIONS = re.compile(r"^\(?A[).] .*\n\(?B[).] ", re.MULTILINE)


def is_plainly_a_problem(message: str) -> bool:
    """Lettered options, or figures and a question about them, with no sign that a text or an opinion is wanted."""
    ends = ends_of(message, LONGEST_READ)
    is_asked = OPTIONS.search(ends) or (len(FIGURE.findall(ends)) > 1 and ASKS_A_VALUE.search(ends))
    return bool(is_asked) and not WANTS_A_TEXT.search(ends)
