"""Fits a version to all that a preset has, certifies it, and publishes it unless it is worse."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from hdflow.learning import MOST_CHARS, Form, PresetStatus, Row, Version
from hdflow.learning.embedder import Embedder, Vectors
from hdflow.learning.fitted import Classifier, Fitted, Index
from hdflow.material import described
from hdflow.presets import PresetClient
from hdflow_lab.errors import LabError
from hdflow_lab.learning.assessing import assess, is_better
from hdflow_lab.learning.fitting import fit
from hdflow_lab.learning.marking import Mark, Marker
from hdflow_lab.learning.splitting import by_review, discard_unfair_draws, is_usable, precedents, split
from hdflow_lab.steps import log_console

FAST_ROWS = 10


@dataclass(frozen=True)
class Outcome:
    end: Literal["published", "same", "worse"]
    version: Version
    rival_accuracy: float | None = None
    """That of the version that was in use, on the same rows."""


async def learn(service: PresetClient, marker: Marker) -> Outcome:
    preset = marker.preset
    kept = [row async for row in service.rows()]
    rows, jobs = _usable_rows(kept, preset), [] if preset.labels else precedents(kept)
    if not (rows or jobs):
        raise LabError(f"{preset.name} has no labelled rows. Give a file of problems and answers, or send feedback.")
    try:
        embedder = await asyncio.to_thread(Embedder, preset.embedder)
    except ValueError as error:
        raise LabError(str(error)) from error
    vectors, job_vectors = np.split(await _embed([row.text for row in (*rows, *jobs)], embedder, marker), [len(rows)])
    teaching, held = split(rows, vectors, preset.drifted_at or 0)
    held_out = [rows[at] for at in held]
    log_console().print(f"Fitting to {len(teaching):,} rows, with {len(held):,} held out")
    shown = [at for at in teaching if len(rows[at].text) <= MOST_CHARS]
    fitted = Fitted(
        embedder.probe,
        Index([rows[at].id for at in shown], vectors[shown]),
        Index([row.id for row in jobs], job_vectors),
        await _classifier([rows[at] for at in teaching], vectors[teaching], embedder, preset),
    )

    version, marks = await assess(await service.upload(fitted.to_bytes()), held_out, bool(fitted.classifier), marker)
    version.examples, version.precedents, version.certified_from = len(shown), len(jobs), preset.drifted_at or 0
    # One that was fitted to another task accepts nothing, and must not stand in the way.
    rival = preset.in_use if preset.in_use and preset.in_use.task == preset.task else None
    version.fast_tokens = rival.fast_tokens if rival and rival.fast_tokens else await _fast_tokens(held_out, marker)
    if rival is None:
        return await _publish(version, service)
    if _essence(rival) == _essence(version):
        return Outcome("same", rival)
    ours, theirs = await _side_by_side(rival, held_out, marks, marker)
    rival_accuracy = fmean(mark.is_right for mark in theirs) if theirs else None
    if is_better(theirs, ours):
        return Outcome("worse", version, rival_accuracy)
    return await _publish(version, service, rival_accuracy)


def _usable_rows(kept: list[Row], preset: PresetStatus) -> list[Row]:
    """The operator may have changed the labels or the schema since a row was labelled."""
    form, rows, misfits = Form.of(preset.request), [], 0
    discard_unfair_draws(kept, preset.passed_over, preset.passed_over_at)
    reviewed, waiting = by_review(kept, preset.drifted_at or 0)
    if early := sum(row.id in waiting and row.feedback is not None for row in kept):
        log_console().print(f"{early:,} rows will certify once the review queue is worked through as far as them")
    for row in kept:
        if row.id in reviewed or (row.id not in waiting and is_usable(row, bool(preset.labels))):
            try:
                if row.feedback and row.is_labelled:
                    row.feedback.answer = form.fitted(row.truth, row.documents)
                rows.append(row)
            except ValueError:
                misfits += 1
    if misfits:
        log_console().print(f"Left out {misfits:,} rows whose answers the preset can no longer give")
    return rows


async def _embed(texts: list[str], embedder: Embedder, marker: Marker) -> Vectors:
    async def embed(text: str) -> Vectors:
        async def anew() -> bytes:
            return (await embedder.embed(text)).tobytes()

        return np.frombuffer(await marker.progress.once((marker.preset.embedder, text), anew), np.float32)

    return np.stack(await marker.steps.map("Embedding", embed, texts))


async def _classifier(rows: list[Row], vectors: Vectors, embedder: Embedder, preset: PresetStatus) -> Classifier | None:
    labelled = [at for at, row in enumerate(rows) if row.truth is not None]
    if not (preset.labels and preset.classifies and labelled):
        return None
    descriptions = described(preset.request.get("labels") or preset.labels)
    names = (f"{label.replace('_', ' ')} {text}".strip() for label, text in descriptions.items())
    named = np.stack([await embedder.embed(name) for name in names])
    return fit(preset.labels, named, vectors[labelled], [rows[at].truth for at in labelled])


async def _fast_tokens(rows: Sequence[Row], marker: Marker) -> float | None:
    marks = await marker.mark("Measuring mode fast", rows[:FAST_ROWS], version=0, mode="fast")
    return fmean(mark.tokens for mark in marks) if marks else None


async def _side_by_side(
    rival: Version, rows: Sequence[Row], marks: Sequence[Mark], marker: Marker
) -> tuple[list[Mark], list[Mark]]:
    """A version that held nothing out was fitted to every row of its time."""
    unseen = [at for at, row in enumerate(rows) if rival.held_out or row.created_at > rival.created_at]
    theirs = await marker.mark(f"Comparing with version {rival.number}", [rows[at] for at in unseen], rival.number)
    return [marks[at] for at in unseen], theirs


def _essence(version: Version) -> dict[str, object]:
    return version.model_dump(exclude={"number", "created_at"})


async def _publish(version: Version, service: PresetClient, rival_accuracy: float | None = None) -> Outcome:
    return Outcome("published", (await service.publish(version)).in_use or version, rival_accuracy)
