"""A version's data: its rows' vectors and, for labels, a classifier. It is safetensors, with no row's text."""

import json
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from hdflow.learning.embedder import Vectors, unit

SHARPNESS = 2
"""How fast an example's say falls with its distance."""
SUREST = 0.9999
ROUNDING = 0.001
"""What a similarity may lose where a vector is stored in bytes."""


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
class Index:
    """Rows, to be found by their vectors."""

    ids: list[str]
    vectors: Vectors

    def nearest(self, vector: Vectors, count: int) -> dict[str, float]:
        """The similarity of the most similar rows, by id."""
        return {self.ids[at]: similarity for at, similarity in self._nearest(vector, count).items()}

    def around(self, vector: Vectors, count: int) -> list[str]:
        """The most similar rows, unless each is more like the others than the vector is. It is then of another kind."""
        found = self._nearest(vector, count)
        if len(found) < count:
            return []
        near = self.vectors[[*found]]
        to_others = (np.vecdot(near, near.sum(axis=0)) - 1) / (count - 1)
        return [self.ids[at] for at in found] if fmean(found.values()) >= to_others.min() - ROUNDING else []

    def _nearest(self, vector: Vectors, count: int) -> dict[int, float]:
        similarities = np.vecdot(self.vectors, vector)
        best = np.argpartition(similarities, -count)[-count:] if count < len(self.ids) else range(len(self.ids))
        return {at: float(similarities[at]) for at in best}


@dataclass(frozen=True)
class Fitted:
    probe: Vectors
    """That of the embedder that made the vectors."""
    examples: Index
    precedents: Index
    classifier: Classifier | None = None

    @property
    def size_bytes(self) -> int:
        arrays = (self.classifier.anchors, self.classifier.weights) if self.classifier else ()
        return sum(array.nbytes for array in (self.examples.vectors, self.precedents.vectors, *arrays))

    def to_bytes(self) -> bytes:
        arrays: dict[str, NDArray[np.generic]] = {"probe": self.probe}
        for name, index in (("examples", self.examples), ("precedents", self.precedents)):
            arrays[f"{name}.ids"], arrays[f"{name}.vectors"] = _as_array(index.ids), _small(index.vectors)
        if classifier := self.classifier:
            arrays["labels"], arrays["anchors"] = _as_array(classifier.labels), _small(classifier.anchors)
            arrays["weights"] = np.ascontiguousarray(classifier.weights, np.float16)
        return save(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises `ValueError` unless the parts fit together, since a key's upload can be anything."""

        def index(name: str) -> Index:
            ids = _as_strings(arrays[f"{name}.ids"])
            return Index(ids, unit(arrays[f"{name}.vectors"]).reshape(len(ids), len(probe)))

        try:
            arrays = load(data)
            probe, classifier = unit(arrays["probe"]).reshape(-1), None
            if "labels" in arrays:
                labels, anchors = _as_strings(arrays["labels"]), unit(arrays["anchors"]).reshape(-1, len(probe))
                weights = np.asarray_chkfinite(arrays["weights"], np.float32).reshape(len(labels), len(anchors))
                classifier = Classifier(labels, anchors, weights)
            return cls(probe, index("examples"), index("precedents"), classifier)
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
