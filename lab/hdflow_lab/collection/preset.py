"""One preset's work: what people said of its answers comes before what a model said."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import httpx
import numpy as np

from hdflow import APIError
from hdflow.events import Proposed
from hdflow.job import Message
from hdflow.learning import PresetStatus, Row, Served, is_same
from hdflow.presets import PresetClient
from hdflow.settings.operator_file import folded
from hdflow_lab.collection.rows import Asked, Solved, known_request
from hdflow_lab.collection.sifting import Fate
from hdflow_lab.collection.student import Student
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.replies import given_answer
from hdflow_lab.problems import NOT_FOUND
from hdflow_lab.steps import Steps
from hdflow_lab.tuning.seen import problem_key
from hdflow_worker import READING, extract


@dataclass(frozen=True)
class PresetWork:
    status: PresetStatus
    rows: Sequence[Row]
    certifying: set[str]
    """The ids of the rows that are held out, and of their near-duplicates."""
    deciding: dict[str, Row]
    """For each problem's key, the row that has the last word on it."""
    min_confidence: float | None

    @classmethod
    async def read(cls, name: str, url: str, api_key: str | None, min_confidence: float | None, steps: Steps) -> Self:
        try:
            async with PresetClient(name, url, api_key) as service:
                status, rows = await service.status(), [row async for row in service.rows()]
        except (APIError, httpx.HTTPError, httpx.InvalidURL) as error:
            raise LabError(f"Cannot read the preset {name} from the service: {error}") from error
        certifying = await _certifying(rows, status, steps)
        ranked = sorted(rows, key=lambda row: (row.id in certifying, row.is_typical, row.feedback is not None))
        # A job has the preset's own documents, and its row does not.
        shared = status.request.get("documents")
        keyed = ((problem_key(row.problem, row.documents or extra), row) for row in ranked for extra in (None, shared))
        return cls(status, rows, certifying, dict(keyed), min_confidence)

    def own_jobs(self, archived: Iterable[Solved]) -> Iterator[Solved]:
        """Bars the rest. An archive has every account's jobs, and only the rows show which are this one's."""
        ids = {row.id for row in self.rows}
        for solved in archived:
            if folded(solved.preset or "") != self.status.name:
                yield replace(solved, barred=Fate.OTHER_TASK)
            else:
                yield solved if solved.barred or solved.result.id in ids else replace(solved, barred=Fate.NOT_A_ROW)

    def judged(self, solved: Solved) -> Solved:
        """A job, with what its row says of it."""
        if solved.barred or not (row := self.deciding.get(solved.asked.key)):
            return solved
        if (fate := self._fate(row)) is Fate.IN_DOUBT and solved.truth is not None:
            return solved
        if not fate.is_kept:
            return replace(solved, barred=fate)
        answers = [given_answer(solved.result), *(each.answer for each in solved.events if isinstance(each, Proposed))]
        right = _answer(row)
        return replace(solved, truth={answer: _is(answer, right) for answer in answers if answer is not None})

    async def taught(self, student: Student) -> AsyncIterator[tuple[Asked, Fate, list[Message]]]:
        """Each row, with its pair if it is kept."""
        for row in self.rows:
            asked, fate = Asked(row.problem, row.documents, f"row {row.id}", "auto"), self._fate(row)
            if fate.is_kept and (decides := self.deciding[asked.key]) is not row:
                fate = Fate.REPEATED if (own := self._fate(decides)).is_kept else own
            pair = await self._pair(row, student) if fate.is_kept else []
            yield asked, Fate.NO_WORKING if fate.is_kept and not pair else fate, pair

    def _fate(self, row: Row) -> Fate:
        if row.id in self.certifying:
            return Fate.HELD_OUT
        if not row.is_typical:
            return Fate.OTHER_TASK
        if row.is_labelled:
            return Fate.LABELLED
        if row.is_marked_wrong:
            return Fate.MARKED_WRONG
        return Fate.ACCEPTED if row.served and self._is_accepted(row.served) else Fate.IN_DOUBT

    def _is_accepted(self, served: Served) -> bool:
        """A least confidence takes the place of the service's own decision."""
        if self.min_confidence is not None:
            return (served.confidence or 0) >= self.min_confidence
        return served.decision == "accept" if served.decision else served.verified_by is not None

    async def _pair(self, row: Row, student: Student) -> list[Message]:
        """A problem that needs working out is taught only with working that leads to its answer."""
        documents = {"documents": row.documents} if row.documents else {}
        openings = await student.openings(known_request(self.status.request | documents | {"problem": row.problem}))
        answer, working = _answer(row), (row.served and row.served.explanation) or ""
        if reading := openings.get(READING):
            text = answer if isinstance(answer, str | None) else json.dumps(answer, ensure_ascii=False)
            return [*reading.messages, {"role": "assistant", "content": reading.shown(text)}]
        in_words = next((opening for opening in openings.values() if opening.kind == "words"), None)
        if in_words and "```" not in working and _is(extract(working) or "", answer):
            return [*in_words.messages, {"role": "assistant", "content": working}]
        return []


def _answer(row: Row) -> Any:
    return row.truth if row.is_labelled or not row.served else row.served.said


def _is(answer: str, right: Any) -> bool:
    if right is None or isinstance(right, str):
        return is_same(answer, NOT_FOUND if right is None else right) or answer == json.dumps(right, ensure_ascii=False)
    with suppress(ValueError):
        return is_same(json.loads(answer), right)
    return False


async def _certifying(rows: Sequence[Row], status: PresetStatus, steps: Steps) -> set[str]:
    """A threshold holds only if the model has seen nothing like the rows that certify it."""
    if not any(row.is_held_out for row in rows):
        return set()
    try:
        from hdflow.learning.embedder import Embedder
        from hdflow_lab.learning.splitting import kept_to_certify

        embedder = await asyncio.to_thread(Embedder, status.embedder)
    except (ImportError, ValueError) as error:
        raise LabError(f"The preset's held-out rows are found with the extra `learn`. {error}") from error
    vectors = np.stack(await steps.map("Embedding", embedder.embed, [row.text for row in rows]))
    return {rows[at].id for at in kept_to_certify(rows, vectors, bool(status.labels), status.drifted_at or 0)}
