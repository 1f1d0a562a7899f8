"""Turns the names that a user gives into problems to solve."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from hdflow_lab.benchmarks import BENCHMARKS
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.selection import Selection
from hdflow_lab.inputs import Inputs
from hdflow_lab.problem_file import read_problems
from hdflow_lab.problems import Problem, digest, identified


def load(sources: Sequence[str], data_dir: Path | None, sample: int | None, seed: int, shared: Inputs) -> list[Problem]:
    """Up to `sample` from each source. A text that comes twice is solved once."""
    problems: dict[tuple[str, ...], Problem] = {}
    for source in sources:
        path = Path(source) / "problems.jsonl" if (Path(source) / "funnel.json").is_file() else Path(source)
        if path.is_dir() and source.partition(":")[0] not in BENCHMARKS and not any(path.iterdir()):
            raise LabError(f"{source} is empty. An archive has files once a job has ended.")
        if path.is_file():
            pool = read_problems(path, graded=False, shared=shared)
        else:
            pool = Selection([source], data_dir, shared=shared).problems()
        for problem in sorted(pool, key=lambda problem: digest(seed, *problem.asked))[:sample] if sample else pool:
            if problem.asked not in problems or not has_truth(problems[problem.asked]):
                problems[problem.asked] = problem
    return identified(problems.values())


def has_truth(problem: Problem) -> bool:
    return problem.answer is not None or problem.check is not None


def leak_warnings(problems: Iterable[Problem]) -> list[str]:
    """A row of a file names no split, so one with a benchmark's subject can only be suspected."""
    leaks: dict[tuple[str, bool], set[str]] = {}
    for problem in problems:
        benchmark = problem.subject.partition("/")[0]
        if benchmark in BENCHMARKS and not problem.origin.startswith(f"{benchmark}:train "):
            leaks.setdefault((benchmark, ", line " in problem.origin), set()).add(problem.problem)
    return [
        f"Warning: {len(texts):,} of these {'may be' if from_file else 'are'} test problems of `{benchmark}`. "
        "A model that is tuned on them cannot be scored on it."
        for (benchmark, from_file), texts in leaks.items()
    ]
