"""A preset's rows, from a user's file and to one."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hdflow.learning import Example, Form, PresetStatus, as_text
from hdflow.presets import PresetClient
from hdflow_lab import golds
from hdflow_lab.errors import LabError
from hdflow_lab.journal import replacing
from hdflow_lab.problem_file import problems_in, refuse
from hdflow_lab.problems import NOT_FOUND, Problem
from hdflow_lab.rows import Layout, Row, read_rows
from hdflow_lab.steps import log_console

MAY_CERTIFY = "may_certify"


def read_examples(path: Path, layout: Layout, preset: PresetStatus) -> list[Example]:
    """The file's rows, or an error that names each one that the preset could not take."""
    rows = [row for row in read_rows(path, "problem", layout) if not _is_exported_without_answer(row)]
    if not rows:
        raise LabError(f"No row of {path} has an answer.")
    form, blanks, examples, faults = Form.of(preset.request), _blanks(rows, preset.request), [], []
    for row, problem in zip(rows, problems_in(rows, path.name, shared=preset.request), strict=True):
        documents = problem.inputs.get("documents")
        try:
            answer = _answer(problem, preset.request)
            if answer is not None and "answer" not in row.fields:
                answer = blanks | json.loads(answer)
            answer = _fitted(answer, documents, form)
            flag = row.fields.get(MAY_CERTIFY, row.fields.get(MAY_CERTIFY.replace("_", " "), True))
            may_certify = golds.typed(MAY_CERTIFY, flag, ["boolean"])
            examples.append(
                Example(problem=problem.problem, documents=documents, answer=answer, may_certify=may_certify)
            )
        except ValueError as fault:
            faults.append(f"{problem.origin}: {fault}.")
    refuse(faults)
    _tell_of_conflicts(examples, rows)
    return examples


def _is_exported_without_answer(row: Row) -> bool:
    return "is_typical" in row.fields and row.fields.keys().isdisjoint(["answer", "found"])


def _answer(problem: Problem, request: Mapping[str, Any]) -> Any:
    if problem.answer is None:
        raise ValueError("the answer is missing, and a check or tests cannot be shown as an example")
    for name, value in problem.inputs.items():
        if value != request.get(name) and (name != "documents" or name in request):
            raise ValueError(f"it has its own `{name}`, and not the preset's. --column {name}= ignores them")
    if problem.answer == NOT_FOUND:
        return None
    kind = (request.get("answer_schema") or {}).get("type")
    return golds.typed("answer", problem.answer, [kind]) if kind in ("boolean", "integer", "number") else problem.answer


def _blanks(rows: list[Row], request: Mapping[str, Any]) -> dict[str, None]:
    """An empty cell is null where the schema requires its field. A column that no row has may be misspelt."""
    given, required = (
        {at for row in rows for at in row.fields},
        (request.get("answer_schema") or {}).get("required", ()),
    )
    return {name: None for at, (name, _) in golds.columns(request).items() if at in given and name in required}


def _fitted(answer: Any, documents: list[Any] | None, form: Form) -> Any:
    try:
        return form.fitted(answer, documents)
    except ValueError as fault:
        raise ValueError(f"the answer {fault}") from None


def _tell_of_conflicts(examples: list[Example], rows: list[Row]) -> None:
    answers: dict[str, dict[str, int]] = defaultdict(dict)
    for example, row in zip(examples, rows, strict=True):
        answers[example.as_row().id][as_text(example.answer)] = row.line
    if conflicts := [sorted(lines.values()) for lines in answers.values() if len(lines) > 1]:
        where = " and ".join(map(str, conflicts[0][:2]))
        log_console().print(f"Problems with two answers: {len(conflicts):,}, as on lines {where}. The last one counts")


async def export(preset: PresetClient, path: Path) -> int:
    """Writes each row as a line of JSON, with the right answer under `answer` where it is known. Counts them."""
    if path.suffix != ".jsonl":
        raise LabError(f"Rows are exported as JSON Lines, so {path} must end in .jsonl.")
    count = 0
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        async for row in preset.rows():
            truth = {"found": False} if row.truth is None else {"answer": row.truth}
            line = row.model_dump(mode="json") | (truth if row.is_labelled and row.is_typical else {})
            # Read back without the rows that lack an answer, those from jobs would be no fair sample.
            line[MAY_CERTIFY] = row.is_held_out and not row.served
            file.write(json.dumps(line, ensure_ascii=False) + "\n")
            count += 1
    return count
