"""An answer that is one of the caller's labels."""

import re
from collections.abc import Mapping

from hdflow.events import Call
from hdflow_worker.reasoning.answers.base import AnswerType, marked_answer


class Label(AnswerType):
    kind = "label"
    is_ours_to_ask = is_problem = True

    def __init__(self, labels: Mapping[str, str], *, has_check: bool = False) -> None:
        """`labels` have their descriptions, which may be empty."""
        self.labels, self.has_check = labels, has_check

    @property
    def note(self) -> str:  # type: ignore[override]
        return f"The answer is exactly one label. {self.scored_note}"

    def read(self, call: Call) -> str | None:
        return self._named(marked_answer(call) or (call.reply if call.is_whole else ""))

    def read_talk(self, call: Call) -> str | None:
        return self.read(call)

    def read_output(self, code: str, output: str) -> str | None:
        return self._named(super().read_output(code, output) or output)

    def is_guessable(self, answer: str) -> bool:
        return True

    def _named(self, text: str) -> str | None:
        """The one label that the text is, however it is dressed."""
        for plain in (str.strip, lambda each: each.strip(" \n*`'\".").casefold(), _letters):
            alike = [label for label in self.labels if plain(label) == plain(text)]
            if len(alike) == 1 and plain(text):
                return alike[0]
        return None


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.strip(" \n*`'\".")).casefold()
