"""Fits a preset's classifier: kernel ridge regression on embeddings, scaled so that its chances are calibrated."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold, cross_val_predict

from hdflow.learning.embedder import Vectors
from hdflow.learning.fitted import Classifier, kernel

RIDGE = 0.1
FOLDS = 4
MOST_ANCHORS = 8000
"""Fitting takes the square of their number in memory, and its cube in time."""
SCALES = 1, 20


def fit(labels: list[str], named: Vectors, vectors: Vectors, answers: Sequence[str]) -> Classifier:
    """`named` has a vector for each label's name. It counts as an example, which matters where a label has few."""
    kept, place = _newest_of_each(answers), {label: at for at, label in enumerate(labels)}
    anchors = np.concatenate([named, vectors[kept]])
    right = np.array([*range(len(labels)), *(place[answers[at]] for at in kept)])
    likeness, targets = kernel(anchors @ anchors.T), np.eye(len(labels), dtype=np.float32)[right]
    regression = KernelRidge(alpha=RIDGE, kernel="precomputed")
    folds = KFold(min(FOLDS, len(anchors)), shuffle=True, random_state=0)
    unseen = cross_val_predict(regression, likeness, targets, cv=folds)[len(labels) :]

    def surprise(scale: float) -> float:
        return -float(log_softmax(scale * unseen, axis=1)[np.arange(len(unseen)), right[len(labels) :]].mean())

    scale = minimize_scalar(surprise, bounds=SCALES, method="bounded").x
    return Classifier(labels, anchors, (scale * regression.fit(likeness, targets).dual_coef_.T).astype(np.float32))


def _newest_of_each(answers: Sequence[str]) -> list[int]:
    """Where there are too many, the commonest labels lose their oldest rows."""
    later: Counter[str] = Counter()
    ages = {}
    for at in reversed(range(len(answers))):
        ages[at] = later[answers[at]]
        later[answers[at]] += 1
    return sorted(sorted(ages, key=ages.__getitem__)[:MOST_ANCHORS])
