"""SROIE (Huang et al., 2019): the transcribed lines of scanned receipts, and four fields of each."""

import json
import re
from collections.abc import Iterator

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import Problem

RECEIPTS = 626
COORDINATES = 8
INPUTS = {
    "instructions": "Read these details from the receipt.",
    "answer_schema": {
        "type": "object",
        "properties": {
            "company": {"type": "string", "description": "The name of the business that issued it, as printed."},
            "date": {"type": "string", "description": "Its date as printed, without the time."},
            "address": {"type": "string", "description": "The whole address of that business, as printed."},
            "total": {"type": "number", "description": "The amount to pay."},
        },
        "required": ["company", "date", "address", "total"],
        "additionalProperties": False,
    },
}


def load(data: Data, split: str) -> Iterator[Problem]:
    names = {number: (f"data/box/{number:03}.csv", f"data/key/{number:03}.json") for number in range(RECEIPTS)}
    files = data.members("sroie/data.tar.gz", [name for pair in names.values() for name in pair])
    for number, (boxes, key) in names.items():
        lines = (line.split(",", COORDINATES)[-1].strip() for line in files[boxes].decode().splitlines())
        gold = {name: value for name, value in json.loads(files[key]).items() if value}  # Two receipts lack a field.
        if "total" in gold:
            gold["total"] = float(re.sub(r"[^\d.-]", "", gold["total"]))
        yield Problem(
            problem="\n".join(filter(None, lines)),
            inputs=INPUTS,
            answer=json.dumps(gold, ensure_ascii=False),
            grader="json",
            subject="sroie",
            origin=f"sroie {number:03}",
        )
