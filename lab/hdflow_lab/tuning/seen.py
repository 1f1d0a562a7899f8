"""Which problems a model was tuned on, so that it is never judged by them."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hdflow_lab.journal import replace
from hdflow_lab.problems import Problem, digest
from hdflow_lab.tuning.pair_file import Pair

SEEN = "seen.txt"


def problem_key(problem: str, documents: Iterable[Any] | None = None) -> str:
    """The same however the text is spaced, and whatever its documents are called."""
    return digest(*(" ".join(unicodedata.normalize("NFC", text).split()) for text in (problem, *texts_of(documents))))


def texts_of(documents: Iterable[Any] | None) -> list[str]:
    return [document if isinstance(document, str) else dict(document)["text"] for document in documents or ()]


def write_seen(pairs: Iterable[Pair], model: Path) -> None:
    """A pair that `hdflow collect` did not make is known by its last question."""
    keys = {pair.problem_id or problem_key(_question(pair)) for pair in pairs}
    replace(model / SEEN, (f"{key}\n" for key in sorted(keys)))


def unseen(problems: Iterable[Problem], model: Path) -> list[Problem]:
    seen = set((model / SEEN).read_text("utf-8").split())
    return [
        problem
        for problem in problems
        if seen.isdisjoint([problem.id, problem_key(problem.problem, problem.inputs.get("documents"))])
    ]


def _question(pair: Pair) -> str:
    return next(turn["content"] for turn in reversed(pair.messages) if turn["role"] == "user")
