"""Has the service answer held-out rows with a version, exactly as it would a caller, and marks the answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from hdflow import APIError, AsyncClient, Result
from hdflow.held_out import held_out
from hdflow.learning import ASK_MODEL, VERSION, PresetStatus, Row, Rule, as_text, is_same
from hdflow_lab.errors import LabError
from hdflow_lab.graders import grade
from hdflow_lab.learning.progress import Progress
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox
from hdflow_lab.steps import Steps


class Mark(BaseModel):
    is_right: bool = False
    confidence: float | None = None
    """None for an answer that no threshold could accept."""
    tokens: int = 0
    model: str | None = None
    rung: int | None = None
    basis: str | None = None


@dataclass(frozen=True)
class Marker:
    preset: PresetStatus
    client: AsyncClient
    sandbox: Sandbox
    steps: Steps
    progress: Progress

    async def mark(
        self, step: str, rows: Sequence[Row], version: str | int, ask_model: bool = False, mode: str | None = None
    ) -> list[Mark]:
        """`version` is a number, 0 for none, or the id of the unpublished one."""
        metadata = held_out("certify") | {VERSION: str(version)} | ({ASK_MODEL: "yes"} if ask_model else {})

        async def mark_anew(row: Row) -> bytes:
            try:
                result = await self.client.solve(
                    row.problem, documents=row.documents or None, model=self.preset.name, mode=mode, metadata=metadata
                )
            except APIError as error:
                if error.error.code == "context_length_exceeded":  # Any other may be no fault of the row's.
                    return Mark().model_dump_json().encode()
                raise LabError(f"The job for {row.id} failed. {error}\nGive the same command to go on.") from error
            is_right, tokens = await self._is_right(row, result), result.usage.completion_tokens
            # Where the model fails, the classifier's answer stands in, and its confidence is on another scale.
            confidence = None if ask_model and result.rung == 0 else Rule.claim_of(result)
            mark = Mark(
                is_right=is_right,
                confidence=confidence,
                tokens=tokens,
                model=result.model,
                rung=result.rung,
                basis=result.basis,
            )
            return mark.model_dump_json().encode()

        async def mark(row: Row) -> Mark:
            key = self.preset.task, metadata, mode, row.id, row.feedback
            return Mark.model_validate_json(await self.progress.once(key, lambda: mark_anew(row)))

        return await self.steps.map(step, mark, rows) if rows else []

    async def _is_right(self, row: Row, result: Result) -> bool:
        """Where a person said only that an answer was wrong, no answer is known to be right."""
        said = result.answer if result.value is None else result.value
        if not row.is_labelled or row.truth is None or said is None:
            return row.is_labelled and row.truth is None and result.found is False
        if (is_equal := is_same(row.truth, said)) or self.preset.labels:
            return is_equal
        grader = "json" if isinstance(row.truth, dict | list) else "answer"
        problem = Problem(problem=row.problem, inputs=self.preset.request, answer=as_text(row.truth), grader=grader)
        return await grade(problem, as_text(said), self.sandbox)
