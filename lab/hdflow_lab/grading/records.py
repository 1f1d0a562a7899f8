"""Grades JSON by its value, and field by field."""

from dataclasses import replace

from hdflow.grading import fields
from hdflow_lab.grading import dates
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox


async def grade(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    return fields.value_in(answer) is not None and all(by_field(problem, answer).values())


def by_field(problem: Problem, answer: str) -> dict[str, bool]:
    def same_date(gold: str, said: str) -> bool:
        return dates.same_moment(replace(problem, answer=gold), said)

    return fields.by_field(problem.answer or "", answer, problem.inputs.get("answer_schema") or {}, same_date)
