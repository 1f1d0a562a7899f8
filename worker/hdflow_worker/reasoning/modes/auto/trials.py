"""One job's trials: which can still be made, the making of one, and their votes. The policy decides among them."""

import math
from collections.abc import Coroutine, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from hdflow_worker.reasoning.policy.votes import LARGER_PREFIX, Offer, Vote
from hdflow_worker.reasoning.reading.problem import longest_number
from hdflow_worker.reasoning.reading.program import fingerprint
from hdflow_worker.reasoning.runtime.budget import trial_limit
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.ports import Served
from hdflow_worker.reasoning.runtime.profiles import GENERAL
from hdflow_worker.reasoning.steps import chain, check
from hdflow_worker.reasoning.steps.larger import try_on
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

OPENING = 2
"""The trials with which a model begins."""
LONG_TRIAL = 3
"""A model that cannot stop thinking gets one trial for so many of another's."""
FEW_TOKENS = 384
"""Under this, one trial often spends all that is left and is cut off, so the shortest goes first."""
LARGER_SHARE = 1 / 3
"""Of a job's trials and tokens, what the small model must leave for a larger one."""


class Trials:
    def __init__(self, context: Context, ballot: Ballot, served: Served) -> None:
        self.started: list[Offer] = []
        self.running: list[Offer] = []
        self._context, self._ballot, self._habits = context, ballot, served.habits
        # The larger model's engine is first asked when it is needed, so that its being down delays no other job.
        self._larger, self._larger_profile = context.resources.larger, GENERAL
        methods = sorted(context.task.methods, key=lambda each: not (context.steering.wish and each.kind == "thinking"))
        self._methods = {Offer(each.name, each.kind): each for each in methods} | {
            Offer(LARGER_PREFIX + each.name, each.kind, is_larger=True): each
            for each in methods
            if each.kind != "workflow"
        }
        self._fingerprint = cache(fingerprint)
        self._digits = longest_number(context.prompt.problem)

    @property
    def left(self) -> int:
        return trial_limit(self._context.request) - len(self.started)

    def possible(self) -> list[Offer]:
        """The task's methods, on each model that can run them."""
        can_think = self._context.steering.can_think
        return [
            offer
            for offer in self._methods
            if self._larger or not offer.is_larger
            if offer.kind != "thinking" or can_think(self._larger_profile if offer.is_larger else self._habits.profile)
        ]

    def offers(self) -> list[Offer]:
        """Those for which the job's limits leave room."""
        has_room = self._has_room_for_small()
        return [offer for offer in self.possible() if self.left > 0 and (offer.is_larger or has_room)]

    def in_turn(self, chosen: Sequence[Offer]) -> list[Offer]:
        """Those that the limit on trials allows, in the order in which they get their tokens."""
        context, allowed = self._context, list(chosen[: self.left])
        if context.budget.left >= context.resources.call_tokens + FEW_TOKENS or context.steering.wish:
            return allowed
        if context.budget.left < FEW_TOKENS:
            return sorted(allowed, key=lambda offer: context.task.policy.small.of(offer).cost)
        # Words that run on to their cap would leave too little for another trial. A program's reply ends with it.
        return sorted(allowed, key=lambda offer: offer.kind != "program")

    def start(self, offer: Offer, may_mend: bool, name: str | None = None) -> Coroutine[Any, Any, None]:
        """A method is greedy the first time, and sampled after that."""
        sampled = offer in self.started
        self.started.append(offer)
        self.running.append(offer)
        return self._run(offer, name or f"{self._methods[offer].noun}-{len(self.started)}", sampled, may_mend)

    def votes(self) -> list[Vote]:
        """In the order of the methods, so that a tie goes to the likelier one and not to the quicker trial."""
        candidates = {trial: group.name for group in self._ballot.groups for trial in group.trials}
        placed = [trial for trial in self._ballot.trials if trial.answer is None or trial in candidates]
        places = {offer: place for place, offer in enumerate(self._methods)}
        votes = [self.vote(trial, candidates.get(trial)) for trial in placed]
        return sorted(votes, key=lambda vote: places[vote.method])

    def vote(self, trial: Trial, candidate: str | None) -> Vote:
        journal = self._context.journal
        return Vote(
            next(offer for offer in self._methods if offer.name == trial.method),
            candidate,
            journal.tokens_of[trial.name],
            is_guessable=candidate is not None and self._context.answer.is_guessable(candidate),
            program=self._fingerprint(trial.code) if trial.code else None,
            logprob=journal.logprob_of.get(trial.name),
            digits=self._digits,
        )

    async def _run(self, offer: Offer, name: str, sampled: bool, may_mend: bool) -> None:
        async def on_larger(context: Context) -> None:
            await self._make(context, offer, name, sampled, may_mend)
            self._larger_profile = await context.profile()

        try:
            if not offer.is_larger:
                await self._make(self._context, offer, name, sampled, may_mend)
            elif self._larger and not await try_on(self._larger, self._context, on_larger):
                self._larger = None
        finally:
            self.running.remove(offer)

    async def _make(self, context: Context, offer: Offer, name: str, sampled: bool, may_mend: bool) -> None:
        """A trial is mended once at most: for a fault of its own, or else for failing the caller's check."""
        method, may_mend = self._methods[offer], may_mend or context.answer.is_code
        trial = await method.run(context, name, sampled)
        if trial.fault and may_mend:
            trial, may_mend = await method.mend(context, trial, trial.fault) or trial, False
        rejection = await self._submit(offer, trial)
        if rejection and trial.answer and may_mend and (mended := await method.mend(context, trial, rejection)):
            await self._submit(offer, mended)

    async def _submit(self, offer: Offer, trial: Trial) -> str | None:
        await chain.cast(self._context, self._ballot, trial := replace(trial, method=offer.name))
        return await check.rejection(self._context, self._ballot, trial)

    def _has_room_for_small(self) -> bool:
        context, limit = self._context, trial_limit(self._context.request)
        made = sum(not offer.is_larger for offer in self.started)
        if made < OPENING:
            return True
        if self._habits.profile.thinking == "always":
            # Each may take a third of the tokens, so they take turns.
            most = context.options.trials or math.ceil(limit / LONG_TRIAL)
            if made >= most or self.running:
                return False
        if not self._larger or made < len(self.started):
            return True
        has_trials = self.left > max(OPENING, limit * LARGER_SHARE // 1)
        return has_trials and context.budget.left > context.budget.limit * LARGER_SHARE
