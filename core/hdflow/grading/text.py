"""Compares text: words and lists, yes and no, and multiple choice."""

import re
from fractions import Fraction

from hdflow.grading.dress import plain, unwrapped
from hdflow.grading.numbers import DECIMAL, GROUPED

Token = str | Fraction

_SILENT = frozenset(",;.!?\"'`*_$")
_BRACKETS = "()[]{}<>"
_LIST_MARKER = re.compile(r"^[ \t]*(?:\d+[.)]|[-*\u2022])[ \t]+", re.MULTILINE)
_LEAD_IN = re.compile(r"[^\W\d][\w ,'-]{0,80}?(?: (?:is|are|was|be|=):?|:) (?=\S)")
DOUBT = re.compile(r"\b(?:not|no|never|neither|or|either|maybe|perhaps)\b|n't", re.IGNORECASE)
_TRUTHS = {"yes": True, "true": True, "valid": True, "no": False, "false": False, "invalid": False}
_OPTION = re.compile(r"(?:(?<!\S)\(([A-Za-z])\)|^([A-Za-z])[.)])[ \t]+", re.MULTILINE)
_LETTER = re.compile(r"(?:(?:option|choice) )?(?:\(([a-z])\)|([a-z])(?:[.):]|$| -))(.*)")


def tokens(text: str, *, thousands: bool = True) -> list[Token]:
    """The words, numbers and signs of a text, without its letter case, punctuation or outer brackets."""
    text = plain(_LIST_MARKER.sub("", text) if "\n" in text.strip() else text).casefold()
    if not any(character.isalnum() for character in text):
        return [character for character in text if character not in " ,'\""]
    if text[0] + text[-1] in ("[]", "()", "{}") and not set(text[1:-1]) & set(_BRACKETS):
        text = text[1:-1]
    text = re.sub(r"(?<![a-z])([ap])\.m\b", r"\1m", text)
    text = re.sub(r"(?<=[\w)]) ?\*\* ?(?=[\d(-])", "^", text)
    number = rf"(?<![\w.])-?(?:\d+/0*[1-9]\d*(?![./]?\d)|{GROUPED if thousands else DECIMAL}|{DECIMAL})"
    found = re.findall(rf"(?a:({number}))|([^\W_]+(?:['&][^\W_]+)*|\S)", text)
    return [Fraction(digits.replace(",", "")) if digits else word for digits, word in found if word not in _SILENT]


def forms(answer: str) -> list[str]:
    """The answer, and what follows a lead-in such as `The capital is`."""
    answer = unwrapped(answer)
    lead_in = _LEAD_IN.match(answer.replace("\n", " "))
    return [answer, answer[lead_in.end() :]] if lead_in and not DOUBT.search(lead_in[0]) else [answer]


def token_readings(answer: str) -> list[list[Token]]:
    """Each way to read an answer as tokens: `1,100` is one number or two, and a list may end `and c`."""
    readings = [tokens(form, thousands=thousands) for form in forms(answer) for thousands in (True, False)]
    return readings + [[*found[:-2], found[-1]] for found in readings if len(found) > 2 and found[-2] == "and"]


def same_text(gold: str, answer: str) -> bool:
    wanted = tokens(gold)
    return wanted in token_readings(answer) if wanted else gold.strip() == answer.strip()


def truth(text: str) -> bool | None:
    """What a bare yes or no says, in any of its usual words."""
    return _TRUTHS.get(plain(text).lower().strip("!*"))


def stated_truth(answer: str) -> bool | None:
    """What an answer such as `Yes, she does` or `The argument is valid` says."""
    for form in forms(answer):
        first, *rest = re.split(r"[,.;:!(]| - | because ", plain(form).lower())
        if (said := truth(first)) is not None:
            hedged = any(truth(re.sub(r"\b(?:or|maybe|perhaps)\b|\)", "", clause)) is (not said) for clause in rest)
            return None if hedged else said
    return None


def options(problem: str) -> dict[str, str]:
    """The text of each choice that a problem offers, by its lower-case letter."""
    parts = _OPTION.split(problem)
    letters = (bracketed or bare for bracketed, bare in zip(parts[1::3], parts[2::3], strict=True))
    return {letter.lower(): text.partition("\n")[0].strip() for letter, text in zip(letters, parts[3::3], strict=True)}


def chosen(answer: str, offered: dict[str, str]) -> set[str]:
    """The letters that an answer picks, as `B`, `(B) Paris` or `Paris`. More than one is a hedge."""
    for form in forms(answer):
        text = plain(form.replace("**", "")).casefold()
        if (letter := _LETTER.fullmatch(text)) and (picked := letter[1] or letter[2]) in offered:
            rest = letter[3]
            named = _named(rest, offered)
            if picked in named:
                return {picked}
            others = re.findall(r"\(([a-z])\)|^[ ,/]*(?:or|and)? ?\b([a-z])$", rest)
            return {picked, *named, *(bracketed or bare for bracketed, bare in others)}
        if named := _named(text, offered):
            return named
    text = plain(answer).casefold()
    return set() if DOUBT.search(text) else set(re.findall(r"\(([a-z])\)", text))


def _named(text: str, offered: dict[str, str]) -> set[str]:
    said = tokens(text)
    return {letter for letter, option in offered.items() if said and tokens(option) == said}
