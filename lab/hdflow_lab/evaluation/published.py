"""A copy of a run with ids, answers and tokens, and no problem's text, so that it can be committed.

It is a run folder too: it gives the same figures, and a run can carry on from it on another machine.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from hdflow.events import Call, Event, Proposed, Routed, Verdict
from hdflow.result import FieldResult, Notice, Result
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.folder import RunFolder, is_run_folder
from hdflow_lab.evaluation.replies import answer_of
from hdflow_lab.evaluation.stored import WITHHELD, Grade, Record, withheld
from hdflow_lab.journal import Journal, replace
from hdflow_lab.problems import NOT_FOUND, Problem
from hdflow_lab.sandbox import Sandbox

MAX_ANSWER_CHARS = 80
"""A longer answer may quote its problem, as code does a docstring, so only its digest is kept."""

_FIGURES = {"id", "status", "mode", "route", "route_reason", "verified_by", "confidence", "model", "rung"}
_FIGURES |= {"stopped_by", "usage", "timing", "found", "decision", "preset", "preset_version", "scoring"}


class Publication:
    def __init__(self, path: Path, folder: RunFolder, sandbox: Sandbox) -> None:
        self._path, self._folder, self._sandbox = path, folder, sandbox
        self._grades = Journal(path / "grades.jsonl", Grade)
        if not is_run_folder(path) and (path / "problems.jsonl").exists():
            raise LabError(f"Publishing would overwrite {path / 'problems.jsonl'}. Give a new folder as --publish.")
        self._copy = RunFolder(path)
        if path.resolve() == folder.path.resolve() or (is_run_folder(path) and not self._copy.manifest.published):
            raise LabError(f"{path} is a run with its text and traces. Give a new folder as --publish.")

    def restore(self) -> None:
        """Starts a run folder that is new from what the copy holds."""
        folder = self._folder
        if self._copy.manifest.published and not any(
            folder.results(mode).path.exists() for mode in folder.manifest.modes
        ):
            for file in [*self._path.glob("*.jsonl"), *self._path.glob("results/*.jsonl")]:
                Journal(shutil.copyfile(file, folder.path / file.relative_to(self._path)), Record).mend()
            folder.manifest = self._copy.manifest.model_copy(deep=True, update={"published": False})
            folder.problems = self._copy.problems
            folder.save()
            folder.reopen()

    async def write(self) -> None:
        """Brings the copy up to date."""
        folder, copy = self._folder, self._copy
        for mode in copy.manifest.modes:
            held = {record.result.id for _, record in folder.results(mode).scan()}
            if any(record.result.id not in held for _, record in copy.records(mode)):
                raise LabError(
                    f"{self._path} has results that {folder.path} lacks. To go on from them, give a new --out."
                )
        modes = {name: info.model_copy(update={"url": ""}) for name, info in folder.manifest.modes.items()}
        records = {mode: [await self._bare(record) for _, record in folder.records(mode)] for mode in modes}
        settings = folder.manifest.settings and folder.manifest.settings.without_text()
        copy.manifest = folder.manifest.model_copy(update={"published": True, "modes": modes, "settings": settings})
        copy.problems = {id: self._bare_problem(problem) for id, problem in folder.problems.items()}
        copy.save()
        grades = (grade for pairs in records.values() for _, grades in pairs for grade in grades)
        replace(self._grades.path, (f"{grade.model_dump_json()}\n" for grade in grades))
        for mode, pairs in records.items():
            replace(copy.results(mode).path, (f"{record.model_dump_json()}\n" for record, _ in pairs))

    async def add(self, mode: str, record: Record) -> None:
        bare, grades = await self._bare(record)
        for grade in grades:
            self._grades.append(grade)
        self._copy.results(mode).append(bare)

    async def _bare(self, record: Record) -> tuple[Record, list[Grade]]:
        problem = self._folder.problems[record.problem]
        graded = await self._folder.graded(record, self._sandbox)
        grades = [grade.model_copy(update={"answer": _short(answer)}) for answer, grade in graded.items()]
        result = _bare_result(record.result, answer_of(problem, record))
        return Record(problem=problem.id, result=result, events=list(_bare_events(record.events))), grades

    def _bare_problem(self, problem: Problem) -> Problem:
        """A placeholder says that it had a check or tests, since the report tells whether they were sent."""
        return Problem(
            problem="",
            answer=NOT_FOUND if problem.answer == NOT_FOUND else None,
            check=problem.check and WITHHELD,
            tests=problem.tests and WITHHELD,
            grader=problem.grader,
            subject=problem.subject,
            origin=problem.origin,
            id=problem.id,
            withheld_gold=problem.gold_digest,
        )


def _short(answer: str | None) -> str | None:
    is_short = answer is None or (len(answer) <= MAX_ANSWER_CHARS and "\n" not in answer)
    return answer if is_short else withheld(answer)


def _bare_result(result: Result, answer: str | None) -> Result:
    return Result(
        **result.model_dump(include=_FIGURES),
        answer=_short(answer),
        candidates=[each.model_copy(update={"answer": _short(each.answer)}) for each in result.candidates],
        fields={pointer: FieldResult(confidence=each.confidence) for pointer, each in result.fields.items()},
        warnings=[Notice(code=warning.code, message="") for warning in result.warnings],
        error=result.error and result.error.model_copy(update={"message": ""}),
    )


def _bare_events(events: list[Event]) -> Iterator[Event]:
    for event in events:
        match event:
            case Routed():
                yield event
            case Call():
                kept = {"trial", "call", "stage", "model", "finish_reason", "usage", "duration_s"}
                yield Call(**event.model_dump(include=kept), messages=[], reply="", key="")
            case Proposed():
                answers = {"answer": _short(event.answer), "candidate": _short(event.candidate)}
                yield Proposed(trial=event.trial, method=event.method, **answers)
            case Verdict():
                yield Verdict(
                    **event.model_dump(include={"trial", "by", "passed", "call"}), answer=_short(event.answer)
                )
