"""Fits a policy. Every weight starts from the general policy's, and moves as far as the trials bear out."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, combinations
from math import ceil
from typing import Any

from hdflow_lab.calibration.cases import Case, Models
from hdflow_lab.calibration.methods import measure
from hdflow_lab.calibration.regression import Choice, Prior, regress
from hdflow_lab.calibration.replay import replay
from hdflow_lab.calibration.runs import Run, drawn, first_lead, run_of
from hdflow_worker import Belief, Policy, Rules, Vote, evidence, gain_features, shipped_policy, weigh

ONE_METHOD_WORTH = 400
"""Repeats of one method gain slowly. At this worth they come within about a point of a large vote."""
THOUGHTS_WORTH = 4
"""Where thinking was measured, a right answer is worth this many trials of it. More would cost as much as always
thinking, for little: where drafts run long and disagree, the thinking seldom ends within its budget."""
LEAST_WORTH = 15
SPREAD = 0.7
"""How far a weight is expected to lie from the general policy's."""
PROBLEM_WEIGHT = 3
"""A problem's many states share its gold, so together they count as only this many observations."""
GAIN_PROBLEM_WEIGHT = 40
"""The same for gains, which are expectations and so far less noisy than a right or wrong."""
NEVER_NEGATIVE = ("votes", "methods", "kinds", "logprob", "small_model")
LOGPROB_GAIN = 2 * PROBLEM_WEIGHT
"""A worker must ask its engine for log-probabilities, so they get a weight only if they lower the loss this much."""
VERIFY_FROM = 0.65, 0.85

DRAFTS_BEFORE_KEEPING = 8
"""Two drafts that agree hide much of the doubt that a larger model could settle."""
USUAL_SHARE = 0.27
USUAL_GAIN, GREAT_GAIN = 0.01, 0.15
"""Up to the usual share of problems go to the larger model for a small gain, and more only for a great one."""


def fit(cases: Sequence[Case], models: Models, name: str) -> Policy:
    general, rng = shipped_policy(), random.Random(0)
    own = [alone for case in cases if (alone := case.of_one_model(is_larger=False)).pools]
    small = _fit_rules(general.small, models.small, [run_of(case, rng) for case in drawn(own, rng)])
    policy = general.model_copy(update={"name": name, "problems": len(cases), "small": small})
    policy = policy.model_copy(update={"verify_from": _verify_from(policy, own)})
    if models.larger is None:
        # With nothing known of a larger model, an answer that agreement verifies counts as settled.
        return policy.model_copy(update={"pass_up_below": min(policy.pass_up_below, policy.verify_from)})

    policy = policy.model_copy(update={"drafts_before_keeping": DRAFTS_BEFORE_KEEPING})
    never_up = policy.model_copy(update={"pass_up_below": 0})
    both = [case for case in cases if case.of_one_model(is_larger=True).pools]
    runs = [run_of(case.of_one_model(is_larger=True), rng, replay(never_up, case).belief) for case in drawn(both, rng)]
    larger = _fit_rules(general.larger, models.larger, runs)
    return policy.model_copy(update={"larger": larger, "pass_up_below": _threshold(larger, runs)})


def _verify_from(policy: Policy, cases: Sequence[Case]) -> float:
    """The confidence of any two drafts that agree, within `VERIFY_FROM`, so that they end an easy job."""
    rules = policy.small
    drafts = {method for case in cases for method in case.pools if method.is_draft}
    votes = [Vote(method, "same", ceil(rules.of(method).tokens or 1)) for method in drafts]
    pairs = [weigh(rules, evidence(rules, pair, None)).confidence for pair in combinations(votes, 2)]
    least, most = VERIFY_FROM
    return max(least, min(round(min(pairs) - 0.01, 2), most)) if pairs else policy.verify_from


def _fit_rules(general: Rules, model: str, runs: Sequence[Run]) -> Rules:
    if not runs:
        return general
    cases = list({run.case.id: run.case for run in runs}.values())
    share = len(cases) / sum(len(run.stops) for run in runs)
    methods = measure(cases, general)
    rules = general.model_copy(update={"model": model, "methods": methods})
    rules = rules.model_copy(update={"worth": _worth(rules, cases)})
    rules = _fit_confidence(rules, runs, share * PROBLEM_WEIGHT)
    gains = [choice for run in runs for choice in _gains(rules, run, share * GAIN_PROBLEM_WEIGHT)]
    weights = regress(gains, {name: Prior(mean, SPREAD) for name, mean in rules.gain}).weights
    return rules.model_copy(update={"gain": rules.gain.model_copy(update=weights)})


def _worth(rules: Rules, cases: Sequence[Case]) -> float:
    methods = {method for case in cases for method in case.pools}
    if len(methods) == 1:
        return ONE_METHOD_WORTH
    thoughts = [rules.of(method).cost for method in methods if method.kind == "thinking"]
    if not (thoughts and any(method.is_draft for method in methods)):
        return rules.worth
    return max(LEAST_WORTH, round(THOUGHTS_WORTH * min(thoughts)))


def _fit_confidence(rules: Rules, runs: Sequence[Run], weight: float) -> Rules:
    priors = {("candidate", name): Prior(mean, SPREAD) for name, mean in rules.candidate}
    priors |= {("candidate", name): priors["candidate", name]._replace(least=0) for name in NEVER_NEGATIVE}
    priors |= {("none", name): Prior(mean, SPREAD) for name, mean in rules.none}
    priors["none", "base"] = Prior(rules.none.base, 2 * SPREAD)  # Models and tasks differ most in how hard they are.
    # A few problems can suggest that long trials are the more often right, which does not hold up.
    priors["candidate", "length"] = priors["candidate", "length"]._replace(most=0)
    priors["none", "length"] = priors["none", "length"]._replace(least=0)
    priors |= {("trust", name): Prior(method.trust, SPREAD / 2) for name, method in rules.methods.items()}
    choices = [_which_is_right(rules, run, stop, weight) for run in runs for stop in run.stops]
    best = regress(choices, priors | {("candidate", "logprob"): Prior(0, SPREAD, least=0, most=0)})
    if any(method.logprob is not None for method in rules.methods.values()):
        with_logprobs = regress(choices, priors)
        best = with_logprobs if with_logprobs.loss < best.loss - LOGPROB_GAIN else best
    fitted = rules.model_dump()
    for (part, name), found in best.weights.items():
        if part == "trust":
            fitted["methods"][name]["trust"] = found
        else:
            fitted[part][name] = found
    return Rules.model_validate(fitted)


def _which_is_right(rules: Rules, run: Run, stop: int, weight: float) -> Choice:
    seen = run.after(rules, stop)
    rows: list[dict[Any, float]] = [
        {("candidate", name): value for name, value in features.items()}
        | {("trust", vote.method.name): 1 for vote in seen.groups.get(candidate, [])}
        for candidate, features in seen.candidates.items()
    ]
    rows.append({("none", name): value for name, value in seen.none.items()})
    rights = [candidate == run.case.gold for candidate in seen.candidates]
    return Choice(rows, [*rights, not any(rights)], weight)


def _gains(rules: Rules, run: Run, weight: float) -> Iterator[Choice]:
    """What further trials gained, each, on the way from a stop to a clearer lead."""
    after = cache(lambda count: weigh(rules, run.after(rules, count)))
    for stop in run.stops:
        if stop < len(run.votes):
            features = gain_features(after(stop), run.votes[:stop])
            end = first_lead(run.votes, features["lead"] + 1, after=stop)
            drafts = max(1, sum(rules.of(vote.method).skill for vote in run.votes[stop:end]))
            each = _gained(after(stop), after(end)) / drafts
            yield Choice([features, {}], [each, 1 - each], weight * drafts)


def _gained(earlier: Belief, later: Belief) -> float:
    """In fitted chances and not in right answers, which a few problems would measure too roughly."""
    return later.confidence - later.chances.get(earlier.leader, 0)


def _threshold(larger: Rules, runs: Sequence[Run]) -> float:
    """The confidence below which passing problems up gains most."""
    gains: defaultdict[float, list[float]] = defaultdict(list)
    for run in runs:
        if run.small:
            later = weigh(larger, run.after(larger, len(run.votes)))
            gains[round(run.small.confidence, 4)].append(_gained(run.small, later))
    levels = sorted(gains)
    passed = accumulate(len(gains[level]) / len(runs) for level in levels)
    net = [
        sum(gains[level]) - len(gains[level]) * (USUAL_GAIN if share <= USUAL_SHARE else GREAT_GAIN)
        for level, share in zip(levels, passed, strict=True)
    ]
    totals = list(accumulate(net, initial=0))
    best = totals.index(max(totals))
    # Just over the last level that is worth it. A problem with no answer at all always goes up.
    return min(1, round([0, *levels][best] + 1e-4, 4))
