"""What each benchmark provides."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import Problem


@dataclass(frozen=True)
class Benchmark:
    load: Callable[[Data, str], Iterable[Problem]]
    """A split's problems, phrased, in the publisher's order."""
    splits: tuple[str, ...] = ("test",)
    """The first is the default."""
    paper_per_subject: int | None = None
    """How many problems the HDFlow paper took from the top of each subject, if it used this benchmark."""
    stands_alone: bool = True
    """Whether a problem's text is the whole task, with no labels, schema, documents or table beside it."""
