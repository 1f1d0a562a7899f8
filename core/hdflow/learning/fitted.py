"""A version's data: its examples' vectors and, for labels, a classifier. It is safetensors, with no row's text."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from hdflow.learning.embedder import Vectors, unit

SHARPNESS = 2
"""How fast an example's say falls with its distance."""
SUREST = 0.9999


def kernel(similarities: Vectors) -> Vectors:
    return np.exp(SHARPNESS * (similarities - 1))


@dataclass(frozen=True)
class Classifier:
    """A label's score is the sum of its weights for the anchors, each by how like the text that anchor is."""

    labels: list[str]
    anchors: Vectors
    weights: Vectors
    """A row for each label."""

    def ranked(self, vector: Vectors) -> list[tuple[str, float]]:
        """Each label with its chance, the likeliest first."""
        # Unlike a product of matrices, `vecdot` starts no threads, which would spin on the cores that serve HTTP.
        scores = np.vecdot(self.weights, kernel(np.vecdot(self.anchors, vector))).astype(float)
        odds = np.exp(scores - scores.max())
        chances = (odds / odds.sum()).round(4).clip(max=SUREST)
        return [(self.labels[at], float(chances[at])) for at in np.argsort(-scores, kind="stable")]


@dataclass(frozen=True)
class Fitted:
    probe: Vectors
    """That of the embedder that made the vectors."""
    ids: list[str]
    """The rows that are examples."""
    vectors: Vectors
    classifier: Classifier | None = None

    def nearest(self, vector: Vectors, count: int) -> dict[str, float]:
        """The similarity of the most similar examples, by id."""
        similarities = np.vecdot(self.vectors, vector)
        best = np.argpartition(similarities, -count)[-count:] if count < len(self.ids) else range(len(self.ids))
        return {self.ids[at]: float(similarities[at]) for at in best}

    @property
    def size_bytes(self) -> int:
        arrays = (self.classifier.anchors, self.classifier.weights) if self.classifier else ()
        return sum(array.nbytes for array in (self.vectors, *arrays))

    def to_bytes(self) -> bytes:
        arrays: dict[str, NDArray[np.generic]]
        arrays = {"probe": self.probe, "ids": _as_array(self.ids), "vectors": _small(self.vectors)}
        if classifier := self.classifier:
            arrays["labels"], arrays["anchors"] = _as_array(classifier.labels), _small(classifier.anchors)
            arrays["weights"] = np.ascontiguousarray(classifier.weights, np.float16)
        return save(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises `ValueError` unless the parts fit together, since a key's upload can be anything."""
        try:
            arrays = load(data)
            probe, classifier = unit(arrays["probe"]).reshape(-1), None
            ids = _as_strings(arrays["ids"])
            if "labels" in arrays:
                labels, anchors = _as_strings(arrays["labels"]), unit(arrays["anchors"]).reshape(-1, len(probe))
                weights = np.asarray_chkfinite(arrays["weights"], np.float32).reshape(len(labels), len(anchors))
                classifier = Classifier(labels, anchors, weights)
            return cls(probe, ids, unit(arrays["vectors"]).reshape(len(ids), len(probe)), classifier)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"Its data is damaged: {error}") from error


def _small(vectors: Vectors) -> NDArray[np.int8]:
    """Only a vector's direction counts."""
    largest = np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-9)
    return np.asarray(np.round(127 * vectors / largest), np.int8)


def _as_array(strings: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(strings).encode(), np.uint8)


def _as_strings(array: NDArray[np.generic]) -> list[str]:
    return [str(each) for each in json.loads(array.tobytes())]
