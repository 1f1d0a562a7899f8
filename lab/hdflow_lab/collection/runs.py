"""Reads the traces that `hdflow collect` and `hdflow eval` keep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hdflow.request import SolveRequest
from hdflow.result import Result
from hdflow_lab.collection.rows import Asked, Solved, known_request
from hdflow_lab.collection.sources import has_truth
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.runner import GRADED_AT_ONCE
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox
from hdflow_lab.steps import Steps


@dataclass(frozen=True)
class Trace:
    """Where a record lies, since those of a large run do not fit in memory."""

    folder: RunFolder
    mode: str
    offset: int
    problem: Problem


async def solved_in_runs(folders: Sequence[RunFolder], sandbox: Sandbox) -> Iterator[Solved]:
    traces = [
        Trace(folder, mode, offset, folder.problems[id])
        for folder in folders
        for mode in folder.manifest.modes
        for id, offset in folder.offsets(mode).items()
    ]

    async def grade(trace: Trace) -> dict[str, bool] | None:
        if not has_truth(trace.problem):
            return None
        return await trace.folder.grades(trace.folder.results(trace.mode).at(trace.offset), sandbox)

    return map(_solved, traces, await Steps(GRADED_AT_ONCE).map("Grading", grade, traces))


def _solved(trace: Trace, truth: dict[str, bool] | None) -> Solved:
    problem, record = trace.problem, trace.folder.results(trace.mode).at(trace.offset)
    asked = Asked(problem.problem, problem.inputs.get("documents"), problem.origin, trace.mode)
    return Solved(asked, _request(trace, record.result), record.result, record.events, truth)


def _request(trace: Trace, result: Result) -> SolveRequest | None:
    """As it was sent. What a preset added to it is not known."""
    manifest, problem = trace.folder.manifest, trace.problem
    if not (settings := manifest.settings) or problem.tools or result.preset:
        return None
    fields = settings.request(manifest.modes[trace.mode].request) | problem.inputs
    own = {"problem": problem.problem, "check": settings.sent_check(problem), "tests": settings.sent_tests(problem)}
    return known_request(fields | own | {"mode": result.mode})
