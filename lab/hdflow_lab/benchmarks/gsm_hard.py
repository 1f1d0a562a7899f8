"""GSM-Hard (Gao et al., 2023): GSM8K's test problems with large numbers put in. Some answers are absurd for that."""

from collections.abc import Iterator
from decimal import Decimal

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import Problem, phrased

INSTRUCTION = "Give the final answer as a number, and do not round it."


def load(data: Data, split: str) -> Iterator[Problem]:
    for index, row in enumerate(data.json_lines("gsm_hard/gsmhardv2.jsonl")):
        yield Problem(
            problem=phrased(row["input"], INSTRUCTION),
            answer=f"{Decimal(str(row['target'])).normalize():f}",
            grader="approximate",
            subject="gsm_hard",
            origin=f"gsm_hard {index}",
        )
