"""Finds whether an answer depends on how a file was read, where it can be read in two ways."""

import re
from collections.abc import Iterable, Iterator

from hdflow.errors import JobError
from hdflow.events import Program
from hdflow.result import Candidate, FieldResult, Notice, Solution
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.sources import Doubt, NotRead, Reading, Source
from hdflow_worker.reasoning.voting.ballot import Ballot

READING_IS_RIGHT = 0.5
"""The chance, for one of two."""
MOST_TRIED = 6
"""With more doubts than this in a file that matters, they are not tried one by one."""
MOST_NAMED = 4
FEWEST_NUMBERS = 3
"""Working with fewer does not show which cells it used."""


async def weigh(context: Context, ballot: Ballot, solution: Solution) -> None:
    """Runs the winning program again on each other reading, and marks the solution if its answer changes."""
    found: list[tuple[Source, Doubt]] = []
    for source, programs, doubts in _at_stake(context, ballot, solution):
        # Most doubts touch nothing, and one run shows that for them all.
        if programs and doubts and not await _changes(context, source, doubts, programs):
            continue
        if programs and 1 < len(doubts) <= MOST_TRIED:
            doubts = [doubt for doubt in doubts if await _changes(context, source, [doubt], programs)] or doubts
        found += [(source, doubt) for doubt in doubts]
    _mark(solution, found)


def presume(context: Context, ballot: Ballot, solution: Solution) -> None:
    """Where there is no time to run anything, every doubt counts that could."""
    at_stake = _at_stake(context, ballot, solution)
    _mark(solution, [(source, doubt) for source, _, doubts in at_stake for doubt in doubts])


def _at_stake(
    context: Context, ballot: Ballot, solution: Solution
) -> Iterator[tuple[Source, list[Program], list[Doubt]]]:
    """Each file, with the programs that opened it in one winning trial, and the doubts that could touch them."""
    sources = [source for source in context.prompt.sources if source.doubts]
    if not sources or solution.answer is None or not (ranking := ballot.ranking()):
        return
    if solution.verified_by == "check":
        sources = [source for source in sources if source.is_opened_by(context.request.check or "")]
    by_trial = []
    for trial in ranking[0].trials:
        ran = [run for run in context.journal.programs if run.trial == trial.name and run.status == "ok"]
        # A trial that is one program may have had failed drafts. A workflow needs all of its own.
        by_trial.append(ran if trial.code is None else [run for run in ran if trial.code in run.code][-1:])
    working = "\n".join(f"{trial.working}\n{trial.answer}" for trial in ranking[0].trials)
    for source in sources:
        opening = ([run for run in runs if source.is_opened_by(run.code)] for runs in by_trial)
        programs: list[Program] = next(filter(None, opening), [])
        yield source, programs, _relevant(source, programs, working)


def _relevant(source: Source, programs: list[Program], working: str) -> list[Doubt]:
    if programs:
        code = "\n".join(program.code for program in programs).lower()
        unaware = (doubt for doubt in source.doubts if not any(sign.lower() in code for sign in doubt.cleared_by))
        return [doubt for doubt in unaware if not doubt.needs or any(sign in code for sign in doubt.needs)]
    said = f"{source.question}\n{working}"
    is_bare = len(set(re.findall(r"\d[\d.,]*\d|\d", working))) < FEWEST_NUMBERS

    def may_rest_on(doubt: Doubt) -> bool:
        is_about_it = not doubt.column or _quotes(said, [doubt.column]) or working[-1:].isdecimal()
        return _quotes(said, doubt.mentions) or (is_bare and is_about_it and bool(doubt.mentions))

    return list(filter(may_rest_on, source.doubts))


def _quotes(text: str, cells: Iterable[str]) -> bool:
    found = (rf"(?<![^\W_])(?<!\d[.,]){re.escape(cell)}(?![^\W_]|[.,]\d)" for cell in cells)
    return any(re.search(pattern, text, re.IGNORECASE | re.ASCII) for pattern in found)


async def _changes(context: Context, source: Source, doubts: list[Doubt], programs: list[Program]) -> bool:
    """Whether the answer is another with these doubts read the other way, or there is none."""
    try:
        return await _differs(context, await source.read_otherwise(context.resources, doubts), programs)
    except (NotRead, JobError):  # The job has an answer, and keeps it.
        return True


async def _differs(context: Context, reading: Reading, programs: list[Program]) -> bool:
    if reading.error:
        return True
    files = {file.name: file for file in (*context.prompt.files, *reading.files)}
    for program in programs:
        run = await context.resources.evaluate(program.code, files=list(files.values()))
        if run.status != "ok":
            return True
        if run.stdout != program.stdout:
            was, now = (context.answer.read_output(program.code, each.stdout) for each in (program, run))
            if len(programs) > 1 or was is None or now is None or not await context.answer.agree(was, now):
                return True
    return False


def _mark(solution: Solution, findings: list[tuple[Source, Doubt]]) -> None:
    if not findings:
        return
    named = [f"{source.file.name}: {doubt.text}" for source, doubt in findings[:MOST_NAMED]]
    more = [f"There are {len(findings) - MOST_NAMED} more."] * (len(findings) > MOST_NAMED)
    message = " ".join(["The answer may depend on how a file is read.", *named, *more])
    solution.warnings.append(Notice(code="file_in_doubt", message=message))
    halve(solution)


def halve(solution: Solution) -> None:
    """For an answer that may rest on the wrong text."""
    solution.verified_by = None
    scored: list[Solution | FieldResult | Candidate] = [solution, *solution.fields.values(), *solution.candidates]
    for each in scored:
        each.confidence = each.confidence and round(each.confidence * READING_IS_RIGHT, 3)
    for candidate in solution.candidates:
        candidate.verified_by = None
