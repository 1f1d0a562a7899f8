"""TAT-QA (Zhu et al., 2021): the arithmetic questions of its development set, on tables from annual reports."""

from collections.abc import Iterator

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import Problem, phrased

# By the publisher's `scale`: how the answer is asked for, and what follows the gold's number.
UNITS = {
    "": ("a number", ""),
    "percent": ("a percentage", "%"),
    **{scale: (f"a number of {scale}s", f" {scale}") for scale in ("thousand", "million", "billion")},
}


def load(data: Data, split: str) -> Iterator[Problem]:
    for report in data.json("tatqa/tatqa_dataset_dev.json"):
        paragraphs = [part["text"].strip() for part in sorted(report["paragraphs"], key=lambda part: part["order"])]
        context = "\n\n".join([*paragraphs, _markdown(report["table"]["table"])])
        for row in report["questions"]:
            if row["answer_type"] == "arithmetic":
                form, unit = UNITS[row["scale"]]
                instruction = f"Give the final answer as {form}, rounded to two decimals."
                yield Problem(
                    problem=phrased(f"{context}\n\n{row['question']}", instruction),
                    answer=f"{row['answer']}{unit}",
                    grader="rounded",
                    subject="tatqa",
                    origin=f"tatqa {row['uid']}",
                )


def _markdown(table: list[list[str]]) -> str:
    header, *body = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in table)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))
