"""An answer in plain text that rests on the caller's documents, which may not hold it."""

import re
from typing import Any

from hdflow.events import Call
from hdflow_worker.reasoning.answers.text import Text
from hdflow_worker.reasoning.reading.values.notation import NOT_SAID, SOURCE

NOT_STATED = "The documents do not say."
REFUSAL = re.compile(
    rf"""(?: not\ stated | {SOURCE}\ (?:provided\ )? do(?:es)?(?:\ not|n't)
      \ (?:say|state|tell|specify|mention|give|provide|contain) ) \b (?!.*\b(?:but|however)\b)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class Passage(Text):
    kind = "passage"
    note = 'Answer from the documents alone, or say "Not stated".'
    is_ours_to_ask = True

    def read(self, call: Call) -> str | None:
        marked = super().read(call)
        return stated(marked) if marked else NOT_STATED if stated(call.reply) == NOT_STATED else None

    def read_restated(self, call: Call) -> str | None:
        return self.read(call)

    def read_direct(self, call: Call) -> str | None:
        return self.read(call) or (stated(call.reply) if call.is_whole else None) or None

    def read_output(self, code: str, output: str) -> str | None:
        printed = super().read_output(code, output)
        return printed and stated(printed)

    def is_guessable(self, answer: str) -> bool:
        return answer == NOT_STATED or super().is_guessable(answer)

    async def agree(self, first: str, second: str) -> bool:
        first, second = stated(first), stated(second)
        return first == second if NOT_STATED in (first, second) else await super().agree(first, second)

    def says_nothing(self, value: Any) -> bool:
        return stated(value) == NOT_STATED


def stated(text: str) -> str:
    """The text, or `NOT_STATED` if that is what it says, in whatever words."""
    bare = text.strip(' \n."*')
    return NOT_STATED if NOT_SAID.fullmatch(bare) or REFUSAL.match(bare) else text.strip()
