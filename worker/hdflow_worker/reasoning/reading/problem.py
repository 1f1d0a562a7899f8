"""All that is read from a problem's text, once and in bounded time, so that it can be done on the event loop."""

import re
from fractions import Fraction
from functools import cached_property

from hdflow_worker.reasoning.reading.asked import SENTENCE_END, Asked, asked_in
from hdflow_worker.reasoning.reading.meaning import Meaning, meaning_of
from hdflow_worker.reasoning.reading.options import options_in
from hdflow_worker.reasoning.reading.values.locales import Conventions, conventions_of
from hdflow_worker.reasoning.reading.values.quantity import SWAPPED
from hdflow_worker.reasoning.reading.values.units import scale_named

END_CHARACTERS = 4000
"""So much is read of each end of a long problem. The question is at one of them, and data lies between."""


def ends_of(text: str, characters: int) -> str:
    """Cut between words, so that no piece of a number is read as a whole one."""
    if len(text) <= 2 * characters:
        return text
    return f"{text[:characters].rpartition(' ')[0]}\n…\n{text[-characters:].partition(' ')[2]}"


class Problem:
    def __init__(self, text: str) -> None:
        self.text = ends_of(text, END_CHARACTERS)

    @cached_property
    def conventions(self) -> Conventions:
        return conventions_of(self.text)

    @cached_property
    def asked(self) -> Asked:
        return asked_in(self.text)

    @cached_property
    def options(self) -> dict[str, str]:
        return options_in(self.text)

    @cached_property
    def option_meanings(self) -> dict[str, Meaning]:
        return {letter: meaning_of(text, self.conventions) for letter, text in self.options.items()}

    @cached_property
    def scales(self) -> set[int]:
        """Those that it counts in, such as millions."""
        return set(filter(None, map(scale_named, set(re.findall(r"[万亿億]|[^\W\d]+", self.text)))))

    @cached_property
    def table_scales(self) -> set[int]:
        """Those that its bare figures are said to be in, as by `$ in thousands`."""
        return set(filter(None, map(scale_named, re.findall(r"(?i)\bin (\w+s)\b", self.text))))

    @cached_property
    def words(self) -> set[str]:
        """As it spells them, less the first of each sentence, whose capital says nothing."""
        return {word for sentence in SENTENCE_END.split(self.text) for word in re.findall(r"\w+", sentence)[1:]}

    def states(self, meaning: Meaning) -> bool:
        """Whether an answer stands in the problem itself, from where a trial could have copied it."""
        if meaning.number is not None:
            return meaning.number in self._numbers
        wanted, text = meaning.text.casefold(), self.text.casefold()
        return wanted in text and re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", text) is not None

    @cached_property
    def _numbers(self) -> set[Fraction]:
        text = self.text.translate(SWAPPED) if self.conventions.decimal_comma else self.text
        written = re.findall(r"(?<![\w.])-?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+|/[1-9]\d*)?|\.\d+)", text)
        return {Fraction(number.replace(",", "")) for number in set(written) if len(number) < 100}


def longest_number(text: str) -> int:
    """How many digits it has, apart from the zeros at its ends, which make no sum harder."""
    numbers = re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", ends_of(text, END_CHARACTERS))
    return max((len(re.sub(r"\D", "", number).strip("0")) for number in numbers), default=0)
