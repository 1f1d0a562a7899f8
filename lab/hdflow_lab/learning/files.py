"""A preset's rows, from a user's file and to one."""

import json
from pathlib import Path

from hdflow.learning import Example, Form, PresetStatus
from hdflow.presets import PresetClient
from hdflow_lab.errors import LabError
from hdflow_lab.journal import replacing
from hdflow_lab.problem_file import read_problems, refuse
from hdflow_lab.problems import NOT_FOUND, Problem
from hdflow_lab.rows import Layout


def read_examples(path: Path, layout: Layout, preset: PresetStatus) -> list[Example]:
    """The file's rows, or an error that names each one that the preset could not take."""
    form, examples, faults = Form.of(preset.request), [], []
    for problem in read_problems(path, layout=layout, shared=preset.request):
        documents = problem.inputs.get("documents")
        try:
            _require_the_task(problem, preset)
            answer = form.fitted(None if problem.answer == NOT_FOUND else problem.answer, documents)
            examples.append(Example(problem=problem.problem, documents=documents, answer=answer))
        except ValueError as fault:
            faults.append(f"{problem.origin}: the answer {fault}.")
    refuse(faults)
    return examples


def _require_the_task(problem: Problem, preset: PresetStatus) -> None:
    if problem.answer is None:
        raise ValueError("is missing, and a check or tests cannot be shown as an example")
    for name, value in problem.inputs.items():
        if name != "documents" and value != preset.request.get(name):
            raise ValueError(f"is for the row's own `{name}`, and not the preset's. --column {name}= ignores them")


async def export(preset: PresetClient, path: Path) -> int:
    """Writes each row as a line of JSON, with the right answer under `answer` where it is known. Counts them."""
    if path.suffix != ".jsonl":
        raise LabError(f"Rows are exported as JSON Lines, so {path} must end in .jsonl.")
    count = 0
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        async for row in preset.rows():
            truth = {"found": False} if row.truth is None else {"answer": row.truth}
            line = row.model_dump(mode="json") | (truth if row.is_labelled else {})
            file.write(json.dumps(line, ensure_ascii=False) + "\n")
            count += 1
    return count
