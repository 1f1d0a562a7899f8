"""A version of what a preset has learnt: the rule by which it accepts answers, and how it did on held-out rows."""

import time
from typing import Any

from pydantic import Field, computed_field

from hdflow.result import Output, Solution

FORMAT = 1
"""Of rows and versions, as Redis holds them."""

VERSION, ASK_MODEL = "preset_version", "ask_model"
"""Names in the `metadata` of a held-out job. The first picks a version by its number, none by 0, or the unpublished one
by its id. With the second, that one asks the model however sure its classifier is, and without it never."""


class Stop(Output):
    """The run of audits that showed a version's precision to hold no longer."""

    at: float
    wrong: int
    total: int


class Rule(Output):
    """What a worker must know of a version, besides its fitted data."""

    format: int = FORMAT
    id: str
    """A hash of that data."""
    task: str
    """The preset's fingerprint when it was certified."""
    classifier_threshold: float | None = Field(None, ge=0, le=1)
    asks_model: bool = True
    """Whether the model answers where the classifier is below its threshold."""
    model_threshold: float | None = Field(None, ge=0, le=1)
    models: list[str] = Field(default_factory=list)
    """Those whose answers were certified."""
    basis: str | None = None
    """That of those answers."""
    shortfall: str | None = Field(None, max_length=500)
    """Why it has no threshold."""
    certified_from: float = 0
    """The preset's `drifted_at` when it was certified. No older row certified it."""

    def is_stopped_by(self, stop: Stop | None) -> bool:
        """Traffic has drifted for every version that was certified before, whichever was audited."""
        return stop is not None and stop.at > self.certified_from

    def why_not_accepting(self, task: str, stop: Stop | None) -> str | None:
        """`stop` is the preset's latest."""
        if task != self.task:
            return "The preset has changed since its version was certified. Run `hdflow learn`."
        if stop and self.is_stopped_by(stop):
            return (
                f"Audits found {stop.wrong} of {stop.total} accepted answers wrong, so the precision no longer holds. "
                "Work through the review queue, and then run `hdflow learn`."
            )
        if self.classifier_threshold is None and self.model_threshold is None:
            return self.shortfall or "Its version has no certified threshold."
        return None

    def accepts(self, solution: Solution) -> bool:
        if solution.rung == 0:
            threshold = self.classifier_threshold
        else:
            is_certified = solution.model in self.models and solution.basis == self.basis
            threshold = self.model_threshold if is_certified else None
        return threshold is not None and (claim := self.claim_of(solution)) is not None and claim >= threshold

    @staticmethod
    def claim_of(solution: Solution) -> float | None:
        """Its confidence, unless no threshold could accept it."""
        return solution.confidence if solution.has_answer and not solution.stopped_by else None


class Point(Output):
    threshold: float
    share_accepted: float
    precision: float


class Version(Rule):
    number: int = 0
    created_at: float = Field(default_factory=time.time)
    examples: int = 0
    precedents: int = 0
    """Earlier jobs, which show whether one method is enough for a problem like theirs."""
    held_out: int = 0
    """The rows on which the figures below were measured."""
    accuracy: float | None = None
    bound: float | None = None
    """With 90% confidence, accepted answers are right at least this often."""
    share_accepted: float | None = None
    tokens: float | None = None
    """Generated, for the mean job."""
    fast_tokens: float | None = None
    """The same in mode `fast`, with nothing learnt."""
    curve: list[Point] = Field(default_factory=list, max_length=100)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def threshold(self) -> float | None:
        """The classifier's if it has one, and else the model's."""
        return self.model_threshold if self.classifier_threshold is None else self.classifier_threshold


class PresetStatus(Output):
    """The body of `GET /presets/{name}`. Rows and versions are those of the caller's account."""

    name: str
    learn: bool
    precision: float | None
    audit: float
    embedder: str
    may_publish: bool
    task: str
    """A fingerprint of the preset. A version accepts answers only while it has the same."""
    request: dict[str, Any]
    """Its `instructions`, `labels`, `answer_schema` and `documents`, where it has them."""
    labels: list[str] | None
    """Also those of a schema that is one enum."""
    answer_schema: dict[str, Any] | None
    classifies: bool
    """Whether a classifier may answer: it has labels, and no `check` or `proposed_answer`."""

    version: int | None = None
    examples: int = 0
    threshold: float | None = None
    bound: float | None = None
    accepting: bool = False
    reason: str | None = None
    """Why it accepts nothing."""
    stopped: bool = False
    """Whether audits have shown, since this version was certified, that the precision no longer holds."""
    drifted_at: float | None = None
    """When audits last stopped a version. Only later rows certify."""

    served: int = 0
    """Jobs that this version has answered, which the next four are about."""
    share_accepted: float | None = None
    tokens: float | None = None
    """Generated, for the mean job."""
    audits: int = 0
    audited_accuracy: float | None = None

    rows: int = 0
    labelled: int = 0
    """The rows that have feedback, or came from a file."""
    waiting: int = 0
    """The rows in the review queue."""
    passed_over: int = 0
    """Rows of the random sample that reviewers skipped, and that have gone to make room."""
    passed_over_at: float = 0
    """When the last of them went."""
    bytes: int = 0
    """What labelled rows and versions take."""
    max_bytes: int = 0
    versions: list[Version] = Field(default_factory=list)
    """Those that can be restored, newest first."""

    @property
    def in_use(self) -> Version | None:
        return next((version for version in self.versions if version.number == self.version), None)
