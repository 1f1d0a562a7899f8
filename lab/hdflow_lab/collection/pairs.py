"""What `hdflow collect` does: from problems, saved runs and archives to the files that `hdflow tune` reads."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

from hdflow_lab.collection.archives import solved_in_archives
from hdflow_lab.collection.preset import PresetWork
from hdflow_lab.collection.rows import Choice, Rows, Solved, Tally
from hdflow_lab.collection.runs import solved_in_runs
from hdflow_lab.collection.sifting import Fate
from hdflow_lab.collection.solving import Assignment, solve
from hdflow_lab.collection.sources import leak_warnings
from hdflow_lab.collection.splits import SPLITS, Splits
from hdflow_lab.collection.student import Student
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.folder import RunFolder, is_run_folder
from hdflow_lab.evaluation.runner import require_sound_checks
from hdflow_lab.journal import replace
from hdflow_lab.lock import locked
from hdflow_lab.sandbox import Sandbox
from hdflow_lab.steps import Steps


@dataclass(frozen=True)
class Sources:
    assignment: Assignment | None
    """The problems that the service has yet to solve."""
    runs: Sequence[Path]
    archive_files: Sequence[Path]
    preset: Callable[[], Awaitable[PresetWork]] | None = None
    """Its rows are taught too, and of the archives only their jobs. It is read last, since solving adds rows."""


async def collect(
    sources: Sources, student: Student, choice: Choice, out: Path, sandbox: Sandbox, steps: Steps
) -> Tally:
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
            of_runs = _counting_failures(await solved_in_runs(folders, sandbox), tally)
            archived = solved_in_archives(sources.archive_files, choice.keep_unmarked, tally.warnings.append)
            work: Iterable[Solved] = chain(of_runs, archived)
            if preset := sources.preset and await sources.preset():
                if sources.archive_files and not (preset.status.learn or preset.rows):
                    raise LabError(
                        f"An archive does not say which account a job is from, and {preset.status.name} has no rows "
                        "that would. Give it `learn: true`, or leave out --preset to take every account's jobs."
                    )
                work = map(preset.judged, chain(of_runs, preset.own_jobs(archived)))
            await _write(work, preset, student, choice, out, tally)
    for warning in tally.warnings:
        if warning not in warned:
            steps.console.print(warning)
    return tally


async def _write(
    work: Iterable[Solved], preset: PresetWork | None, student: Student, choice: Choice, out: Path, tally: Tally
) -> None:
    if not (out / "pairs.json").exists():  # Marks the folder as ours before a kill can leave only pairs in it.
        replace(out / "pairs.json", [tally.model_dump_json(indent=2), "\n"])
    with TemporaryFile(dir=out) as spool:
        rows, splits = Rows(choice, student, tally), Splits(choice, spool)
        if preset:
            async for asked, fate, pair in preset.taught(student):
                row = rows.new(asked, pair, "", "row", fate.name.lower()) if pair else None
                splits.add(asked, [row] if row else [])
                tally.preset_rows[Fate.REPEATED if pair and not row else fate] += 1
        for solved in work:
            splits.add(solved.asked, await rows.of(solved))
        splits.write(out, tally)
    tally.warnings = list(dict.fromkeys(tally.warnings))
    replace(out / "pairs.json", [tally.model_dump_json(indent=2), "\n"])


def _counting_failures(work: Iterable[Solved], tally: Tally) -> Iterator[Solved]:
    for solved in work:
        tally.failed_jobs += solved.result.status != "succeeded"
        yield solved
