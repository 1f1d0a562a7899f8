"""The chance that a scored value is right, from its features."""

import math
from collections.abc import Mapping

from hdflow.result import ScoredKind
from hdflow_worker.reasoning.policy.rules import Policy, shipped_policy

SUREST_ODDS = 8
"""In log-odds. A model's certainty beyond this says no more."""


def scores_of(policy: Policy, profile: str) -> Mapping[ScoredKind, Mapping[str, float]]:
    """A policy that lacks a kind leaves it to the model's shipped one."""
    return {**(shipped_policy(profile).scores or {}), **(policy.scores or {})}


def weights_for(policy: Policy, kind: ScoredKind, profile: str) -> Mapping[str, float]:
    return scores_of(policy, profile)[kind]


def chance(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    return (1 + math.tanh(sum(weights.get(name, 0) * value for name, value in features.items()) / 2)) / 2


def log_odds(chance: float) -> float:
    odds = math.log(max(chance, 1e-9)) - math.log(max(1 - chance, 1e-9))
    return round(max(-SUREST_ODDS, min(odds, SUREST_ODDS)), 3)
