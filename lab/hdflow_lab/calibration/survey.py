"""Makes a trial file: has a service run every method on each problem, and writes each trial as it ends."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
from pydantic import ValidationError

from hdflow import APIError, AsyncClient, Result, SolveRequest
from hdflow.events import Ended, Proposed, TrialFacts
from hdflow.held_out import held_out
from hdflow_lab.calibration.scores import scores_of
from hdflow_lab.calibration.trial_file import Recorded, RecordedScore, RecordedTrial
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.replies import given_answer
from hdflow_lab.graders import GRADERS, grade, grade_fields
from hdflow_lab.journal import Journal
from hdflow_lab.lock import locked
from hdflow_lab.pool import for_each
from hdflow_lab.problem_file import refuse
from hdflow_lab.problems import Problem, digest
from hdflow_lab.sandbox import Sandbox
from hdflow_worker import LARGER_PREFIX, METHODS

SAMPLES = {"words": 2, "program": 2, "thinking": 1, "workflow": 1, "larger": 1}
MAX_TOKENS = 65_536
THINKING_TOKENS = 4096
"""As at medium effort. It would otherwise grow with `MAX_TOKENS`."""
LONGEST_ANSWER = 60
"""A longer answer may quote the problem, so the file has its digest."""
CANCEL_TIMEOUT_S = 5


@dataclass
class Survey:
    client: AsyncClient
    sandbox: Sandbox
    path: Path
    samples: dict[str, int]
    """By a method's name or kind."""
    fields: dict[str, Any]
    """Of each request."""
    say: Callable[[str], None]
    unfinished: list[str] = field(default_factory=list, init=False)
    """Why each problem that still lacks trials does."""

    def __post_init__(self) -> None:
        self._file = Journal(self.path, Recorded)
        self._made: defaultdict[int | str, list[RecordedTrial]] = defaultdict(list)
        self._done: set[int | str] = set()
        self._scored: set[int | str] = set()

    async def run(self, problems: Sequence[Problem], concurrency: int) -> None:
        """Carries on from what the file holds."""
        refuse([f"{problem.origin}: it has no `answer` to fit to." for problem in problems if not _has_gold(problem)])
        try:
            SolveRequest(problem="?", **self._request({}))
        except ValidationError as error:
            fault = error.errors()[0]
            raise LabError(f"{'.'.join(map(str, fault['loc']))} is {fault['input']!r}: {fault['msg']}.") from None

        async def work(problem: Problem) -> None:
            fault = await self._survey(problem)
            self.unfinished += [f"{problem.origin}: {fault}"] if fault else []
            done = sum(other.id in self._done for other in problems)
            self.say(f"{problem.origin}: {fault}" if fault else f"{done}/{len(problems)} problems have their trials.")

        with locked(self.path.parent):
            self._resume(problems)
            await for_each([problem for problem in problems if problem.id not in self._done], work, concurrency)

    def _resume(self, problems: Sequence[Problem]) -> None:
        by_id: dict[int | str, Problem] = {problem.id: problem for problem in problems}
        for _, row in self._file.scan():
            if (problem := by_id.get(row.id)) and row.gold != _short(problem.answer):
                raise LabError(f"{problem.origin} had another answer when {self.path} was made. Give a new --trials.")
            self._made[row.id] += row.trials
            if row.scores:
                self._scored.add(row.id)
            if row.survey == self.samples:
                self._done.add(row.id)
        self._file.mend()

    def _request(self, finished: dict[str, int]) -> dict[str, Any]:
        options = {"thinking_tokens": THINKING_TOKENS, **self.fields["options"], "survey": self.samples | finished}
        fixed = {"mode": "auto", "metadata": held_out("calibrate")}
        return {"max_tokens": MAX_TOKENS, **self.fields, **fixed, "options": options}

    async def _survey(self, problem: Problem) -> str | None:
        """Why it is unfinished, if it is. A fault that the next problem would share raises `LabError`."""
        # The file may have trials of a method that has since gone, whose name the service would refuse.
        made = [trial for trial in self._made[problem.id] if trial.method.removeprefix(LARGER_PREFIX) in METHODS]
        counts = Counter(trial.method for trial in made)
        finished = {trial.method: 0 for trial in made if counts[trial.method] >= self._wanted(trial)}
        try:
            job = await self.client.submit(problem.problem, **self._request(finished) | problem.inputs)
            result = await self._follow(problem, job)
        except httpx.HTTPError as error:
            raise LabError(f"Cannot reach the service: {error!r}. The same command carries on from here.") from None
        except ValidationError:
            raise LabError("The service does not answer as hdflow-serve does.") from None
        except APIError as error:
            if error.status_code != 413 and not (error.error.param or "").startswith(("problem", *problem.inputs)):
                raise LabError(f"The service answered {error.status_code}: {error}") from None
            return str(error)
        if result.error and result.error.code == "invalid_value":
            raise LabError(f"--samples: {result.error.message}")
        if result.status != "succeeded":
            return result.error.message if result.error else f"its job was {result.status}."
        if result.stopped_by:
            return f"its job was stopped by its {result.stopped_by}. See --timeout and --max-tokens."
        if any(warning.code == "larger_model_unavailable" for warning in result.warnings):
            return "the larger model did not answer."
        scores = None if problem.id in self._scored else await self._scores(problem, result)
        self._file.append(
            Recorded(id=problem.id, gold=_short(problem.answer), trials=[], scores=scores, survey=self.samples)
        )
        self._done.add(problem.id)
        return None

    async def _scores(self, problem: Problem, result: Result) -> list[RecordedScore] | None:
        if not result.scoring:
            return None
        answer = given_answer(result)
        return scores_of(result, await grade(problem, answer, self.sandbox), grade_fields(problem, answer or ""))

    def _wanted(self, trial: RecordedTrial) -> int:
        return self.samples.get(trial.method, self.samples.get("larger" if trial.larger else trial.kind or "", 0))

    async def _follow(self, problem: Problem, job: Result) -> Result:
        names = {trial.trial for trial in self._made[problem.id]}
        try:
            async with aclosing(self.client.events(job.id)) as events:
                async for event in events:
                    if isinstance(event, Ended):
                        job = event.result
                    elif isinstance(event, Proposed) and event.facts and event.trial not in names:
                        names.add(event.trial)
                        await self._record(problem, event, event.facts)
        finally:
            if not job.ended:
                with suppress(APIError, httpx.HTTPError, TimeoutError):
                    await asyncio.wait_for(self.client.cancel(job.id), CANCEL_TIMEOUT_S)
        return job

    async def _record(self, problem: Problem, event: Proposed, facts: TrialFacts) -> None:
        """In the file, equal strings are equal answers, so a right one is written as the gold is."""
        gold, answer = _short(problem.answer), _short(event.candidate)
        if await grade(problem, event.candidate, self.sandbox):
            answer = gold
        elif answer == gold:
            answer = f"{answer} (wrong)"
        trial = RecordedTrial(
            model=facts.model,
            method=event.method,
            answer=answer,
            tokens=facts.tokens,
            kind=facts.kind,
            guessable=facts.guessable,
            larger=facts.is_larger or None,
            trial=event.trial,
            program=facts.program,
            logprob=facts.logprob,
        )
        self._file.append(
            Recorded(id=problem.id, gold=gold, choices=facts.choices, digits=facts.digits, trials=[trial])
        )


def _has_gold(problem: Problem) -> bool:
    return bool(problem.answer) and GRADERS[problem.grader].needs == "answer" and not problem.tools


def _short(answer: str | None) -> str | None:
    return digest(answer) if answer and len(answer) > LONGEST_ANSWER else answer and answer.strip()
