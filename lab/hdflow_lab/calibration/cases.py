"""Recorded trials, as a policy sees them."""

import random
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from hdflow_lab.calibration.trial_file import Recorded, kind_of
from hdflow_lab.errors import LabError
from hdflow_worker import Offer, Vote


class Models(NamedTuple):
    small: str
    larger: str | None = None


class Case(NamedTuple):
    id: int | str
    gold: str | None
    choices: int | None
    pools: dict[Offer, list[Vote]]
    """Each method's trials, in the order in which they are taken."""

    def of_one_model(self, is_larger: bool) -> "Case":
        return self._replace(
            pools={method: pool for method, pool in self.pools.items() if method.is_larger == is_larger}
        )

    def shuffled(self, rng: random.Random) -> "Case":
        return self._replace(pools={method: rng.sample(pool, len(pool)) for method, pool in self.pools.items()})


def models_in(problems: Sequence[Recorded], larger: str | None = None) -> Models:
    """Of two models, the larger is the one named or marked, or else the more often right, or with no gold the later."""
    rights: defaultdict[str, list[bool]] = defaultdict(list)
    marked = None
    for problem in problems:
        for trial in problem.trials:
            marked = trial.model if trial.larger else marked
            rights[trial.model].append(trial.answer is not None and trial.answer == problem.gold)
    listed = ", ".join(map(repr, list(rights)[:5]))
    if not rights:
        raise LabError("The file has no trials.")
    if len({unicodedata.normalize("NFKC", model).casefold().strip(".") for model in rights}) < len(rights):
        raise LabError(f"The file seems to spell one model in two ways: {listed}.")
    if len(rights) > 2:
        raise LabError(
            f"The trials come from {len(rights)} models ({listed}). A policy is for one, or a cascade of two."
        )
    if larger is not None and (larger not in rights or len(rights) == 1):
        raise LabError(f"The larger model, {larger!r}, must be one of two models in the file, which has {listed}.")
    return Models(*sorted(rights, key=lambda model: (model == (larger or marked), fmean(rights[model]))))


def cases_of(problems: Sequence[Recorded], models: Models) -> list[Case]:
    methods: dict[tuple[str, str], Offer] = {}
    cases = []
    for problem in problems:
        pools: dict[Offer, list[Vote]] = {}
        for trial in sorted(problem.trials, key=lambda trial: trial.turn):
            if (key := (trial.model, trial.method)) not in methods:
                methods[key] = Offer(trial.method, kind_of(trial), trial.model == models.larger)
            facts = trial.is_guessable, trial.program, trial.logprob, problem.digits or 0
            vote = Vote(methods[key], trial.answer, trial.tokens, *facts)
            pools.setdefault(vote.method, []).append(vote)
        cases.append(Case(problem.id, problem.gold, problem.choices, pools))
    return cases
