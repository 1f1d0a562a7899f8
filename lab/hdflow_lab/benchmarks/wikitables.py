"""WikiTableQuestions (Pasupat and Liang, 2015): its test questions, each with its table as a file."""

import csv
import io
from collections.abc import Iterator

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import Problem


def load(data: Data, split: str) -> Iterator[Problem]:
    lines = data.read("wikitables/pristine-unseen-tables.tsv").decode().splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    files = data.members("wikitables/csv.tar.gz", sorted({row["context"] for row in rows}))
    tables = {name: {"name": "table.csv", "content": _as_usual(content.decode())} for name, content in files.items()}
    for row in rows:
        yield Problem(
            problem=row["utterance"].strip(),
            inputs={"files": [tables[row["context"]]]},
            answer=row["targetValue"],
            grader="cells",
            subject="wikitables",
            origin=f"wikitables {row['id']}",
        )


def _as_usual(table: str) -> str:
    """The publisher's files escape a quote with a backslash, as no spreadsheet does."""
    usual = io.StringIO()
    rows = csv.reader(io.StringIO(table, newline=""), escapechar="\\", doublequote=False)
    csv.writer(usual, lineterminator="\n").writerows(rows)
    return usual.getvalue()
