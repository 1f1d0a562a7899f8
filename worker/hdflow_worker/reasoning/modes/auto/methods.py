"""The ways in which `auto` makes a trial. Samples of one method repeat one mistake, so it has several."""

from collections import Counter
from collections.abc import Coroutine
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

from hdflow.events import Call
from hdflow_worker.reasoning.reading.givens import givens
from hdflow_worker.reasoning.reading.printed import vote_of
from hdflow_worker.reasoning.reading.thinking import without_thinking
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps import chain, check, program
from hdflow_worker.reasoning.steps.workflow import design
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

TEMPERATURE = 0.7
# The workflow costs several trials' worth, so it comes late, and only if they have found nothing.
WORKFLOW_TRIAL = 9


class Method(NamedTuple):
    name: str
    template: str
    is_program: bool = True
    reads_givens: bool = True


CHAIN = Method("chain", "fast", is_program=False)
PLAIN = Method("plain", "plain", is_program=False)
NARRATED = Method("narrated", "narrated", reads_givens=False)
CALCULATION = Method("calculation", "calculation")
ALGEBRA = Method("algebra", "algebra")
SEARCH = Method("search", "search")


class Trials:
    """One job's trials, in the order that is likeliest to settle it."""

    def __init__(self, context: Context, ballot: Ballot) -> None:
        self._context = context
        self._ballot = ballot
        self._has_check = context.request.check is not None
        self._givens = givens(context.request.problem)
        self._uses: Counter[Method] = Counter()
        self._order = cycle(self._methods())
        self._names: list[str] = []

    @property
    def started(self) -> int:
        return len(self._names)

    def seniority(self, trial: Trial) -> int:
        """Higher for an earlier trial, whose method is the more trusted."""
        return -self._names.index(trial.name)

    def start(self, repair: bool = False) -> Coroutine[Any, Any, None]:
        """The next trial. A method is greedy the first time, and sampled after that."""
        name = f"trial-{self.started + 1}"
        self._names.append(name)
        is_stuck = self._has_check or all(len(group.trials) == 1 for group in self._ballot.ranking())
        if self.started == WORKFLOW_TRIAL and is_stuck and self._context.options.python:
            return self._delegate(name)
        method = next(self._order)
        self._uses[method] += 1
        return self._try(name, method, TEMPERATURE if self._uses[method] > 1 else 0, repair)

    def _methods(self) -> list[Method]:
        if not self._context.options.python:
            return [CHAIN, PLAIN]
        if self._has_check:
            return [SEARCH, CHAIN, CALCULATION, SEARCH, SEARCH]
        if self._ballot.answers.options:
            return [CHAIN, CALCULATION, PLAIN, CHAIN]
        if self._givens:
            return [ALGEBRA, CALCULATION, CHAIN, NARRATED]
        return [CHAIN, NARRATED, CALCULATION]

    async def _try(self, name: str, method: Method, temperature: float, repair: bool) -> None:
        defined = self._givens if method.reads_givens else ""
        sampling = {"temperature": temperature}
        call = await self._context.ask("trial", name, template=method.template, sampling=sampling, givens=defined)
        if method.is_program and call.is_whole:
            await self._compute(method, call, defined, repair)
        else:
            await self._conclude(method.name, call)

    async def _conclude(self, method: str, call: Call) -> None:
        if call.is_whole:
            await self._check(await chain.conclude(self._context, self._ballot, method, call))
        else:
            await self._ballot.cast(Trial(call.trial, method, None, without_thinking(call.reply)))

    async def _compute(self, method: Method, call: Call, defined: str, repair: bool) -> None:
        execution = await program.execute(self._context, call, defined)
        # A reply in words has nothing to debug.
        if execution.error and repair and "```" in call.reply:
            execution = await program.debug(self._context, execution, execution.error, defined)
        trial = execution.as_trial(method.name, defined)
        if trial.answer and not self._has_check:
            trial = replace(trial, answer=vote_of(execution.code, trial.answer, self._context.request.problem))
        await self._ballot.cast(trial)
        await self._check(trial)

    async def _delegate(self, name: str) -> None:
        workflow = await design(self._context, name)
        # A model that cannot plan would only write one more program.
        if workflow.source != "fallback":
            await self._conclude("workflow", await workflow.run())

    async def _check(self, trial: Trial) -> None:
        if self._has_check:
            await check.apply(self._context, self._ballot, trial)
