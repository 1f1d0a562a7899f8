"""A multiple-choice problem's options, and the letter that an answer names."""

import re
from string import ascii_lowercase

from hdflow_worker.reasoning.reading.values.latex import plain

LONGEST = 1000
OWN_LINE = re.compile(r"^[^\w\n]{0,5}([A-Za-z])(?:\)|[.:](?=[* ]))\** *(\S.*)$", re.MULTILINE)
IN_LINE = re.compile(r"(?<!\S)\(?([A-Za-z])\) +((?:(?!\s\(?[A-Za-z]\) )[^\n])+)")
ASKS = re.compile(
    r""".*\?\W*                                            # What is the VAT?
    | (?:find|calculate|compute|determine|give|state|work\ out|solve|show|explain|what|how|berechne\w*)\b.*""",
    re.VERBOSE | re.IGNORECASE,
)
INTRODUCES_TASKS = re.compile(r"\b(?:find|calculate|compute|determine|give|work out|answer)[\w ]{,20}:\s*\Z", re.I)
INVITES_A_CHOICE = re.compile(r"\b(?:which|choose|select|pick|options?|choices?|welche\w?)\b", re.IGNORECASE)
NAMED = re.compile(
    r"""(?:(?:the\ )?(?:correct\ )?(?:option|choice|answer)(?:\ is|:)?\ )?
    (?: \(\ ?(?P<bracketed>[a-z])\ ?\) [.:]? (?P<after_bracket>.*)         # (C) Helium
      | (?P<bare>[a-z]) (?: (?:\ ?[).:,—]|\ -|(?=\ \()) (?P<after>.*) )?   # C - Helium, C (Helium)
      | (?P<before>.+)\ \((?:option\ )?(?P<last>[a-z])\) )                 # Helium (C)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def options_in(problem: str) -> dict[str, str]:
    """A multiple-choice problem's options, by letter. Lettered sub-questions are none."""
    for pattern in (OWN_LINE, IN_LINE):
        run: list[re.Match[str]] = []
        for found in pattern.finditer(problem):
            if found[1] in "Aa":
                run = [found]
            elif run and found[1].lower() == ascii_lowercase[len(run) % 26]:
                run.append(found)
        if len(run) > 1:
            options = {found[1].lower(): found[2].strip(" ,;") for found in run}
            stem = problem[: run[0].start()]
            is_plain = pattern is OWN_LINE and run[0][1].isupper()
            return options if _are_choices(stem, list(options.values()), is_plain) else {}
    return {}


def _are_choices(stem: str, entries: list[str], is_plain: bool) -> bool:
    """Capitals on lines of their own are options unless something says otherwise. Other layouts need a question."""
    if INVITES_A_CHOICE.search(stem[-200:]) and "?" in stem:
        return True
    if 2 * sum(bool(ASKS.fullmatch(entry)) for entry in entries) >= len(entries) or INTRODUCES_TASKS.search(stem):
        return False
    return is_plain or bool(INVITES_A_CHOICE.search(stem[-200:])) or stem.rstrip().endswith("?")


def letter_named(answer: str) -> tuple[str, str] | None:
    """The one letter that an answer names, and what it says beside it."""
    text = plain(answer) if len(answer) <= LONGEST else ""
    found = NAMED.fullmatch(text)
    if not found or len(re.findall(r"\([A-Za-z]\)", text)) > 1:
        return None
    beside = (found["after_bracket"] or found["after"] or found["before"] or "").strip(" -—")
    if re.fullmatch(r"(?:(?:and |or )?[A-Z]\b[, ]*)+", beside) and not found["bracketed"]:
        return None
    return (found["bracketed"] or found["bare"] or found["last"]).lower(), beside
