"""What every type of answer can do. As it stands, it is text that agrees only with itself."""

from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from hdflow.events import Call
from hdflow.result import ScoredKind, Solution
from hdflow_worker.reasoning.reading.answer import FINAL_ANSWER, extract, lone_answer
from hdflow_worker.reasoning.reading.asked import Asked
from hdflow_worker.reasoning.reading.places import Place
from hdflow_worker.reasoning.reading.printed import NO_ANSWER, answer_printed


class AnswerType:
    note = ""
    """What the prompts say, below the problem, of the form that the answer must take."""
    kind: ScoredKind | None = None
    """What it is read as, if one scored call can read it."""
    labels: Mapping[str, str] = MappingProxyType({})
    """If it is one of a list of texts: each, with its description."""
    constraint: dict[str, Any] | None = None
    """The `response_format` that holds an engine to the form."""
    is_ours_to_ask = False
    """Whether a relayed conversation needs the note and the constraint, since the caller's own fields lack them."""
    preamble = ""
    """Code that runs above a model's program."""
    is_code = False
    has_check = False
    """Whether the caller's check or tests judge it."""
    is_problem = False
    """Whether the request is known to have one right answer."""
    misfit: str | None = None
    """Why the last answer that was stated did not have the form."""

    @property
    def options(self) -> Mapping[str, str]:
        """The choices that the problem lists, by letter."""
        return {}

    @property
    def scored_note(self) -> str:
        """What a scored call is told of the form."""
        listed = (f"{label}: {text}" if text else label for label, text in self.labels.items())
        return "\n".join(["The labels are:", *listed]) if self.labels else self.note

    def read(self, call: Call) -> str | None:
        """The answer that rules can find in a trial's reply."""
        return marked_answer(call)

    def read_restated(self, call: Call) -> str | None:
        """The answer in a reply that was asked to state nothing else."""
        return marked_answer(call)

    def read_direct(self, call: Call) -> str | None:
        """The answer in a reply that no prompt of ours has shaped."""
        return self.read(call)

    def read_talk(self, call: Call) -> str | None:
        """What stands as the answer where the request has no single one."""
        text = call.reply.strip()
        return extract(text) or text or None

    def is_wordy(self, answer: str) -> bool:
        """Whether it is a sentence around the answer, which would agree with no other trial's."""
        return False

    def is_the_answer(self, code: str) -> bool:
        """Whether a program is itself what was asked for."""
        return False

    def is_blank(self, output: str) -> bool:
        """Whether a program printed no result."""
        return bool(NO_ANSWER.fullmatch(output.strip()))

    def read_output(self, code: str, output: str) -> str | None:
        return answer_printed(output.strip(), code, Asked())

    def vote_of(self, code: str, answer: str) -> str | None:
        """What a program's answer counts as, where agreement is to verify it."""
        return answer

    async def agree(self, first: str, second: str) -> bool:
        return first == second

    async def place(self, answer: str, groups: Sequence[Sequence[str]]) -> int | None:
        """The index of the group of answers that this one joins, if any: the largest that it fits.

        It has to agree with every member, since agreement is not transitive: 12 agrees with both 12 cm and 12 m.
        """
        for index in sorted(range(len(groups)), key=lambda at: (answer not in groups[at], -len(groups[at]))):
            for spelling in dict.fromkeys(groups[index]):
                if not await self.agree(spelling, answer):
                    break
            else:
                return index
        return None

    def parts(self, answer: str) -> dict[str, Any]:
        """Its fields by JSON Pointer. An answer that has none is its own, at `""`."""
        return {"": answer}

    def with_parts(self, answer: str, parts: Mapping[str, Any]) -> str | None:
        """The answer with other values in these fields, if it can have them."""
        return str(parts.get("", answer))

    def place_of(self, pointer: str) -> Place:
        return Place([], {})

    async def agree_at(self, pointer: str, first: Any, second: Any) -> bool:
        """Whether two values of a field are one."""
        return await self.agree(first, second)

    def is_same_at(self, pointer: str, first: Any, second: Any) -> bool:
        """The same, as far as can be told at once."""
        return bool(first == second)

    def says_nothing(self, value: Any) -> bool:
        """Whether a field's value is a way to say that the text has none."""
        return False

    def labelled(self, label: str) -> str:
        """The answer that one of `labels` stands for."""
        return label

    def proposed(self, text: str) -> str | None:
        """The answer that a caller's own text stands for, if it has the form."""
        return text

    def shown(self, answer: str | None) -> str:
        """A solved example's answer, as a scored call would write it."""
        return answer or "Not stated"

    def overlap(self, first: str, second: str) -> int:
        """How many parts of two answers agree."""
        return 0

    def is_guessable(self, answer: str) -> bool:
        """Whether wrong trials could well share it."""
        return False

    def wording(self, spellings: Sequence[str]) -> str:
        """The one that the caller gets, of answers that agree."""
        return Counter(spellings).most_common(1)[0][0]

    def delivered(self, solution: Solution) -> Solution:
        """With the winner as the caller gets it."""
        return solution


def marked_answer(call: Call) -> str | None:
    """The answer that the reply marks. One that was cut off may be all thinking, so a passing remark is none."""
    if call.is_whole:
        return extract(call.reply) or lone_answer(call.reply.strip())
    whole_lines = call.reply.rpartition("\n")[0]
    return extract(whole_lines) if FINAL_ANSWER.search(whole_lines) else None
