"""Finds problems that repeat a benchmark's, which a model must not be tuned on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from hdflow_lab.benchmarks import BENCHMARKS
from hdflow_lab.evaluation.selection import Selection
from hdflow_lab.problem_file import read_problems
from hdflow_lab.problems import Problem
from hdflow_lab.synthesis.ngrams import ngrams

WORDS = 8
SHARE = 0.5
"""Of the shorter text's n-grams, so that neither a preface nor a cut hides a copy."""


def every_benchmark(data_dir: Path | None) -> list[str]:
    """MATH cannot be downloaded. Without a copy, `math500` stands for it."""
    names = (name for name, benchmark in BENCHMARKS.items() if benchmark.stands_alone)
    return [name for name in names if name != "math" or (data_dir and (data_dir / "math").is_dir())]


def questions(sources: Sequence[str], data_dir: Path | None) -> list[Problem]:
    """The problems of files and benchmarks, the latter without the instruction that we add to them."""
    found = []
    for source in sources:
        if Path(source).is_file():
            found += read_problems(Path(source), graded=False)
        else:
            problems = Selection([source], data_dir).problems()
            found += [replace(problem, problem=problem.problem.rpartition("\n\n")[0]) for problem in problems]
    return found


def overlaps(texts: Sequence[str], avoided: Iterable[Problem]) -> dict[str, str]:
    """For each text that overlaps an avoided problem, that problem's origin."""
    holders: defaultdict[int, list[int]] = defaultdict(list)
    sizes = []
    for at, text in enumerate(texts):
        sizes.append(len(grams := ngrams(text, WORDS)))
        for gram in grams:
            holders[hash(gram)].append(at)
    origins: dict[str, str] = {}
    for problem in avoided:
        grams = ngrams(problem.problem, WORDS)
        for at, shared in Counter(at for gram in grams for at in holders.get(hash(gram), ())).items():
            if shared >= SHARE * min(len(grams), sizes[at]):
                origins.setdefault(texts[at], problem.origin)
    return origins
