"""MATH (Hendrycks et al., 2021), and the 500 of its test problems that Lightman et al. (2023) chose."""

import json
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.errors import LabError
from hdflow_lab.problems import Problem, phrased
from hdflow_worker import last_box

INSTRUCTION = "Give the final answer as a number or an exact expression in LaTeX."


def load(data: Data, split: str) -> Iterator[Problem]:
    if data.folder is None:
        raise LabError("`math` has no pinned address. Give --data-dir, with math/test.tar.gz in it, or use `math500`.")
    rows = {(path.parent.name, int(path.stem)): row for path, row in _files(data.folder / "math", split)}
    for (subject, number), row in sorted(rows.items()):
        if gold := gold_of(row["solution"]):  # Two training solutions box nothing.
            yield _problem(row["problem"], gold, f"math/{subject}", f"math:{split} {subject}/{number}")


def load_500(data: Data, split: str) -> Iterator[Problem]:
    for row in data.json_lines("math500/test.jsonl"):
        path = PurePosixPath(row["unique_id"])
        subject = path.parent.name
        yield _problem(row["problem"], row["answer"], f"math500/{subject}", f"math:test {subject}/{path.stem}")


def gold_of(solution: str) -> str | None:
    return last_box(re.sub(r"\\boxed ([^{$]+)(?=\$)", r"\\boxed{\1}", solution))


def _problem(question: str, gold: str, subject: str, origin: str) -> Problem:
    return Problem(problem=phrased(question, INSTRUCTION), answer=gold, grader="math", subject=subject, origin=origin)


def _files(folder: Path, split: str) -> Iterator[tuple[PurePosixPath, Any]]:
    """The publisher's one file a problem, SPLIT/SUBJECT/NUMBER.json, unpacked or in an archive."""
    if (folder / split).is_dir():
        for path in (folder / split).glob("*/[0-9]*.json"):
            yield PurePosixPath(path), json.loads(path.read_bytes())
        return
    try:
        with tarfile.open(folder / f"{split}.tar.gz") as archive:
            for member in archive:
                if (name := PurePosixPath(member.name)).match("[0-9]*.json") and (file := archive.extractfile(member)):
                    yield name, json.load(file)
    except (OSError, EOFError, tarfile.TarError) as error:
        raise LabError(f"`math` needs {folder / split}/ or {folder / split}.tar.gz: {error}") from error
