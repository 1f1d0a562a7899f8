"""`POST /solve/{id}/feedback`."""

import asyncio
from typing import Any

from fastapi import Response
from pydantic_core import to_json

from hdflow.learning import Feedback, Row, Served, is_same
from hdflow.result import Output
from hdflow.role import Envelope
from hdflow.settings.presets import Preset
from hdflow_service.caller import Caller, CurrentCaller
from hdflow_service.errors import Refusal
from hdflow_service.guard import guarded_router, refusals
from hdflow_service.learning.owners import require_publisher

router = guarded_router("Presets")


class Recorded(Output):
    id: str
    correct: bool | None
    """Null for a row that came from a file."""
    answer: Any = None
    """The right answer, where it is known."""


@router.post(
    "/solve/{id}/feedback",
    response_model=Recorded,
    responses=refusals(400, 404, 413)
    | {409: {"model": Envelope, "description": "No preset kept the job, or the preset has no room."}},
)
async def give_feedback(id: str, body: Feedback, caller: CurrentCaller) -> Response:
    """Says whether a job of a preset with `learn` was right, or gives its right answer. The job may have expired."""
    if body.correct is None and not body.has_answer:
        raise Refusal(422, "invalid_value", "Give correct, as true or false, or else the right answer.", "correct")
    name, row = await _find(id, caller)
    preset = caller.presets.presets[name]
    if not row.served:
        require_publisher(name, preset, caller.identity)
    feedback = await asyncio.to_thread(_settled, body, row, preset)
    await caller.shelf(name).give_feedback(row, feedback, preset.precision)
    recorded = Recorded(id=id, correct=feedback.correct, answer=feedback.answer)
    return Response(to_json(recorded), media_type="application/json")


async def _find(id: str, caller: Caller) -> tuple[str, Row]:
    names = [name for name, preset in caller.presets.presets.items() if preset.takes_examples]
    kept = await asyncio.gather(*(caller.shelf(name).rows([id]) for name in names))
    found = {name: row for name, rows in zip(names, kept, strict=True) for row in rows}
    if len(found) > 1:  # A row from a file is named by its text.
        message = f"Both {' and '.join(found)} have this row. Correct it in its file, and run `hdflow learn`."
        raise Refusal(422, "invalid_value", message, "id")
    if found:
        return found.popitem()
    status = (await caller.read(id)).status
    cause = f"it is {status}"
    if status == "succeeded":
        cause = "its preset must have `learn: true`, and it must be neither held out nor deleted"
    raise Refusal(409, "not_kept", f"No preset has kept this job: {cause}.", "id")


def _settled(given: Feedback, row: Row, preset: Preset) -> Feedback:
    """With both whether the job was right and, where that is known, the right answer."""
    served = row.served or Served(value=row.truth)
    has_answered = served.said is not None or served.found is False
    if not given.has_answer:
        if given.correct and not has_answered:
            raise Refusal(422, "invalid_value", "There is no answer to confirm. Give the right one.", "correct")
        return Feedback(correct=True, answer=served.said) if given.correct else given
    answer = given.answer
    if row.is_typical:
        try:
            answer = preset.form.fitted(answer, row.documents)
        except ValueError as fault:
            raise Refusal(422, "invalid_value", f"answer {fault}.", "answer") from None
    if given.correct is False and has_answered and is_same(answer, served.said):
        raise Refusal(422, "invalid_value", "correct is false, but answer is the job's own.", "correct")
    # A person knows best whether another spelling is as right.
    if (is_right := given.correct) is None:
        is_right = has_answered and preset.form.agree(answer, served.said, row.problem)
    return Feedback(correct=is_right if row.served else None, answer=answer)
