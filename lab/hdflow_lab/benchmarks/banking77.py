"""Banking77 (Casanueva et al., 2020): messages from a bank's customers, each with one of 77 intents."""

import csv
import io
from collections.abc import Iterator

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import Problem

INSTRUCTIONS = "Say what this message from a bank's customer is about."


def load(data: Data, split: str) -> Iterator[Problem]:
    rows = list(csv.DictReader(io.StringIO(data.read(f"banking77/{split}.csv").decode(), newline="")))
    inputs = {"instructions": INSTRUCTIONS, "labels": sorted({row["category"] for row in rows}, key=str.lower)}
    for index, row in enumerate(rows):
        yield Problem(
            problem=row["text"].strip(),
            inputs=inputs,
            answer=row["category"],
            grader="label",
            subject="banking77",
            origin=f"banking77:{split} {index}",
        )
