"""Step 3: concrete problems for a task, each judged by whether a chain of thought settles it."""

import re

from pydantic import BaseModel

from hdflow_lab.problems import digest
from hdflow_lab.synthesis.tasks import Task
from hdflow_lab.synthesis.teachers import Reply, Teachers
from hdflow_worker import extract, verdict_in, without_markers

PROBLEMS_A_TASK = 3
TEMPERATURE = 0.8

_LABEL = re.compile(r"\A[#* ]*(?:new |rewritten )?problem[ \d]*\**(?::\**|\n)\s*", re.IGNORECASE)
_SOLUTION = re.compile(r"^[#* ]*(?:solution|(?:final )?answer)\**(?::|$)", re.IGNORECASE | re.MULTILINE)


class Written(BaseModel):
    """A line of `problems.jsonl`."""

    problem: str
    source: str
    task: Task
    teacher: str
    rewritten_from: str | None = None
    judge: str | None = None
    teacher_answer: str | None = None
    """Model-labelled, and so not named `answer`: that would make it the truth for `hdflow collect`."""


async def write(teachers: Teachers, task: Task) -> list[Written]:
    """One call for each problem, which sees the earlier ones. A list of long problems is hard to take apart."""
    source = "synth/brainstormed" if task.genre else "synth/seeded"
    written: list[Written] = []
    for number in range(PROBLEMS_A_TASK):
        earlier = [each.problem for each in written]
        reply = await teachers.ask(
            "write", task.turn + number, temperature=TEMPERATURE, task=task.text, earlier=earlier
        )
        if problem := _problem_in(reply):
            written.append(Written(problem=problem, source=source, task=task, teacher=reply.teacher))
    return written


async def validate(teachers: Teachers, written: Written) -> Written:
    """The problem, or its one rewrite. Only a valid one has a `teacher_answer`."""
    turn = int(digest(written.problem), 16)
    if (objection := await _judge(teachers, turn, written)) is None:
        return written
    reply = await teachers.ask("rewrite", turn, temperature=TEMPERATURE, problem=written.problem, objection=objection)
    if (problem := _problem_in(reply)) in ("", written.problem):
        return written
    changes = {"problem": problem, "teacher": reply.teacher, "rewritten_from": written.problem}
    await _judge(teachers, turn, rewritten := written.model_copy(update=changes))
    return rewritten


async def _judge(teachers: Teachers, turn: int, written: Written) -> str | None:
    """Gives a valid problem its answer. Otherwise says what is wrong with it."""
    solution = await teachers.ask("solve", turn, problem=written.problem)
    answer = extract(solution.text) if solution.is_whole else None
    if answer is None or "unsolvable" in answer.lower():
        return "a careful solver reached no definite answer."
    review = await teachers.ask("validate", turn, problem=written.problem, working=solution.text)
    if not verdict_in(review.text):
        return review.text or "it was not found to be valid."
    written.judge, written.teacher_answer = review.teacher, answer
    return None


def _problem_in(reply: Reply) -> str:
    """Models add a solution though told not to. If they broke off only inside that, the problem is whole."""
    problem, *solution = _SOLUTION.split(without_markers(reply.text), maxsplit=1)
    return _LABEL.sub("", problem).replace("\0", "").strip() if reply.is_whole or solution else ""
