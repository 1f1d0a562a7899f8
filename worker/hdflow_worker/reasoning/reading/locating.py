"""Finds where the caller's texts state a value."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import Any

from hdflow.result import Evidence
from hdflow_worker.reasoning.reading.values.locales import Conventions
from hdflow_worker.reasoning.reading.values.moment import read_moment
from hdflow_worker.reasoning.reading.values.quantity import read_quantity
from hdflow_worker.reasoning.reading.values.words import SPELT

LONGEST_VALUE = 300
MOST_PLACES = 50
NEAR_CHARS = 300
STEM_CHARS = 5
SPACELESS = "\u0e00-\u0eff\u3040-\ud7af"
"""Scripts in which a word may begin anywhere."""
LETTER = rf"[^\W\d_{SPACELESS}]"
WORD = re.compile(rf"[{SPACELESS}]|\d+|{LETTER}{{4,}}")
NUMERAL = re.compile(r"(?<![\d.,])\d+(?:[.,]\d+)*|(?<=[^\W\d][.,])\d+(?:[.,]\d+)*")
SPACED = re.compile(r"(?<![\d.,])\d{1,3}(?:[ '\xa0]\d{3})+(?:[.,]\d+)?(?!\d)")
"""`2 100` may be one number or two."""
IN_WORDS = re.compile(
    rf"\b(?:{'|'.join(sorted(SPELT, key=len, reverse=True))})\b"
    r"|(?<!\d)(?<!\d[.,])\d(?:[.,]?\d)*+ ?(?:k|m|bn|[a-z]{1,5}illion|thousand)\b",
    re.IGNORECASE,
)
IS_SPACELESS = re.compile(f"[{SPACELESS}]")
NUMBER_BEFORE, NUMBER_AFTER = re.compile(r"\d[.,]?\Z"), re.compile(r"[.,]?\d")
ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:T.*)?")
DATE = re.compile(
    r"""(?<!\d) (?: \d{1,4}[-/.]\d\d?[-/.]\d{1,4} | \d\d?(?:st|nd|rd|th|\.)?[ -](?:of\ )?[^\W\d]{3,10}\.?,?[ -]\d{4}
    | \b[^\W\d]{3,10}\.?\ \d\d?(?:st|nd|rd|th)?,?\ \d{4} ) (?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
SENTENCE_END = re.compile(
    r"""(?:(?<=\w\w\w[.?!])|(?<=[a-z]{2}[.?!])|(?<=[\d)"”][.?!])|(?<=[.?!]["”)]))\s+|(?<!\s)\s*\n\s*|(?<=。)"""
)
"""Not after `Dr.` or `e.g.`"""

Span = tuple[int, int]


@dataclass(frozen=True)
class Excerpt:
    """A text of the caller's, or a part of one."""

    document: str | int | None
    text: str
    start: int = 0
    """Where it stands in the whole text."""

    @cached_property
    def numbers(self) -> dict[float, list[Span]]:
        """Where it states each, without its sign, which may stand apart."""
        places, values_of = defaultdict(list), cache(_values_of)
        for found in (found for pattern in (NUMERAL, SPACED, IN_WORDS) for found in pattern.finditer(self.text)):
            for value in values_of(found[0]):
                places[value].append(found.span())
        return places

    def has(self, evidence: Evidence) -> bool:
        is_within = self.start <= evidence.start and evidence.end <= self.start + len(self.text)
        return is_within and evidence.document == self.document

    def evidence(self, start: int, end: int) -> Evidence:
        quote = self.text[start:end]
        return Evidence(document=self.document, start=self.start + start, end=self.start + end, quote=quote)


def locate(value: Any, texts: Sequence[Excerpt], topic: str = "") -> Evidence | None:
    """Of the places that state it, the nearest to the topic's words. Case, spacing and notation may differ."""
    found = _nearest(value, texts, topic)
    return found[0].evidence(*found[1]) if found else None


def sentence_with(value: Any, texts: Sequence[Excerpt], topic: str) -> Evidence | None:
    if not (found := _nearest(value, texts, topic)):
        return None
    excerpt, (start, end) = found
    touched = [span for span in _sentences(excerpt.text) if span[0] < end and span[1] > start] or [(start, end)]
    return excerpt.evidence(max(touched[0][0], start - NEAR_CHARS), min(touched[-1][1], end + NEAR_CHARS))


def sentence_about(topic: str, texts: Sequence[Excerpt]) -> Evidence | None:
    """The sentence that has most of the topic's words, if it has half of them."""
    wanted = stems(topic)
    sentences = ((excerpt, span) for excerpt in texts for span in _sentences(excerpt.text))
    scored = ((len(wanted & stems(each.text[slice(*span)])), each, span) for each, span in sentences)
    shared, excerpt, span = max(scored, key=lambda each: each[0], default=(0, None, (0, 0)))
    return excerpt.evidence(*span) if excerpt and shared >= max(1, len(wanted) / 2) else None


def stems(text: str) -> set[str]:
    """The starts of its longer words, which serve for any language."""
    return {word[:STEM_CHARS] for word in WORD.findall(text.casefold())}


def coverage(words: str, text: str) -> float:
    """The share of those words that the text has."""
    wanted = stems(words)
    return len(wanted & stems(text)) / len(wanted) if wanted else 0


def _nearest(value: Any, texts: Sequence[Excerpt], topic: str) -> tuple[Excerpt, Span] | None:
    wanted = stems(topic)

    def nearness(place: tuple[Excerpt, Span]) -> float:
        (excerpt, (start, end)), gaps = place, dict.fromkeys(wanted, NEAR_CHARS)
        for word in WORD.finditer(excerpt.text, max(0, start - NEAR_CHARS), end + NEAR_CHARS):
            if (stem := word[0].casefold()[:STEM_CHARS]) in gaps:
                # A name more often stands before its value.
                gaps[stem] = min(gaps[stem], max(0, start - word.end(), 2 * (word.start() - end)))
        return -sum(gap**0.5 for gap in gaps.values())

    places = ((excerpt, span) for excerpt in texts for span in _spans(value, excerpt))
    return max((place for place, _ in zip(places, range(MOST_PLACES), strict=False)), key=nearness, default=None)


def _spans(value: Any, excerpt: Excerpt) -> Iterator[Span]:
    text = excerpt.text
    if isinstance(value, int | float) and not isinstance(value, bool):
        yield from excerpt.numbers.get(abs(value), ())
    elif isinstance(value, str) and len(value) <= LONGEST_VALUE and any(map(str.isalnum, value)):
        # An accent may be a character of its own.
        forms = dict.fromkeys([value, *(unicodedata.normalize(form, value) for form in ("NFC", "NFD"))])
        exact = [span for form in forms for span in _whole(re.compile(re.escape(form.strip())), text)]
        yield from exact or (span for form in forms for span in _whole(_loosely(form), text))
        if date := ISO_DATE.fullmatch(value):
            yield from (found.span() for found in DATE.finditer(text) if _is_day(found[0], *map(int, date.groups())))


def _values_of(numeral: str) -> set[float]:
    """Under either decimal mark."""
    if re.fullmatch(r"[0-9]{1,15}(?:\.[0-9]{1,2})?", numeral):
        return {float(numeral)}
    readings = (read_quantity(numeral.replace("\xa0", " "), Conventions(decimal_comma=each)) for each in (False, True))
    return {float(each.value) for each in readings if each and abs(each.value) < 1e300}


def _is_day(text: str, *day: int) -> bool:
    readings = (read_moment(text, Conventions(day_first=each)) for each in (False, True))
    return any(each and (each.year, each.month, each.day) == day for each in readings)


def _loosely(value: str) -> re.Pattern[str]:
    """Any marks may part its words, but those within a number are the number's own."""
    runs = ["".join(run) for _, run in groupby(value, _is_in_a_word)]
    words = runs[not _is_in_a_word(value[0]) :]
    pattern = re.escape(words[0])
    for before, gap, word in zip(words[::2], words[1::2], words[2::2], strict=False):
        is_in_a_number = before[-1].isdigit() and word[0].isdigit() and len(gap) == 1 and not gap.isspace()
        marks = r"[\W_]{1,8}" if before[-1].isdigit() and word[0].isdigit() else r"[\W_]{0,8}"
        pattern += (rf"\s?{re.escape(gap)}\s?" if is_in_a_number else marks) + re.escape(word)
    return re.compile(pattern, re.IGNORECASE)


def _whole(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    """Its matches that are no part of a longer word or number."""
    start = -1
    while found := pattern.search(text, start + 1):
        start, end = found.span()
        before, first, last, after = text[max(0, start - 2) : start], text[start], text[end - 1], text[end : end + 2]
        if not (
            (NUMBER_BEFORE.search(before) if first.isdigit() else _are_joined(before[-1:], first))
            or (NUMBER_AFTER.match(after) if last.isdigit() else _are_joined(last, after[:1]))
        ):
            yield start, end


def _are_joined(*characters: str) -> bool:
    return all(each and _is_in_a_word(each) and not (each.isdigit() or IS_SPACELESS.match(each)) for each in characters)


def _is_in_a_word(character: str) -> bool:
    """An accent or a vowel sign is, though `\\w` leaves it out. The marks of emoji, further on in Unicode, are not."""
    return character.isalnum() or (character < "\u2000" and unicodedata.category(character).startswith("M"))


def _sentences(text: str) -> list[Span]:
    gaps = [found.span() for found in SENTENCE_END.finditer(text)]
    return list(zip([0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)], strict=True))
