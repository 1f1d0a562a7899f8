"""A run folder: all that reports, regrading and `hdflow collect` need, without a service."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, TypeAdapter

from hdflow.events import Proposed, Verdict
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.replies import answer_of
from hdflow_lab.evaluation.stored import VERSION, WITHHELD, Grade, Manifest, ModeInfo, Record, Settings
from hdflow_lab.graders import grade, grade_fields
from hdflow_lab.journal import Journal, replace
from hdflow_lab.lock import locked
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox

_PROBLEM = TypeAdapter(Problem)


class _OfProblem(BaseModel):
    problem: str


def is_run_folder(path: Path) -> bool:
    return (path / "run.json").is_file()


class RunFolder:
    """Anyone may read it, even during a run. It is written only inside `writing()`."""

    def __init__(self, path: Path, *, compares: bool = True) -> None:
        self.path = path
        self._compares = compares
        """Whether its modes are compared, so that it must keep to one set of problems."""
        self._grade_journal = Journal(path / "grades.jsonl", Grade)
        self._results: dict[str, Journal[Record]] = {}
        self._is_writing = False
        self.reopen()

    def reopen(self) -> None:
        self.manifest = Manifest()
        self.problems: dict[str, Problem] = {}
        if is_run_folder(self.path):
            try:
                stored = json.loads((self.path / "run.json").read_bytes())
                if (version := stored["version"]) > VERSION:
                    raise LabError(
                        f"{self.path} has format {version}, and this hdflow reads up to {VERSION}. Upgrade it."
                    )
                self.manifest = Manifest.model_validate(stored)
                with (self.path / "problems.jsonl").open("rb") as lines:
                    self.problems = {problem.id: problem for problem in map(_PROBLEM.validate_json, lines)}
            except (ValueError, LookupError, TypeError) as error:
                raise LabError(f"{self.path} has a damaged run.json or problems.jsonl: {error}") from error
        self._grades = {(line.problem, line.gold, line.answer): line for _, line in self._grade_journal.scan()}

    @contextmanager
    def writing(self) -> Iterator[None]:
        if (self.path / "problems.jsonl").exists() and not (is_run_folder(self.path) or (self.path / ".lock").exists()):
            raise LabError(f"A run would overwrite {self.path / 'problems.jsonl'}. Give a new folder as --out.")
        if self.manifest.published:
            raise LabError(f"{self.path} has no text to run or grade. Name the problems, and give it as --publish.")
        with locked(self.path):
            (self.path / "results").mkdir(exist_ok=True)
            self.reopen()
            self._grade_journal.mend()
            for mode in self.manifest.modes:
                self.results(mode).mend()
            self._is_writing = True
            try:
                yield
            finally:
                self._is_writing = False

    def results(self, mode: str) -> Journal[Record]:
        if mode not in self._results:
            self._results[mode] = Journal(self.path / "results" / f"{quote(mode, safe='')}.jsonl", Record)
        return self._results[mode]

    def tried(self, mode: str) -> Iterator[tuple[int, str]]:
        """The offset and the problem of every record, which are quicker to read than the whole of it."""
        return ((offset, line.problem) for offset, line in Journal(self.results(mode).path, _OfProblem).scan())

    def offsets(self, mode: str) -> dict[str, int]:
        """For each problem in turn, where `results(mode)` has the record that counts."""
        last = {problem: offset for offset, problem in self.tried(mode)}
        return {id: last[id] for id in self.problems if id in last}

    def records(self, mode: str) -> Iterator[tuple[int, Record]]:
        """Those records, with their offsets."""
        return self.results(mode).at_each(self.offsets(mode).values())

    def enter(self, problems: Sequence[Problem], settings: Settings, modes: dict[str, ModeInfo]) -> None:
        """Adds a run to the folder, unless its results would not be comparable with those that are there."""
        started = {mode: info for mode, info in self.manifest.modes.items() if self.results(mode).path.exists()}
        given = {problem.id: problem for problem in problems}
        if not started:  # Nothing is at stake, as after a first try with a wrong URL or option.
            self.problems = {}
        elif self._compares and not (given.keys() <= self.problems.keys() or given.keys() >= self.problems.keys()):
            new = next(problem for problem in problems if problem.id not in self.problems)
            raise self._refusal(f"other problems ({new.origin} is not among them)")
        earlier = self.manifest.settings if any(info.peer is None for info in started.values()) else None
        for mode, info in modes.items():
            if mode in started:
                self._require_same(started[mode].peer, info.peer)
                if started[mode].request != info.request:
                    raise self._refusal(f"other fields for {mode} ({started[mode].request}, not {info.request})")
                info.planned = max(info.planned, started[mode].planned)
            if info.peer is None:
                self._require_same((earlier or settings).without_text(), settings.without_text())
                self.manifest.settings = settings
        for id in given.keys() & self.problems.keys():
            self._require_same_problem(self.problems[id], given[id], earlier)
        self.problems |= given
        self.manifest.modes = (self.manifest.modes if started else {}) | modes
        self.save()

    def save(self) -> None:
        lines = (_PROBLEM.dump_json(problem).decode() + "\n" for problem in self.problems.values())
        replace(self.path / "problems.jsonl", lines)
        replace(self.path / "run.json", [self.manifest.model_dump_json(indent=2), "\n"])

    async def grades(self, record: Record, sandbox: Sandbox) -> dict[str, bool]:
        return {answer: grade.right for answer, grade in (await self.graded(record, sandbox)).items()}

    async def graded(self, record: Record, sandbox: Sandbox) -> dict[str, Grade]:
        """Of each answer in a record: the final one, the candidates, and those that were judged."""
        problem = self.problems[record.problem]
        steps = (event for event in record.events if isinstance(event, Proposed | Verdict))
        found = [answer_of(problem, record), *(item.answer for item in record.result.candidates)]
        found += [step.answer for step in steps]
        if problem.grader == "json" and found[0] is None:
            found[0] = ""  # Its fields count as wrong.
        answers = list(dict.fromkeys(answer for answer in found if answer is not None))
        gradings = [self._grade(problem, answer, sandbox) for answer in answers]
        grades = [await gradings[0]] if len(gradings) == 1 else await asyncio.gather(*gradings)
        return dict(zip(answers, grades, strict=True))

    def forget_grades(self) -> None:
        """All but those that came from a published run, and cannot be made again."""
        kept = [line for _, line in self._grade_journal.scan() if self._is_withheld(line.problem, line.answer)]
        replace(self._grade_journal.path, (f"{line.model_dump_json()}\n" for line in kept))
        self.reopen()

    def _is_withheld(self, problem: str, answer: str) -> bool:
        return answer.startswith(WITHHELD) or (problem in self.problems and not self.problems[problem].problem)

    async def _grade(self, problem: Problem, answer: str, sandbox: Sandbox) -> Grade:
        gold = problem.gold_digest
        if (key := (problem.id, gold, answer)) not in self._grades:
            if not problem.problem:
                raise LabError(f"{self.path} lacks a grade for {problem.origin}, and has no text to make one.")
            right, fields = await grade(problem, answer, sandbox), grade_fields(problem, answer)
            self._grades[key] = Grade(problem=problem.id, gold=gold, answer=answer, right=right, fields=fields)
            if self._is_writing:
                self._grade_journal.append(self._grades[key])
        return self._grades[key]

    def _require_same_problem(self, old: Problem, new: Problem, settings: Settings | None) -> None:
        if old.withheld_gold:
            if old.gold_digest != new.gold_digest:
                raise self._refusal(f"published results for another gold answer of {new.origin}")
        elif changed := [name for name in old.inputs | new.inputs if old.inputs.get(name) != new.inputs.get(name)]:
            raise self._refusal(f"other `{changed[0]}` for {new.origin}")
        elif settings and any(sent(old) != sent(new) for sent in (settings.sent_check, settings.sent_tests)):
            raise self._refusal(f"another check for {new.origin}")

    def _require_same(self, earlier: BaseModel | None, given: BaseModel | None) -> None:
        if earlier is None or given is None:
            if earlier is not given:
                raise self._refusal("a mode and a peer of one name")
        elif changes := [
            f"{name} {old!r}, not {new!r}" for (name, old), (_, new) in zip(earlier, given, strict=True) if old != new
        ]:
            raise self._refusal(f"other settings ({'; '.join(changes)})")

    def _refusal(self, what: str) -> LabError:
        return LabError(f"{self.path} holds a run with {what}. Run it as before, or give another --out.")
