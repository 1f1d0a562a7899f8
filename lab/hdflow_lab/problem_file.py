"""A user's file of problems: rows with `problem`, and `answer` or `check`."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from hdflow_lab import golds
from hdflow_lab.errors import LabError
from hdflow_lab.graders import GRADERS
from hdflow_lab.inputs import INPUTS, NO_INPUTS, Inputs, inputs_of, structure_in
from hdflow_lab.journal import replace
from hdflow_lab.problems import NOT_FOUND, Problem
from hdflow_lab.rows import AS_NAMED, Layout, Row, read_rows
from hdflow_lab.rows.cells import text_of
from hdflow_lab.rows.workbook import Cell

MAX_PROBLEM_CHARS = 100_000
MAX_FAULTS_SHOWN = 10
FIELDS = (
    *("subject", "source", "problem", "answer", "other_answers", "found"),
    *("check", "tests", "shown_tests", "tools", "grader", *INPUTS),
)

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|(?:DIV/0|REF|VALUE|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?|#{2,})")
# What a spreadsheet makes of some answers when it saves them as it shows them.
_REFORMATTED = {
    r"\(\W?\d[\d.]*(?:,\d{3})*(?:\.\d+)?\)|\W?\d[\d.,]*-": "a negative number. Put its minus first",
    r"\d[.,]\d{5}E\+\d\d": "a long number that was rounded. Write all its digits, or a small e",
    r"\d\d?-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)": "a fraction taken for a date. Format it as text",
}
# In JSON, "\frac" is a form feed and "rac".
_SWALLOWED_LATEX = re.compile(r"[\b\f][a-z]+|\t(?:imes|heta|ext(?=\{))")
TOTAL = re.compile(r"(?:grand |sub-?)?total:?|sum:?", re.IGNORECASE)
# A number in a cell, with any sign, currency or unit around it: `-1.200 EUR`.
_IN_A_CELL = r"(?:[A-Z]{{3}})?[^\w,.]*(?:{})[^\w,.]*(?:[^\W\d]+\.?)?"
_DECIMAL_COMMA = re.compile(_IN_A_CELL.format(r"0,\d+|\d[\d. ]*,(?:\d\d?|\d{4,})|\d{1,3}(?:\.\d{3}){2,}"))
_DECIMAL_POINT = re.compile(_IN_A_CELL.format(r"0\.\d+|\d[\d, ]*\.(?:\d\d?|\d{4,})"))
_THOUSANDS_OR_DECIMALS = re.compile(_IN_A_CELL.format(r"([1-9]\d{0,2})([.,])(\d{3})"))


def read_problems(
    path: Path, *, graded: bool = True, layout: Layout = AS_NAMED, shared: Inputs = NO_INPUTS
) -> list[Problem]:
    """The file's problems, or an error that names each bad row. Unless `graded`, a row needs only `problem`.

    `shared` is sent with every row that has no such column, and so says what form its answer has.
    """
    return problems_in(read_rows(path, "problem", layout), path.name, graded=graded, shared=shared)


def problems_in(rows: list[Row], file_name: str, *, graded: bool = True, shared: Inputs = NO_INPUTS) -> list[Problem]:
    """One for each row."""
    amounts = ["answer", *(name for name, column in golds.columns(shared).items() if "string" not in column.kinds)]
    unclear_marks = _unclear_marks(rows, amounts)
    problems, faults = [], []
    for row in rows:
        origin = f"{file_name}, line {row.line}"
        try:
            problems.append(problem := _problem(row.fields, origin, shared, graded=graded))
            if row.in_table:
                _require_plain_cells(problem, row.fields, amounts, unclear_marks)
        except ValueError as error:
            faults.append(f"{origin}: {error}.")
    refuse(faults)
    return problems


def refuse(faults: list[str]) -> None:
    """Raises one error for all the bad rows, if there are any."""
    if faults:
        more = [f"{len(faults) - MAX_FAULTS_SHOWN} more rows are bad."] * (len(faults) > MAX_FAULTS_SHOWN)
        raise LabError("\n".join(faults[:MAX_FAULTS_SHOWN] + more))


def headings(shared: Inputs) -> list[str]:
    """The columns that `read_problems` takes."""
    return list(dict.fromkeys([*FIELDS, *golds.columns(shared)]))


def write_problems(path: Path, problems: Iterable[Problem]) -> None:
    """Writes JSON Lines that `read_problems` reads back with the same text, gold and grader."""
    replace(path, (json.dumps(_row(problem), ensure_ascii=False) + "\n" for problem in problems))


def _row(problem: Problem) -> dict[str, Any]:
    row = {name: value for name in FIELDS if (value := getattr(problem, name, None))}
    if problem.answer == NOT_FOUND:
        row |= {"answer": None, "found": False}
    return row | problem.inputs


def _problem(fields: dict[str, Any], origin: str, shared: Inputs, *, graded: bool) -> Problem:
    # A record's field may share its name with a column that is sent, such as `instructions`.
    cells, of_gold = fields, () if "answer" in fields else golds.columns(shared)
    fields = {name: value for name, value in cells.items() if name not in of_gold}
    text, check, inputs = text_of(fields, "problem"), text_of(fields, "check"), inputs_of(fields)
    answer, form = _gold(cells, {**shared, **inputs})
    if form == "json" and "answer_schema" in shared:  # Grading needs it.
        inputs.setdefault("answer_schema", shared["answer_schema"])
    has = ", ".join(f"`{name}`" for name in cells)
    if text is None:
        raise ValueError(f"it has no `problem`, only {has}")
    if len(text) > MAX_PROBLEM_CHARS:
        raise ValueError(f"the problem has {len(text):,} characters; the limit is {MAX_PROBLEM_CHARS:,}")
    if graded and answer is None and check is None and "tests" not in fields:
        advice = "--column names another heading"
        if "documents" in {*shared, *inputs}:
            advice = "Where the documents do not say, write false under `found`"
        raise ValueError(f"it has neither `answer` nor `check` nor `tests`, only {has}. {advice}")
    if answer and _SPREADSHEET_ERROR.fullmatch(answer):
        raise ValueError(f"the answer is a spreadsheet's error, {answer}")
    if graded and (command := _SWALLOWED_LATEX.search(f"{text} {fields.get('answer')}")):
        raise ValueError(f"{json.dumps(command[0])} needs two backslashes in JSON")
    implied = form if answer else "check" if check or "tests" not in fields else "tests"
    grader = (text_of(fields, "grader") or implied).lower()
    if grader not in GRADERS:
        raise ValueError(f"the grader {grader!r} is not one of {', '.join(GRADERS)}")
    if graded and GRADERS[grader].needs not in {*fields, answer and "answer"}:
        raise ValueError(f"the grader {grader!r} needs `{GRADERS[grader].needs}`")
    if grader == "json" and answer not in (None, NOT_FOUND) and form != "json" and not structure_in(answer or ""):
        raise ValueError("the grader 'json' needs an `answer` that is a JSON object or list")
    return Problem(
        problem=text,
        inputs=inputs,
        answer=answer,
        other_answers=golds.other_answers(fields),
        check=check,
        # Under another grader, a column with one of these common headings is the user's own.
        tests=text_of(fields, "tests") if GRADERS[grader].needs == "tests" else None,
        shown_tests=text_of(fields, "shown_tests"),
        tools=_tools(text_of(fields, "tools"), answer) if grader == "calls" else None,
        grader=grader,
        subject=text_of(fields, "subject") or text_of(fields, "source") or "",
        origin=origin,
    )


def _gold(fields: dict[str, Any], inputs: Inputs) -> tuple[str | None, str]:
    """The row's answer, and the grader that its form implies."""
    if golds.is_unanswerable(fields):
        return NOT_FOUND, "answer"
    if record := golds.json_gold(fields, inputs):
        return record, "json"
    answer = text_of(fields, "answer")
    return (golds.label_gold(answer, inputs), "label") if answer and "labels" in inputs else (answer, "answer")


def _require_plain_cells(problem: Problem, fields: dict[str, Any], amounts: list[str], unclear_marks: str) -> None:
    """Refuses a table's row that may not mean what it says."""
    if TOTAL.fullmatch(problem.problem):
        raise ValueError(f"{problem.problem!r} heads a row of totals, not a problem. Delete the row")
    for name in amounts:
        # A workbook says what a cell is, and so does a list of labels.
        if name in fields and not isinstance(fields[name], Cell) and problem.grader != "label":
            _require_plain(text_of(fields, name) or "", problem, unclear_marks)


def _require_plain(answer: str, problem: Problem, unclear_marks: str) -> None:
    if (number := _THOUSANDS_OR_DECIMALS.fullmatch(answer)) and number[2] in unclear_marks:
        whole, mark, rest = number.groups()
        raise ValueError(f"the answer {answer} is ambiguous. Write {whole}{rest}, or {whole}{mark}{rest}0 for decimals")
    for form, meaning in _REFORMATTED.items():
        if re.fullmatch(form, answer) and answer not in problem.problem:  # It may be the label of a choice.
            raise ValueError(f"the answer {answer} may be {meaning}. In JSON it would be taken as it stands")


def _tools(tools: str | None, answer: str | None) -> str | None:
    try:
        TypeAdapter(list[dict[str, Any]]).validate_json(tools or "")
        TypeAdapter(list[Annotated[dict[str, dict[str, Any]], Field(min_length=1, max_length=1)]]).validate_json(
            answer or ""
        )
    except ValidationError:
        raise ValueError("the grader 'calls' needs `tools` and `answer` as strings that hold JSON lists") from None
    return tools


def _unclear_marks(rows: list[Row], amounts: list[str]) -> str:
    """The marks that, as in 1,234 and 1.234, could stand for either thousands or decimals in this table."""
    answers = [row.fields.get(name, "") for row in rows if row.in_table for name in amounts]
    if any(map(_DECIMAL_COMMA.fullmatch, answers)):
        return ",."
    # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
    return ",." if rows[0].separator == ";" and not any(map(_DECIMAL_POINT.fullmatch, answers)) else ""
