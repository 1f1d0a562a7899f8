"""The Berkeley Function Calling Leaderboard (Patil et al., 2025): four of its single-turn Python categories."""

import json
from collections.abc import Iterator
from typing import Any

from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import Problem

CATEGORIES = "simple_python", "multiple", "parallel", "irrelevance"
JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def load(data: Data, split: str) -> Iterator[Problem]:
    for category in CATEGORIES:
        file = f"BFCL_v4_{category}.json"
        golds = [] if category == "irrelevance" else data.json_lines(f"bfcl/possible_answer/{file}")
        accepted = {row["id"]: row["ground_truth"] for row in golds}
        for row in data.json_lines(f"bfcl/{file}"):
            [[message]] = row["question"]
            calls = [{_name(name): values} for call in accepted.get(row["id"], ()) for name, values in call.items()]
            yield Problem(
                problem=message["content"].strip(),
                tools=json.dumps([_tool(function) for function in row["function"]], ensure_ascii=False),
                answer=json.dumps(calls, ensure_ascii=False),
                grader="calls",
                subject=f"bfcl/{category.removesuffix('_python')}",
                origin=f"bfcl {row['id']}",
            )


def _name(name: str) -> str:
    """OpenAI allows no dot in a function's name."""
    return name.replace(".", "_")


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    described = {"name": _name(function["name"]), "description": function["description"]}
    return {"type": "function", "function": described | {"parameters": _schema(function["parameters"])}}


def _schema(given: dict[str, Any]) -> dict[str, Any]:
    """The publisher's schemas name Python's types."""
    schema = {key: value for key, value in given.items() if key != "optional" and (key, value) != ("type", "any")}
    if "type" in schema:
        schema["type"] = JSON_TYPES.get(schema["type"], schema["type"])
    if "items" in schema:
        schema["items"] = _schema(schema["items"])
    if "properties" in schema:
        schema["properties"] = {name: _schema(inner) for name, inner in schema["properties"].items()}
    return schema
