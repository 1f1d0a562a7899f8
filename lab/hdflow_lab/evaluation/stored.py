"""What a run folder holds. These are stored formats: add fields with defaults, and change none."""

import secrets
from typing import Any, Self

from pydantic import BaseModel, Field

from hdflow.events import Event
from hdflow.result import Result
from hdflow_lab.inputs import INPUTS
from hdflow_lab.problems import Problem, digest

VERSION = 1
WITHHELD = "[withheld]"
"""Stands for text that a published run leaves out."""
NO_TESTS = "pass"
"""Tests that only tell the service that the answer is code."""


class Settings(BaseModel):
    """What changes the service's answers. All the modes of one folder share it."""

    seed: int = 0
    with_check: bool | None = None
    """Whether checks and tests are sent. Null sends only what a problem shows: a puzzle, or examples."""
    effort: str | None = None
    max_tokens: int | None = None
    timeout_s: float | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    thinking: str | None = None
    min_confidence: float | None = None
    answer_schema: dict[str, Any] | None = None
    instructions: Any = None
    labels: Any = None
    documents: Any = None
    files: Any = None
    proposed_answer: Any = None

    @property
    def inputs(self) -> dict[str, Any]:
        """What goes with every problem that has none of its own."""
        return {name: value for name in INPUTS if (value := getattr(self, name)) is not None}

    def without_text(self) -> Self:
        """With a digest for each input that is the user's text, to publish it or to tell whether it changed."""
        texts = {name: value for name, value in self.inputs.items() if name != "answer_schema"}
        return self.model_copy(update={name: withheld(value) for name, value in texts.items()})

    def request(self, own: dict[str, Any]) -> dict[str, Any]:
        """The fields of `POST /solve`, under a mode's own."""
        shared = self.model_dump(exclude={"with_check", *self._unused()})
        return shared | own | {"options": self.options | own.get("options", {})}

    def fingerprint(self) -> str:
        """Part of each job's `Idempotency-Key`."""
        return self.model_dump_json(exclude=self._unused())

    def sent_check(self, problem: Problem) -> str | None:
        """A puzzle's check is no secret, since the problem shows it."""
        sent = problem.grader == "puzzle" if self.with_check is None else self.with_check
        return problem.check if sent else None

    def sent_tests(self, problem: Problem) -> str | None:
        """The tests that grade are as secret as a check. Those that the problem shows are not."""
        if self.with_check and problem.tests:
            return problem.tests
        if self.with_check is not False and problem.shown_tests:
            return problem.shown_tests
        return NO_TESTS if problem.tests or problem.shown_tests else None

    def _unused(self) -> set[str]:
        """Fields that 0.1.0 lacked are left out when null, so that the jobs which it left open are found."""
        return {name for name in ("thinking", "min_confidence", *INPUTS) if getattr(self, name) is None}


def withheld(value: object) -> str:
    return value if isinstance(value, str) and value.startswith(WITHHELD) else f"{WITHHELD} {digest(value)}"


class PeerSettings(BaseModel):
    """What changes the answers of another OpenAI-compatible server."""

    model: str
    fields: dict[str, Any] = Field(default_factory=dict)
    """More of the request's body."""
    timeout_s: float
    inputs: str | None = None
    """A digest of what went with every problem, such as labels."""


class ModeInfo(BaseModel):
    url: str
    """Where it last ran."""
    planned: int
    """How many problems it was given."""
    peer: PeerSettings | None = None
    request: dict[str, Any] = Field(default_factory=dict)
    """Its own fields of `POST /solve`, unless its name is all that there is to say."""


class Manifest(BaseModel):
    """`run.json`."""

    version: int = VERSION
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    settings: Settings | None = None
    modes: dict[str, ModeInfo] = Field(default_factory=dict)
    """By name, in the order of their first run. A peer counts as a mode."""
    published: bool = False
    """Whether this is a copy without text."""


class Record(BaseModel):
    """A line of `results/MODE.jsonl`. Of several for one problem, the last counts."""

    problem: str
    """The problem's id."""
    result: Result
    events: list[Event] = Field(default_factory=list)
    """The trace."""


class Grade(BaseModel):
    """A line of `grades.jsonl`."""

    problem: str
    gold: str
    """A digest of the problem's gold, check and grader, so that correcting them outdates the grade."""
    answer: str
    right: bool
    fields: dict[str, bool] = Field(default_factory=dict)
    """Where the gold is JSON: whether each field is right, by JSON Pointer."""
