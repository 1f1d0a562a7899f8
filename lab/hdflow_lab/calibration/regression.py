"""Conditional logistic regression, with a Gaussian prior on the weights."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

LARGEST_WEIGHT = 20


class Prior(NamedTuple):
    mean: float
    spread: float
    least: float = -LARGEST_WEIGHT
    most: float = LARGEST_WEIGHT


class Choice(NamedTuple):
    """Alternatives, of which one comes true."""

    features: Sequence[Mapping[Any, float]]
    """Each alternative's. A missing feature is 0."""
    outcomes: Sequence[float]
    """For each alternative 1 or 0, or a share. They add up to 1."""
    weight: float


class Fit(NamedTuple):
    weights: dict[Any, float]
    loss: float
    """Minus the log of the posterior, but for a constant."""


def regress(choices: Sequence[Choice], priors: Mapping[Any, Prior]) -> Fit:
    """The likeliest weights. With little data they stay near the priors' means."""
    if not choices:
        return Fit({name: prior.mean for name, prior in priors.items()}, 0)
    mean, spread, *_ = np.array(list(priors.values())).T
    rows = np.array([[row.get(name, 0) for name in priors] for choice in choices for row in choice.features], float)
    sizes = np.array([len(choice.outcomes) for choice in choices])
    starts = sizes.cumsum() - sizes
    outcomes = np.array([outcome for choice in choices for outcome in choice.outcomes], float)
    weights = np.array([choice.weight for choice in choices]).repeat(sizes)

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        # `einsum` stays on one thread, where BLAS would start several for a product too small to repay them.
        scores = np.einsum("rf,f->r", rows, point)
        logs = scores - np.logaddexp.reduceat(scores, starts).repeat(sizes)
        away = (point - mean) / spread
        slope = np.einsum("rf,r->f", rows, weights * (np.exp(logs) - outcomes)) + away / spread
        return (away**2).sum() / 2 - (weights * outcomes * logs).sum(), slope

    bounds = [(prior.least, prior.most) for prior in priors.values()]
    found = minimize(loss, mean, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7})
    return Fit({name: round(float(weight), 3) for name, weight in zip(priors, found.x, strict=True)}, found.fun)
