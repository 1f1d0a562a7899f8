"""Messages that need no model to tell that they are problems."""

import re

from hdflow_worker.reasoning.reading.ends import ends_of

LONGEST_READ = 1000
SENTENCE = r"(?: ^ | [.?!:]\s ) [^\S\n]{,9} (?: please\ | (?:can|could)\ you\ )?"
ASKS_A_VALUE = re.compile(
    rf"""(?: {SENTENCE} (?:(?:if|given)\b[^?\n]{{,200}}?,\ )? (?:what|when|which)   # If it ships today, when is it due?
         | (?:{SENTENCE}|,\ ) how\ (?:many|much|long|far|old) )\b [^?\n]{{,300}} \?
    | {SENTENCE} (?:calculate|compute|solve|work\ out)\b""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
NAMES_A_SHORT_ANSWER = re.compile(
    rf"""{SENTENCE}
    (?: (?:give|state|put|end\ with)\ (?:the|your)\ final\ answer
      | (?:answer|reply)\ (?:only\ |just\ |with\ ){{,2}} (?:(?:a|the)\ number|yes\ or\ no|true\ or\ false) )\b""",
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
    """Options, a short form of answer, or figures and a question, with no sign that a text or an opinion is wanted."""
    ends = ends_of(message, LONGEST_READ)
    is_about_figures = len(FIGURE.findall(ends)) > 1 and ASKS_A_VALUE.search(ends)
    is_asked = is_about_figures or OPTIONS.search(ends) or NAMES_A_SHORT_ANSWER.search(ends)
    return bool(is_asked) and not WANTS_A_TEXT.search(ends)
