"""Has the service answer the rows of a file, with the evaluation's runner and no grading."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hdflow.request import DEFAULT_MODE
from hdflow.result import Error, Result
from hdflow_lab.batch.columns import Answered, Column, all_columns, usual_columns
from hdflow_lab.batch.output import Output
from hdflow_lab.batch.writing import write, writer_of
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.commands import Service
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.replies import answer_of
from hdflow_lab.evaluation.runner import Runner
from hdflow_lab.evaluation.stored import Settings
from hdflow_lab.inputs import INPUTS, inputs_of
from hdflow_lab.problem_file import TOTAL
from hdflow_lab.problems import Problem, digest, identified
from hdflow_lab.rows import Layout, Row, read_rows
from hdflow_lab.rows.cells import text_of
from hdflow_lab.steps import log_console

FIELDS = "problem", "check", "tests", *INPUTS


@dataclass(frozen=True)
class Batch:
    source: Path
    out: Path
    layout: Layout

    @property
    def progress(self) -> Path:
        """A run folder, which has each result from the moment that it arrives."""
        return self.out.with_name(f"{self.out.name}.progress")

    async def answer(self, service: Service, settings: Settings, concurrency: int, retry_errors: bool) -> Counter[str]:
        """Runs, or resumes, and writes `out`. Counts the rows that came to each end, such as `answered`."""
        writer_of(self.out)
        if self.out.is_dir() or self.out.resolve() == self.source.resolve():
            raise LabError(f"{self.out} is a folder, or the file of problems itself. Give a new file as --out.")
        rows = read_rows(self.source, "problem", self.layout, FIELDS)
        problems, answers = self._problems(rows)
        folder, output = RunFolder(self.progress, compares=False), Output(self.out, self.progress)
        problems = {at: _anew_if_edited(problem, folder) for at, problem in problems.items()}

        def write_ended_rows(columns: Callable[[Sequence[Answered]], list[Column]], path: Path) -> None:
            places = {problem.id: at for at, problem in problems.items()}
            for _, record in folder.records(solver.name):
                if (at := places.get(record.problem)) is not None:
                    answers[at] = Answered(record.result, answer_of(problems[at], record))
            if ended := sorted(answers):
                write(self.source, self.out, [rows[at] for at in ended], columns([answers[at] for at in ended]), path)

        async with AsyncExitStack() as stack:
            [solver] = await service.solvers(settings, stack)
            output.claim(partial(write_ended_rows, usual_columns))
            stack.enter_context(folder.writing())
            runner = Runner(folder, None, log_console(), concurrency, retry_errors)
            await runner.run(list(problems.values()), settings, [solver])
            output.replace(partial(write_ended_rows, all_columns))
        return Counter(row.end for row in answers.values())

    def _problems(self, rows: list[Row]) -> tuple[dict[int, Problem], dict[int, Answered]]:
        """By the row's place: the problems, and what is written for each row that cannot be sent."""
        problems, unsent, first_fault = {}, {}, ""
        for at, row in enumerate(rows):
            try:
                problems[at] = _problem(row, f"{self.source.name}, line {row.line}")
            except ValueError as error:
                fault = Error(message=f"Not sent: {error}.", type="invalid_request_error")
                unsent[at] = Answered(Result(id="", status="failed", mode=DEFAULT_MODE, error=fault))
                if "problem" in row.fields:
                    first_fault = first_fault or f"line {row.line}: {error}"
        if not problems and first_fault:
            raise LabError(f"No row of {self.source} can be sent. See {first_fault}.")
        if not problems:
            raise LabError(
                f"No row of {self.source} has a `problem`. For another heading, give --column problem=HEADING."
            )
        return dict(zip(problems, identified(problems.values()), strict=True)), unsent


def _anew_if_edited(problem: Problem, folder: RunFolder) -> Problem:
    """A row whose check, tests or inputs have changed is another problem, so its old answer is not given again."""
    old, new = ((each.check, each.tests, each.inputs) for each in (folder.problems.get(problem.id, problem), problem))
    return problem if old == new else replace(problem, id=f"{problem.id}-{digest(*new)}")


def _problem(row: Row, origin: str) -> Problem:
    text, check, tests = (text_of(row.fields, name) for name in ("problem", "check", "tests"))
    if text is None or (row.in_table and TOTAL.fullmatch(text)):
        raise ValueError("the row has no problem")
    return Problem(problem=text, inputs=inputs_of(row.fields), check=check, tests=tests, origin=origin)
