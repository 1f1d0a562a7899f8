"""Lays several pairs out as one sequence, in which the tokens that they begin with alike stand once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hdflow_lab.tuning.tokens import NO_LOSS


class PrefixTree(NamedTuple):
    tokens: list[int]
    positions: list[int]
    """Each token's place in its own pair."""
    sees: NDArray[np.bool_]
    """A row for each token: itself, and those before it in its own pair."""
    askers: list[int]
    """The places whose next token carries loss. A place comes once for each pair that has loss there."""
    targets: list[int]


def prefix_tree(pairs: Iterable[tuple[Sequence[int], Sequence[int]]], multiple: int) -> PrefixTree:
    """Each pair is its tokens and their labels. Tokens that no other sees fill the tree to a multiple in length."""
    places: dict[tuple[int, int], int] = {}
    askers, targets = [], []
    for tokens, labels in pairs:
        place = -1
        for token, next_label in zip(tokens[:-1], labels[1:], strict=True):
            place = places.setdefault((place, token), len(places))
            if next_label != NO_LOSS:
                askers.append(place)
                targets.append(next_label)
    laid_out = [token for _, token in places] + [0] * (-len(places) % multiple)
    sees = np.eye(len(laid_out), dtype=np.bool_)
    for (parent, _), place in places.items():
        if parent >= 0:
            sees[place] |= sees[parent]
    return PrefixTree(laid_out, (sees.sum(axis=1) - 1).tolist(), sees, askers, targets)
