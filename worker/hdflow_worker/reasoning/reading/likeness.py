"""How alike a text is to each of several others, by the words that they share."""

import math
import re
from collections import Counter
from collections.abc import Mapping

from hdflow_worker.reasoning.reading.locating import SPACELESS

STEM_CHARS = 4
WORD = re.compile(rf"[{SPACELESS}]|[A-Z]?[^\W\d_A-Z{SPACELESS}]{{2,}}|[A-Z]{{2,}}(?![a-z])|\d+")
"""`cardArrival` has two."""


def likeness(text: str, others: Mapping[str, str]) -> dict[str, float]:
    """From 0 to 1: the cosine of their stems, each weighted by how few of the others have it."""
    stems = {name: _stems(other) for name, other in others.items()}
    counts = Counter(stem for each in stems.values() for stem in each)
    squares = {stem: math.log(len(others) / count) ** 2 for stem, count in counts.items()}
    own = _stems(text) & squares.keys()

    def size(some: set[str]) -> float:
        return sum(map(squares.__getitem__, some))

    length = size(own)
    return {name: size(own & each) / (math.sqrt(length * size(each)) or 1) for name, each in stems.items()}


def _stems(text: str) -> set[str]:
    return {word[:STEM_CHARS].casefold() for word in WORD.findall(text)}
