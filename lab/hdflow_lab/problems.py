"""A problem and how to tell whether an answer to it is right."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

NOT_FOUND = "(not in the documents)"
"""The answer that is graded where the documents do not say, as the gold and as a result."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    problem: str
    """The text, exactly as the solver gets it."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """Its own fields of `POST /solve`, such as `labels` and `documents`."""
    answer: str | None = None
    """The gold answer. It never reaches the solver."""
    other_answers: tuple[str, ...] = ()
    """They are right too."""
    check: str | None = None
    """Python that defines `check(answer: str) -> bool`."""
    tests: str | None = None
    """Python statements that grade an answer which is code."""
    shown_tests: str | None = None
    """Tests that the solver may see and run, such as the problem's own examples."""
    tools: str | None = None
    """The tools that the solver may call, as JSON in OpenAI's format. The answer is then its calls."""
    grader: str = "answer"
    """A name in `hdflow_lab.graders.GRADERS`."""
    subject: str = ""
    origin: str = ""
    """Where a person finds it, such as `problems.csv, line 12`."""
    id: str = ""
    """Made from what is `asked` alone, so that runs on different files pair up."""
    withheld_gold: str | None = None
    """In a published run, which has no text: the `gold_digest` that the problem had."""

    @property
    def gold_digest(self) -> str:
        """Changes with whatever grades the problem."""
        return self.withheld_gold or digest(
            self.grader, self.answer, self.check, *filter(None, [self.tests]), *self.other_answers
        )

    @property
    def asked(self) -> tuple[str, ...]:
        """The text and what it is about. Instructions, labels and a schema only say how to answer."""
        about = {name: self.inputs[name] for name in ("documents", "files", "proposed_answer") if name in self.inputs}
        return self.problem, *filter(None, [self.tools, json.dumps(about) if about else None])


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]


def identified(problems: Iterable[Problem]) -> list[Problem]:
    """Gives each problem its id. A text that comes again gets `-2`, `-3` and so on after it."""
    seen: Counter[str] = Counter()
    named = []
    for problem in problems:
        seen[name := digest(*problem.asked)] += 1
        named.append(replace(problem, id=name if seen[name] == 1 else f"{name}-{seen[name]}"))
    return named


def phrased(question: str, instruction: str) -> str:
    """A benchmark's question, then a last paragraph that says what form of answer is wanted."""
    return f"{question.strip()}\n\n{instruction}"
