"""Sorts rows into the files for training and for validation."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from hdflow_lab.collection.rows import Asked, Choice, Row, Tally
from hdflow_lab.journal import replace
from hdflow_lab.problems import digest

SPLITS = ("train", "validation")


class Place(NamedTuple):
    nth: int
    """Among the pairs of its trace."""
    problem: str
    offset: int
    stage: str


def split_of(problem: str, validation: float) -> str:
    """By the text alone, so that no later run moves a problem to the other side."""
    return "validation" if int(digest("split", problem), 16) < validation * 16**16 else "train"


class Splits:
    """The rows wait in `spool`, since those of a large run do not fit in memory."""

    def __init__(self, choice: Choice, spool: IO[bytes]) -> None:
        self._choice, self._spool = choice, spool
        self._places: dict[str, list[Place]] = {split: [] for split in SPLITS}

    def add(self, asked: Asked, rows: Sequence[Row]) -> None:
        places = self._places[split_of(asked.text, self._choice.validation)]
        for nth, row in enumerate(rows):
            places.append(Place(nth, row["problem_id"], self._spool.tell(), row["stage"]))
            self._spool.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")

    def write(self, out: Path, tally: Tally) -> None:
        """Under a limit, every problem gets one pair before any gets two."""
        for split, places in self._places.items():
            kept = sorted(places)[: self._choice.most_pairs if split == "train" else None]
            tally.pairs[split] = len(kept)
            tally.stages.update(place.stage for place in kept)
            replace(out / f"{split}.jsonl", map(self._line, sorted(place.offset for place in kept)))

    def _line(self, offset: int) -> str:
        self._spool.seek(offset)
        return self._spool.readline().decode()
