"""What `hdflow collect` does: from problems, saved runs and archives to the files that `hdflow tune` reads."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from hdflow_lab.collection.archives import as_prompt, jobs_in
from hdflow_lab.collection.rows import Choice, Rows, Solved, Tally
from hdflow_lab.collection.solving import Assignment, solve
from hdflow_lab.collection.sources import has_truth, leak_warnings
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.folder import RunFolder, is_run_folder
from hdflow_lab.evaluation.runner import GRADED_AT_ONCE, require_sound_checks
from hdflow_lab.journal import replace
from hdflow_lab.lock import locked
from hdflow_lab.problems import digest
from hdflow_lab.sandbox import Sandbox
from hdflow_lab.steps import Steps

SPLITS = ("train", "validation")


@dataclass(frozen=True)
class Sources:
    assignment: Assignment | None
    """The problems that the service has yet to solve."""
    runs: Sequence[Path]
    archive_files: Sequence[Path]


@dataclass(frozen=True)
class Trace:
    """Where a record lies, since those of a large run do not fit in memory."""

    folder: RunFolder
    mode: str
    offset: int
    problem: str


async def collect(sources: Sources, choice: Choice, out: Path, sandbox: Sandbox, steps: Steps) -> Tally:
    assignment = sources.assignment
    if not (out / "pairs.json").exists() and any((out / f"{split}.jsonl").exists() for split in SPLITS):
        raise LabError(f"{out} holds training data that `hdflow collect` did not write. Give another --out.")
    own = out / "traces"
    folders = [RunFolder(path) for path in sources.runs if path.resolve() != own.resolve()]
    given = [*(assignment.problems if assignment else ()), *(p for each in folders for p in each.problems.values())]
    for warning in (warned := leak_warnings(given)):
        steps.console.print(warning)
    async with sandbox:
        if assignment:
            await require_sound_checks(assignment.problems, sandbox)
        with locked(out), ExitStack() as stack:
            if assignment or is_run_folder(own):
                folders.append(RunFolder(own))
                stack.enter_context(folders[-1].writing())
            if assignment:
                await solve(assignment, folders[-1], steps)
            tally = Tally(warnings=leak_warnings(problem for each in folders for problem in each.problems.values()))
            await _write(folders, sources.archive_files, out, choice, tally, sandbox)
    for warning in tally.warnings:
        if warning not in warned:
            steps.console.print(warning)
    return tally


def split_of(problem: str, validation: float) -> str:
    """By the text alone, so that no later run moves a problem to the other side."""
    return "validation" if int(digest("split", problem), 16) < validation * 16**16 else "train"


async def _write(
    folders: Sequence[RunFolder], archives: Sequence[Path], out: Path, choice: Choice, tally: Tally, sandbox: Sandbox
) -> None:
    traces = [
        Trace(folder, mode, offset, record.problem)
        for folder in folders
        for mode in folder.manifest.modes
        for offset, record in folder.records(mode)
    ]

    async def grade(trace: Trace) -> dict[str, bool] | None:
        if not has_truth(trace.folder.problems[trace.problem]):
            return None
        return await trace.folder.grades(trace.folder.results(trace.mode).at(trace.offset), sandbox)

    truths = await Steps(GRADED_AT_ONCE).map("Grading", grade, traces)

    def from_runs(split: str) -> Iterator[Solved]:
        for trace, truth in zip(traces, truths, strict=True):
            problem = trace.folder.problems[trace.problem]
            if split_of(problem.problem, choice.validation) == split:
                record = trace.folder.results(trace.mode).at(trace.offset)
                tally.failed_jobs += record.result.status != "succeeded"
                asked = None if problem.tests else [{"role": "user", "content": problem.problem}]
                yield Solved(trace.problem, problem.origin, trace.mode, asked, record.result, record.events, truth)

    def from_archives(split: str) -> Iterator[Solved]:
        for job in (job for file in archives for job in jobs_in(file, tally.warnings.append)):
            if split_of(job.problem, choice.validation) == split:
                result = job.result
                yield Solved(digest(job.problem), f"job {result.id}", result.mode, as_prompt(job), result, job.events)

    if not (out / "pairs.json").exists():  # Marks the folder as ours before a kill can leave only pairs in it.
        replace(out / "pairs.json", [tally.model_dump_json(indent=2), "\n"])
    rows = Rows(choice, tally)
    for split in SPLITS:
        everything = chain(from_runs(split), from_archives(split))
        replace(out / f"{split}.jsonl", (line for solved in everything for line in rows.of(solved, split)))
    tally.warnings = list(dict.fromkeys(tally.warnings))
    replace(out / "pairs.json", [tally.model_dump_json(indent=2), "\n"])
