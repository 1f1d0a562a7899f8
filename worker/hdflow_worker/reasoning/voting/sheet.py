"""A scored answer: for each of its fields, the values that were considered and what speaks for each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hdflow.result import ScoredKind
from hdflow_worker.reasoning.policy.scores import chance, log_odds

UNNAMED = 0.02
"""The most that a source is taken to give a value that it did not name."""
OWN_WORD = ("read", "samples", "reread", "check")
"""The features that say only how sure the model is."""


@dataclass(eq=False)
class Option:
    value: Any
    features: dict[str, float] = field(default_factory=dict)
    methods: list[str] = field(default_factory=list)
    """Those whose first choice it was."""
    is_none: bool = False
    """Whether it is "the documents do not say", whose features have weights of their own."""


@dataclass
class Field:
    pointer: str
    weights: Mapping[str, float]
    options: list[Option] = field(default_factory=list)
    shared: dict[str, float] = field(default_factory=dict)
    """The features of an option that has none of that name."""
    is_closed: bool = False
    """Whether one of its options must be right."""

    def features(self, option: Option) -> dict[str, float]:
        features = {"base": 1.0, **self.shared, **option.features}
        if features.get("absent"):
            # A model is as sure of what it invents, so a weight can take that sureness back.
            features["absent_yet_sure"] = round(sum(max(0, features.get(name, 0)) for name in OWN_WORD), 3)
        return {"none_" * option.is_none + name: value for name, value in features.items()}

    def note(self, method: str, chances: Mapping[Option, float]) -> None:
        """Takes a method's opinion, as a feature of its name, in place of any that it had."""
        for option in self.options:
            option.methods = [each for each in option.methods if each != method]
        ranked = sorted(chances.items(), key=lambda pair: -pair[1])
        for option, each in ranked:
            option.features[method] = log_odds(each)
        if ranked:
            ranked[0][0].methods.append(method)
            self.shared[method] = log_odds(min(UNNAMED, 1 - sum(each for _, each in ranked)))

    def as_read(self) -> list[tuple[Any, float]]:
        """Each value's chance by the first reading alone."""
        odds = ((each.value, each.features.get("read", each.features.get("samples"))) for each in self.options)
        return [(value, 1 / (1 + math.exp(-each))) for value, each in odds if each is not None]

    def ranking(self) -> list[tuple[Option, float]]:
        """Best first, with their chances. The others share what the best leaves."""
        scored = [(option, chance(self.weights, self.features(option))) for option in self.options]
        # A value's chance is that of its exact words, so "none" has to be likelier than not to displace it.
        (best, top), *others = sorted(scored, key=lambda pair: (pair[0].is_none and pair[1] < 0.5, -pair[1]))
        odds = [each / max(1 - each, 1e-9) for _, each in others]
        total = sum(odds) + (not self.is_closed)
        if self.is_closed:
            # The best of a closed list is at least as likely as the next.
            top = max(top, odds[0] / (odds[0] + total)) if total else 1
        shares = [min(top, (1 - top) * each / total) if total else 0 for each in odds]
        return [(best, top), *((option, share) for (option, _), share in zip(others, shares, strict=True))]

    @property
    def best(self) -> Option:
        return self.ranking()[0][0]

    @property
    def confidence(self) -> float:
        return self.ranking()[0][1]


@dataclass
class Sheet:
    kind: ScoredKind
    first: str
    """The answer as it was first read, which gives a record its shape."""
    fields: list[Field]

    @property
    def confidence(self) -> float:
        return math.prod(each.confidence for each in self.fields)

    def to_check(self, sure_from: float) -> list[Field]:
        """Also those whose best value is not the model's own, since nothing unchecked may overturn a reading."""
        return [each for each in self.doubtful(math.inf) if each.confidence < sure_from or not each.best.methods]

    def doubtful(self, sure_from: float) -> list[Field]:
        """The most doubtful first."""
        return sorted((each for each in self.fields if each.confidence < sure_from), key=lambda each: each.confidence)
