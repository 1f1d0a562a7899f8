"""What became of each problem in each mode: graded, and small enough to hold them all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from hdflow.events import Call, Verdict
from hdflow.result import Result
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.replies import answer_of
from hdflow_lab.evaluation.runner import GRADED_AT_ONCE
from hdflow_lab.evaluation.stored import ModeInfo, Record, Settings
from hdflow_lab.pool import for_each
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox


@dataclass(frozen=True)
class Judgement:
    """A verdict in a trace, beside the truth."""

    kinds: tuple[str, ...]
    """What gave it: `self`, and more finely `self/verify`."""
    passed: bool
    right: bool


@dataclass(frozen=True)
class Outcome:
    problem: Problem
    result: Result
    """With the answer that is graded, and without its explanation."""
    grades: dict[str, bool]
    """Of every answer that was considered."""
    field_grades: dict[str, bool]
    """Where the gold is JSON: whether each field of the answer is right, by JSON Pointer."""
    judgements: list[Judgement]
    check_sent: bool
    offset: int
    """Where the mode's results hold the whole record."""

    @property
    def failed(self) -> bool:
        return self.result.status != "succeeded"

    @property
    def right(self) -> bool:
        return not self.failed and self.grades.get(self.result.answer or "", False)


@dataclass
class ModeRun:
    """One mode of one folder."""

    folder: RunFolder
    mode: str
    name: str
    """The mode, after its folder where two folders share it."""
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """By problem id."""
    pending: int = 0
    """Problems that it was given and has no result for."""
    left_out: int = 0
    """Results on problems that another mode lacks, where only common ones count."""

    @property
    def info(self) -> ModeInfo:
        return self.folder.manifest.modes[self.mode]

    @property
    def settings(self) -> Settings | None:
        return None if self.info.peer else self.folder.manifest.settings

    async def outcome_of(self, offset: int, record: Record, sandbox: Sandbox) -> Outcome:
        problem, graded = self.folder.problems[record.problem], await self.folder.graded(record, sandbox)
        grades = {answer: grade.right for answer, grade in graded.items()}
        result = record.result.model_copy(
            update={"answer": answer_of(problem, record), "explanation": None, "reply": None}
        )
        settings = self.settings
        check_sent = bool(settings and (settings.sent_check(problem) or (settings.with_check and problem.tests)))
        fields = final.fields if (final := graded.get(result.answer or "")) else {}
        return Outcome(problem, result, grades, fields, _judgements(record, grades), check_sent, offset)

    async def load(self, sandbox: Sandbox, first: int | None, known: Mapping[int, Outcome]) -> None:
        """Reads only the records whose outcomes are not `known`, by offset."""
        wanted, made = set(islice(self.folder.problems, first)), dict(known)
        offsets = {id: offset for id, offset in self.folder.offsets(self.mode).items() if id in wanted}

        async def add(entry: tuple[int, Record]) -> None:
            made[entry[0]] = await self.outcome_of(*entry, sandbox)

        unread = [offset for offset in offsets.values() if offset not in known]
        await for_each(self.folder.results(self.mode).at_each(unread), add, GRADED_AT_ONCE)
        self.outcomes = {id: made[offset] for id, offset in offsets.items()}
        self.pending = max(0, min(self.info.planned, len(wanted)) - len(self.outcomes))


async def load_runs(
    folders: Sequence[RunFolder],
    sandbox: Sandbox,
    modes: Sequence[str] = (),
    common: bool = False,
    first: int | None = None,
    known: Mapping[str, Mapping[int, Outcome]] = {},
) -> list[ModeRun]:
    """Each mode that has results, or only `modes`, in that order. With `common`, on the problems that all have.

    With `first`, on that many problems from the top of each folder. `known` has outcomes of a lone folder, by mode.
    """
    runs = _chosen(folders, modes)
    for run in runs:
        await run.load(sandbox, first, known.get(run.mode, {}))
    if not (runs := [run for run in runs if run.outcomes]):
        raise LabError("There are no results to report yet.")
    if not common:
        return runs
    if not (shared := set.intersection(*(set(run.outcomes) for run in runs))):
        raise LabError("No problem has a result in every mode.")
    for run in runs:
        run.left_out = len(run.outcomes) - len(shared)
        run.outcomes = {id: outcome for id, outcome in run.outcomes.items() if id in shared}
    return runs


def _chosen(folders: Sequence[RunFolder], modes: Sequence[str]) -> list[ModeRun]:
    """Those that `modes` names, as MODE or FOLDER/MODE. A name keeps its folder only where that tells two apart."""
    names = [folder.path.resolve().name for folder in folders]
    prefixes = names if len(set(names)) == len(names) else [str(folder.path) for folder in folders]
    runs = [
        ModeRun(folder, mode, f"{prefix}/{mode}")
        for prefix, folder in zip(prefixes, folders, strict=True)
        for mode in folder.manifest.modes
    ]
    for mode in modes:
        if not any(mode in (run.mode, run.name) for run in runs):
            raise LabError(f"No run has the mode {mode}, only {', '.join(run.name for run in runs)}.")
    runs = list({run.name: run for mode in modes for run in runs if mode in (run.mode, run.name)}.values()) or runs
    uses = Counter(run.mode for run in runs)
    return [replace(run, name=run.mode) if uses[run.mode] == 1 else run for run in runs]


def _judgements(record: Record, grades: dict[str, bool]) -> list[Judgement]:
    stages = {event.call: event.stage for event in record.events if isinstance(event, Call)}
    return [
        Judgement(
            kinds=(event.by, f"{event.by}/{stages[event.call]}") if event.call in stages else (event.by,),
            passed=event.passed is True,
            right=grades[event.answer],
        )
        for event in record.events
        # Agreement leaves a verdict only where it accepts, which would make its recall 100%.
        if isinstance(event, Verdict) and event.answer is not None and event.by != "agreement"
    ]
