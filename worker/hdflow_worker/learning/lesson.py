"""What a preset's version does for one job."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from hdflow.aside import aside
from hdflow.errors import JobError
from hdflow.held_out import is_held_out
from hdflow.job import Job
from hdflow.learning import ASK_MODEL, FORMAT, HELD_OUT_SHARE, MOST_CHARS, VERSION, Row, Rule, Served, choices, text_of
from hdflow.material import Document
from hdflow.preset_terms import JobPreset
from hdflow.result import Candidate, Notice, Reply, Result, Solution
from hdflow.store import Lease, Shelf, until_answered
from hdflow_worker.learning import hints, precedents
from hdflow_worker.learning.library import Library
from hdflow_worker.reasoning.runtime.hints import Hints

CLASSIFIER = "classifier"
MOST_CANDIDATES, CANDIDATES_KEPT = 20, 5


@dataclass
class Lesson:
    job: Job
    preset: JobPreset
    shelf: Shelf
    number: int = 0
    """The version's, or 0 for none."""
    rule: Rule | None = None
    doubt: str | None = None
    """Why no answer to this job can be accepted."""
    classified: Solution | None = None
    """The classifier's answer."""
    asks_model: bool = True
    hints: Hints = field(default_factory=Hints)

    @classmethod
    async def begin(cls, job: Job, preset: JobPreset, shelf: Shelf, begun_with: int | None) -> Self:
        """Settles which version the job has: the one that it began with, or asked for, or else the one in use."""
        asked = job.request.metadata.get(VERSION, "") if is_held_out(job.request.metadata) else ""
        if asked and not (asked.isascii() and asked.isdigit() and len(asked) < 10):
            return cls(job, preset, shelf, rule=Rule(id=asked, task=preset.task), doubt="Its version is unpublished.")
        number, rule, stop = await until_answered(partial(shelf.standing, int(asked) if asked else begun_with))
        if rule is None and number and asked:
            raise JobError("invalid_version", f"The preset has no version {number}.", "metadata")
        if rule is None:
            return cls(job, preset, shelf, doubt="No version has been published. `hdflow learn` makes one.")
        lesson = cls(job, preset, shelf, number, rule, rule.why_not_accepting(preset.task, stop))
        if preset.changed and not lesson.doubt:
            lesson.doubt = f"Its threshold is not certified for a request that changes {', '.join(preset.changed)}."
        return lesson

    async def consult(self, library: Library) -> None:
        """Finds the classifier's answer and, if the model is to be asked, its hints."""
        request, rule = self.job.request, self.rule
        if rule is None or not self.preset.keeps_form:
            return
        try:
            if rule.format > FORMAT:
                raise ValueError(f"It has format {rule.format}, and the workers read up to {FORMAT}.")
            embedder, fitted = await library.open(self.shelf, rule.id, self.preset.embedder)
        except ValueError as fault:
            self.doubt = f"The preset's version cannot be used. {fault}"
            if is_held_out(request.metadata):  # Measured without it, the job would mislead.
                raise JobError("invalid_version", self.doubt) from fault
            return
        text, labels = text_of(request.problem, self._own_documents), choices(request.labels, request.answer_schema)
        vector, shortlist = await embedder.embed(text), []
        if (
            fitted.classifier
            and {*fitted.classifier.labels} == {*labels}
            and not (self.preset.changed or request.check)
        ):
            ranked = fitted.classifier.ranked(vector)
            self.classified, shortlist = self._as_solution(ranked, len(text)), hints.shortlist(ranked)
            is_doubted = rule.asks_model and not (rule.accepts(self.classified) and self._is_wanted(self.classified))
            self.asks_model = is_doubted if self.number else ASK_MODEL in request.metadata
        if self.asks_model:
            nearest = await aside(fitted.size_bytes, fitted.examples.nearest, vector, hints.CANDIDATES)
            like = await aside(fitted.precedents.vectors.nbytes, fitted.precedents.around, vector, precedents.COUNT)
            record = precedents.record(text, await self._rows(like), self.preset.precision is not None)
            # People's answers also show the form that is wanted. The service's own show a way, and one is known.
            rows = [row for row in await self._rows(nearest) if row.is_labelled or not record]
            examples = tuple(hints.examples(text, rows, nearest, shortlist or labels))
            # A tuned model has learnt from prompts with no examples and with every label.
            is_tuned = self.preset.tuned_model is not None
            self.hints = Hints(examples, () if is_tuned else tuple(shortlist), is_tuned, record)

    def decide(self, result: Result) -> None:
        """With a precision, only a certified threshold accepts."""
        if self.preset.precision is None:
            return
        is_accepted = self.rule and not self.doubt and self.rule.accepts(result) and self._is_wanted(result)
        result.decision = "accept" if is_accepted else "review"
        if doubt := self.doubt or self._why_uncertified(result):
            result.warnings = [*result.warnings, Notice(code="not_certified", message=doubt)]

    async def keep(self, lease: Lease, result: Result) -> None:
        request, preset, is_accepted = self.job.request, self.preset, result.decision == "accept"
        if is_held_out(request.metadata):
            return
        # The draw ignores the answer, so the rows that it picks are a fair sample. While nothing is accepted every
        # answer waits anyway, and a larger sample costs reviewers nothing.
        draw = random.random()
        is_sampled = draw < (max(preset.audit, HELD_OUT_SHARE) if preset.precision and self.doubt else preset.audit)
        is_sampled &= not preset.changed
        served = Served(**dict(result) | {"candidates": result.candidates[:CANDIDATES_KEPT]})
        served.version, served.is_sampled = result.preset_version, is_sampled
        row = Row(
            id=self.job.id,
            problem=request.problem,
            documents=self._own_documents,
            is_held_out=is_sampled and draw < HELD_OUT_SHARE,
            is_typical=not preset.changed,
            served=served,
        )
        counts = {"served": 1, "accepted": int(is_accepted), "tokens": result.usage.completion_tokens}
        waits = is_sampled or not is_accepted
        kept = row if preset.learn and self.job.may_be_kept else None
        keep = partial(self.shelf.keep, lease, self.number, counts, kept, waits)
        if not await until_answered(keep):
            message = "The preset has no room for this job, so it cannot be reviewed or audited."
            result.warnings = [*result.warnings, Notice(code="not_kept", message=message)]

    async def _rows(self, ids: Iterable[str]) -> list[Row]:
        return await until_answered(partial(self.shelf.rows, [*ids]))

    @property
    def _own_documents(self) -> list[str | Document]:
        """The preset's own are the same for every row."""
        return (self.job.request.documents or []) if "documents" in (self.job.given or ()) else []

    def _is_wanted(self, solution: Solution) -> bool:
        return (solution.confidence or 0) >= (self.job.request.min_confidence or 0)

    def _why_uncertified(self, result: Result) -> str | None:
        if not self.rule or self.rule.model_threshold is None or result.model is None:
            return None
        if result.model not in self.rule.models:
            return f"Its threshold is not certified for the model {result.model}."
        if result.basis != self.rule.basis:
            return "Its threshold was certified with another policy or other prompts. Run `hdflow learn`."
        return None

    def _as_solution(self, ranked: list[tuple[str, float]], length: int) -> Solution:
        (label, confidence), request = ranked[0], self.job.request
        solution = Solution(answer=label, confidence=confidence, route="fast", route_reason=CLASSIFIER, rung=0)
        solution.candidates = [
            Candidate(answer=each, support=int(each == label), methods=[CLASSIFIER], confidence=chance)
            for each, chance in ranked[:MOST_CANDIDATES]
        ]
        if request.answer_schema:
            solution.value = label
        if request.documents:
            solution.found = True
        if request.min_confidence is not None:
            solution.decision = "accept" if self._is_wanted(solution) else "review"
        if not self._is_wanted(solution):
            message = f"The confidence is {confidence:g}, and `min_confidence` is {request.min_confidence:g}."
            solution.warnings.append(Notice(code="low_confidence", message=message))
        if self.job.chat:
            solution.reply = Reply(content=json.dumps(label, ensure_ascii=False) if request.answer_schema else label)
        if length > MOST_CHARS:
            message = f"The classifier read only the first {MOST_CHARS} characters."
            solution.warnings.append(Notice(code="text_cut", message=message))
        return solution
