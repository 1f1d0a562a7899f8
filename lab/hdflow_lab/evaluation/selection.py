"""Turns the names that a user gives into problems."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import groupby, islice, zip_longest
from pathlib import Path

from hdflow_lab.benchmarks import BENCHMARKS
from hdflow_lab.benchmarks.data import Data
from hdflow_lab.errors import LabError
from hdflow_lab.folders import refuse_folder
from hdflow_lab.inputs import Inputs
from hdflow_lab.problem_file import read_problems
from hdflow_lab.problems import Problem, digest, identified
from hdflow_lab.rows import AS_NAMED, Layout
from hdflow_worker import ARCHIVE_FILES


@dataclass(frozen=True)
class Selection:
    sources: Sequence[str]
    """Files, and benchmarks as `NAME` or `NAME:SPLIT`."""
    data_dir: Path | None = None
    paper: bool = False
    subsets: Sequence[str] = ()
    exclude: Sequence[Path] = ()
    sample: int | None = None
    seed: int = 0
    layout: Layout = AS_NAMED
    shared: Inputs = field(default_factory=dict)
    """From flags. A file's column wins over them, and they win over what a benchmark sends."""

    def problems(self) -> list[Problem]:
        """A sample takes from each source in turn, so it is even, and a smaller one is the start of a larger one."""
        pools = self._narrowed([self._load(source) for source in self.sources])
        if self.sample is None:
            return identified(problem for pool in pools for problem in pool)
        shuffled = (self._shuffled(pool) for pool in pools)
        return identified(
            islice((problem for turn in zip_longest(*shuffled) for problem in turn if problem), self.sample)
        )

    def _shuffled(self, pool: list[Problem]) -> list[Problem]:
        return sorted(pool, key=lambda problem: digest(self.seed, *problem.asked))

    def _load(self, source: str) -> list[Problem]:
        if (path := Path(source)).exists() and not path.is_dir() and not path.match(ARCHIVE_FILES):
            if self.paper:
                raise LabError(f"--paper selects from benchmarks, and {source} is a file.")
            rows = read_problems(path, layout=self.layout, shared=self.shared)
            return [replace(problem, subject=problem.subject or path.stem) for problem in rows]
        spelt, _, split = source.lower().partition(":")
        name = next((name for name in BENCHMARKS if _squeezed(name) == _squeezed(spelt)), None)
        if name is None:
            refuse_folder(path, "a benchmark, a run folder, or a file of problems with their answers")
            raise LabError(f"{source} is no file, run folder or benchmark. The benchmarks are {', '.join(BENCHMARKS)}.")
        benchmark = BENCHMARKS[name]
        if split and split not in benchmark.splits:
            raise LabError(f"`{name}` has no split {split!r}, only {', '.join(benchmark.splits)}.")
        if self.paper and benchmark.paper_per_subject is None:
            used = [name for name, benchmark in BENCHMARKS.items() if benchmark.paper_per_subject]
            raise LabError(f"The HDFlow paper did not use `{name}`, only {', '.join(used)}.")
        problems = benchmark.load(Data(self.data_dir), split or benchmark.splits[0])
        limit = benchmark.paper_per_subject if self.paper else None
        subjects = groupby(problems, lambda problem: problem.subject)
        return [self._under_flags(problem) for _, subject in subjects for problem in islice(subject, limit)]

    def _under_flags(self, problem: Problem) -> Problem:
        given = {name: self.shared[name] for name in problem.inputs if name in self.shared}
        return replace(problem, inputs=problem.inputs | given) if given else problem

    def _narrowed(self, pools: list[list[Problem]]) -> list[list[Problem]]:
        subjects = {problem.subject for pool in pools for problem in pool}
        for pattern in self.subsets:
            if not any(_in_subset(subject, pattern) for subject in subjects):
                raise LabError(f"--subset {pattern} matches none of {', '.join(sorted(subjects))}.")
        if self.subsets:
            subjects = {name for name in subjects if any(_in_subset(name, pattern) for pattern in self.subsets)}
        excluded = defaultdict(list)
        for problem in (problem for path in self.exclude for problem in read_problems(path, graded=False)):
            excluded[problem.problem].append(problem.inputs.get("documents"))

        def is_kept(problem: Problem) -> bool:
            """One question about other documents is another problem."""
            text = unicodedata.normalize("NFC", problem.problem)  # As a file's problems are read.
            namesakes = [*excluded.get(text, ()), *excluded.get(text.rpartition("\n\n")[0], ())]
            own = problem.inputs.get("documents")
            return problem.subject in subjects and all(own and other and own != other for other in namesakes)

        pools = [list(filter(is_kept, pool)) for pool in pools]
        if not any(pools):
            raise LabError("--exclude leaves no problems.")
        return pools


def _squeezed(name: str) -> str:
    return re.sub("[-_]", "", name)


def _in_subset(subject: str, pattern: str) -> bool:
    return any(fnmatchcase(name, pattern.lower()) for name in (subject.lower(), *subject.lower().split("/")))
