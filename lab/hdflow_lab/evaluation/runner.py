"""Has each solver solve each problem that it has not solved yet, and keeps every result as it arrives."""

import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.published import Publication
from hdflow_lab.evaluation.replies import answer_of
from hdflow_lab.evaluation.solvers import QuotaSpent, Solver
from hdflow_lab.evaluation.stored import Record, Settings
from hdflow_lab.grading.code import syntax_check
from hdflow_lab.pool import for_each
from hdflow_lab.problem_file import refuse
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox

GRADED_AT_ONCE = 4
LINES_IN_A_LOG = 200


@dataclass
class _Lane:
    """One solver's progress."""

    solver: Solver
    bar: TaskID
    total: int
    tries: Counter[str] = field(default_factory=Counter)
    """By problem: how many records it has."""
    ends: Counter[str] = field(default_factory=Counter)
    """How many problems came to each end, such as `right` or `failed`."""
    saved_models: set[str] = field(default_factory=set)
    """Those that gave the results which it resumes from."""

    def is_foreign(self, record: Record) -> bool:
        models = record.result.usage.by_model
        return bool(models and self.saved_models) and self.saved_models.isdisjoint(models)


@dataclass
class Runner:
    folder: RunFolder
    sandbox: Sandbox | None
    """Without one, nothing is graded."""
    console: Console
    concurrency: int
    retry_errors: bool = False
    publication: Publication | None = None
    on_record: Callable[[str, int, Record], Awaitable[None]] | None = None
    """Gets the mode, the offset and the record, for each new one."""

    def __post_init__(self) -> None:
        self._quota_spent: QuotaSpent | None = None
        name, counts = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[counts]}")
        columns = name, BarColumn(), MofNCompleteColumn(), counts, TimeElapsedColumn()
        self._progress = Progress(
            *columns, console=self.console, refresh_per_second=2, disable=not self.console.is_terminal
        )

    async def run(self, problems: Sequence[Problem], settings: Settings, solvers: Sequence[Solver]) -> None:
        for solver in solvers:
            if (earlier := self.folder.manifest.modes.get(solver.name)) and earlier.url not in ("", solver.url):
                self.console.print(f"Note: {solver.name} last ran at {earlier.url}. Is this the same model?")
        self.folder.enter(problems, settings, {solver.name: solver.info(len(problems)) for solver in solvers})
        if self.publication:
            await self.publication.write()
        with self._progress:
            todo = [job for solver in solvers for job in await self._todo(solver, problems)]
            # One pool keeps the engine's batch full. A problem's modes run together, so an unfinished run has pairs.
            places = {problem.id: at for at, problem in enumerate(problems)}
            todo.sort(key=lambda job: places[job[1].id])
            await for_each(takewhile(lambda _: not self._quota_spent, todo), self._solve, self.concurrency)
        if self._quota_spent:
            raise self._quota_spent

    async def _todo(self, solver: Solver, problems: Sequence[Problem]) -> list[tuple[_Lane, Problem]]:
        lane = _Lane(solver, self._progress.add_task(solver.name, total=len(problems), counts=""), len(problems))
        lane.tries.update(problem for _, problem in self.folder.tried(solver.name))
        todo = {problem.id: problem for problem in problems}
        for _, record in self.folder.records(solver.name):
            if self.sandbox:  # A batch measures nothing, so it may go on with another model.
                lane.saved_models.update(record.result.usage.by_model)
            if record.problem in todo and (record.result.status == "succeeded" or not self.retry_errors):
                await self._count(lane, record)
                del todo[record.problem]
        return [(lane, problem) for problem in todo.values()]

    async def _solve(self, job: tuple[_Lane, Problem]) -> None:
        lane, problem = job
        name = lane.solver.name
        attempt = f"{self.folder.manifest.id} {name} {problem.id} {lane.tries[problem.id]}"
        try:
            record = await lane.solver.solve(problem, attempt)
            if lane.is_foreign(record):  # The key may have found the job that stopped the last try.
                record = await lane.solver.solve(problem, f"{attempt} {secrets.token_hex(8)}")
        except QuotaSpent as error:
            self._quota_spent = error  # Open jobs are awaited, since their results would expire before tomorrow.
            return
        if lane.is_foreign(record):
            saved, new = (", ".join(sorted(models)) for models in (lane.saved_models, record.result.usage.by_model))
            raise LabError(
                f"{self.folder.path} has results of {name} from {saved}, and the service now answers with {new}. "
                "Give another --out, or the mode another name, as in --mode new=auto."
            )
        offset = self.folder.results(name).append(record)
        counts = await self._count(lane, record)
        if self.publication:
            await self.publication.add(name, record)
        if self.on_record:
            await self.on_record(name, offset, record)
        if self._progress.disable and lane.ends.total() * LINES_IN_A_LOG % lane.total < LINES_IN_A_LOG:
            self.console.print(f"{name} {lane.ends.total()}/{lane.total}: {counts}")

    async def _count(self, lane: _Lane, record: Record) -> str:
        answer = answer_of(self.folder.problems[record.problem], record)
        good, bad = ("right", "wrong") if self.sandbox else ("answered", "unanswered")
        is_good = (await self.folder.grades(record, self.sandbox)).get(answer or "") if self.sandbox else answer
        lane.ends["failed" if record.result.status != "succeeded" else good if is_good else bad] += 1
        counts = ", ".join(f"{lane.ends[end]} {end}" for end in (good, bad, "failed"))
        self._progress.update(lane.bar, completed=lane.ends.total(), counts=counts)
        return counts


async def require_sound_checks(problems: Sequence[Problem], sandbox: Sandbox) -> None:
    """Loads each distinct check once, so that a broken one is named before any token is spent."""
    checks = [(f"{problem.origin}: the check does not load", problem.check) for problem in problems if problem.check]
    checks += [
        (f"{problem.origin}: the tests do not load", syntax_check(tests))
        for problem in problems
        for tests in (problem.tests, problem.shown_tests)
        if tests
    ]
    faults: dict[str, str | None] = dict.fromkeys(check for _, check in checks)

    async def load(check: str) -> None:
        faults[check] = await sandbox.fault(check)

    await for_each(list(faults), load, GRADED_AT_ONCE)
    refuse([f"{place}: {faults[check]}" for place, check in checks if faults[check] is not None])
