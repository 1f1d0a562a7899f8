"""SQuAD 2.0 (Rajpurkar et al., 2018): half of its development set. About half of the passages lack the answer."""

from collections.abc import Iterator

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import NOT_FOUND, Problem

INSTRUCTIONS = "Answer with the fewest words from the passage that answer the question."


def load(data: Data, split: str) -> Iterator[Problem]:
    for article in data.json("squad2/dev-v2.0.json")["data"]:
        for passage in article["paragraphs"]:
            for row in passage["qas"]:
                answer, *others = dict.fromkeys(each["text"].strip() for each in row["answers"]) or [NOT_FOUND]
                yield Problem(
                    problem=row["question"].strip(),
                    inputs={"instructions": INSTRUCTIONS, "documents": [passage["context"]]},
                    answer=answer,
                    other_answers=tuple(others),
                    grader="span",
                    subject="squad2",
                    origin=f"squad2 {row['id']}",
                )
