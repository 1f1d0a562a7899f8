"""A request, resolved once into what it asks and how that may be answered."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from hdflow.files import File
from hdflow.job import Message
from hdflow.result import Notice, ScoredKind
from hdflow_worker.reasoning.answers import AnswerType
from hdflow_worker.reasoning.policy.rules import Policy
from hdflow_worker.reasoning.policy.votes import Kind
from hdflow_worker.reasoning.reading.locating import Excerpt
from hdflow_worker.reasoning.runtime.hints import Example
from hdflow_worker.reasoning.runtime.sources import Source
from hdflow_worker.reasoning.runtime.stages import Opens, Stage
from hdflow_worker.reasoning.voting.trial import Trial

if TYPE_CHECKING:
    from hdflow_worker.reasoning.runtime.context import Context


@dataclass(frozen=True)
class Prompt:
    """What the model is shown of a request."""

    problem: str
    """With the view of its files."""
    messages: list[Message]
    """The caller's own conversation, for a call that relays it."""
    instructions: str = ""
    history: str = ""
    examples: tuple[Example, ...] = ()
    texts: tuple[Excerpt, ...] = ()
    """Where evidence is looked for: what it shows of the documents, or with none the caller's own problem."""
    files: tuple[File, ...] = ()
    """What the model's programs can open."""
    openers: str = ""
    """Tells a program how to open the files that `problem` shows whole."""
    pasted: str = ""
    """Tells a program that the tables which `problem` shows as they were typed are files too."""
    shows_all: bool = True
    """False where `problem` has only the start of some data, so that only a program can find the answer."""
    too_long: tuple[str, ...] = ()
    """The files of which even `messages` has only the start."""
    lacks_a_part: bool = False
    """Whether `texts` leave out a part of the documents that may bear on the problem."""
    notices: tuple[Notice, ...] = ()
    sources: tuple[Source, ...] = ()
    """Its files and pasted tables as they came, with the doubts about them."""

    @cached_property
    def whole(self) -> Excerpt:
        """All of the caller's text that it shows."""
        return Excerpt(None, "\n".join([self.instructions, self.history, self.problem]))

    def for_programs(self, opens: Opens) -> str:
        """A chain of thought that is told how to open a table imagines the program, and not the table."""
        if opens == "tables" or not self.shows_all:
            return "\n".join(filter(None, [self.openers, self.pasted]))
        return self.openers if opens == "files" else ""

    @property
    def solved(self) -> str:
        """The examples, as text to go above the problem."""
        shown = (
            "\n".join(
                filter(
                    None, ["A solved example:", each.problem, each.working, f"Answer: {each.answer or 'Not stated'}"]
                )
            )
            for each in self.examples
        )
        return "\n\n".join([*shown, "Now the problem to solve:"]) if self.examples else ""


@dataclass(frozen=True)
class Method(ABC):
    """One way to make a trial. Samples of one method repeat one mistake, so a task has several."""

    name: str
    kind: Kind
    stage: Stage
    noun: ClassVar[str] = "trial"
    """What its trials are called in the trace, before their numbers."""

    @abstractmethod
    async def run(self, context: "Context", name: str, sampled: bool) -> Trial: ...

    async def mend(self, context: "Context", failed: Trial, fault: str) -> Trial | None:
        """The trial made again by a model that is told its fault, if the method has a way to tell it."""
        return None


@dataclass(frozen=True)
class Task:
    prompt: Prompt
    answer: AnswerType
    methods: tuple[Method, ...]
    """Those that `auto` may try, the likeliest to settle the matter first."""
    policy: Policy
    scored_as: ScoredKind | None = None
    """What `auto` first reads it as, in one scored call."""
