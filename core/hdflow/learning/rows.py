"""A preset's rows: each is a problem, with what the service answered, what a person said, or both."""

import hashlib
import time
from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StrictBool, model_serializer
from pydantic_core import to_json

from hdflow.learning.versions import FORMAT
from hdflow.material import Document, Documents, texts_by_name
from hdflow.request import Input
from hdflow.result import Candidate, Evidence, FieldResult, Output

HELD_OUT_SHARE = 0.25
MOST_CHARS = 8000
"""Of a text that is embedded. A longer row is never shown as an example."""
MOST_ROWS_AT_ONCE = 1000
LARGER_MODELS_RUNG = 3
PRECEDENT = "precedent"
"""The `route_reason` of a job that trusted one method, for its record on like problems."""

Item = TypeVar("Item")


class Feedback(BaseModel):
    """The body of `POST /solve/{id}/feedback`. It replaces any that came before."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    correct: StrictBool | None = None
    """Whether the job's answer was right."""
    answer: JsonValue = None
    """The right answer: a label, a text or the whole JSON value. Null says that the documents do not hold one."""

    @property
    def has_answer(self) -> bool:
        return "answer" in self.model_fields_set

    @model_serializer
    def _as_given(self) -> dict[str, Any]:
        """An answer that is absent must not come back as null."""
        return {"correct": self.correct} | ({"answer": self.answer} if self.has_answer else {})


class Served(Output):
    """The part of a job's result that a reviewer or a later version needs."""

    answer: str | None = None
    value: Any = None
    found: bool | None = None
    explanation: str | None = None
    confidence: float | None = None
    decision: str | None = None
    route: str | None = None
    route_reason: str | None = None
    verified_by: str | None = None
    rung: int | None = None
    model: str | None = None
    version: int | None = None
    is_sampled: bool = False
    """Drawn at random for review, whatever its answer."""
    candidates: list[Candidate] = Field(default_factory=list)
    fields: dict[str, FieldResult] = Field(default_factory=dict)
    evidence: list[Evidence] = Field(default_factory=list)

    @property
    def own_model(self) -> str | None:
        """The model that answered, unless that was the larger one."""
        return None if self.rung == LARGER_MODELS_RUNG else self.model

    @property
    def said(self) -> Any:
        return self.answer if self.value is None else self.value


class Row(Output):
    format: int = FORMAT
    id: str
    """That of its job or, for a row from a file, a hash of its text."""
    created_at: float = Field(default_factory=time.time)
    problem: str
    documents: list[str | Document] = Field(default_factory=list)
    is_held_out: bool = False
    """Drawn at random to certify, and so teaches nothing."""
    is_typical: bool = True
    """False where the caller changed the preset's task. Such a row neither teaches nor certifies."""
    served: Served | None = None
    feedback: Feedback | None = None

    @property
    def text(self) -> str:
        return text_of(self.problem, self.documents)

    @property
    def is_labelled(self) -> bool:
        return self.feedback is not None and self.feedback.has_answer

    @property
    def is_marked_wrong(self) -> bool:
        """Whether a person said that the served answer was wrong."""
        return self.feedback is not None and self.feedback.correct is False

    @property
    def truth(self) -> Any:
        """The right answer of a row that `is_labelled`."""
        return self.feedback and self.feedback.answer


class ReviewItem(Served):
    """An answer that waits for a person. One whose `decision` is `accept` is an audit."""

    id: str
    created_at: float
    problem: str
    documents: list[dict[str, str | None]]

    @classmethod
    def of(cls, row: Row) -> Self:
        documents = [{"id": None, "text": each} if isinstance(each, str) else dict(each) for each in row.documents]
        return cls(
            id=row.id, created_at=row.created_at, problem=row.problem, documents=documents, **dict(row.served or {})
        )


class Page(Output, Generic[Item]):
    items: list[Item]
    next: str | None = None
    """Give it as `after`, for the items that follow. Null at the end."""


class Example(BaseModel):
    """A problem whose answer is known."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    problem: str = Field(pattern=r"\S")
    documents: Documents | None = None
    answer: JsonValue
    may_certify: bool = True
    """False for one that was chosen, such as a correction, and not drawn at random. It then only teaches."""

    def as_row(self) -> Row:
        """The same text always makes the same row, so sending it again corrects its answer."""
        digest = hashlib.sha256(to_json([self.problem, self.documents])).hexdigest()
        return Row(
            id=f"row-{digest[:20]}",
            problem=self.problem,
            documents=self.documents or [],
            is_held_out=self.may_certify and int(digest[-8:], 16) < HELD_OUT_SHARE * 16**8,
            feedback=Feedback(answer=self.answer),
        )


class Examples(Input):
    rows: list[Example] = Field(max_length=MOST_ROWS_AT_ONCE)


def text_of(problem: str, documents: Sequence[str | Document] | None) -> str:
    return "\n\n".join([*texts_by_name(documents or []).values(), problem])
