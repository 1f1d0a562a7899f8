"""The folder of one tuning run: its record, its log and its checkpoints, and in the end its model."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from hdflow_lab.errors import LabError
from hdflow_lab.journal import replace
from hdflow_lab.tuning.seen import SEEN

VERSION = 1
ADAPTER = "adapter"
"""A folder of its own, since Transformers would load an adapter at the top in place of the merged weights."""
WHOLE = "whole"
"""A file that is put in a checkpoint once every process has written its part."""


class Recipe(BaseModel):
    """All that decides the tuned weights. A run resumes only under the same."""

    model: str
    pairs: str
    validation_pairs: str | None
    """These two are fingerprints."""
    epochs: float
    batch_size: int
    learning_rate: float
    max_length: int
    lora_rank: int | None
    seed: int


class Run(BaseModel):
    """`tuning.json`."""

    version: int = VERSION
    recipe: Recipe
    finished: bool = False
    precision: str = ""
    processes: int = 1
    pairs: dict[str, int] = Field(default_factory=dict)
    """How many were used, by split."""
    too_long: list[str] = Field(default_factory=list)
    """Where the pairs are that were left out."""
    loss: dict[int, float] = Field(default_factory=dict, exclude=True)
    validation_loss: dict[int, float] = Field(default_factory=dict)
    """By step. Step 0 is the base model."""


class TuningFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = path / "checkpoints"
        self._record = path / "tuning.json"

    def stored(self) -> Run | None:
        if not self._record.exists():
            return None
        try:
            stored = json.loads(self._record.read_bytes())
            if (version := stored["version"]) > VERSION:
                raise LabError(f"{self.path} has format {version}, and this hdflow reads up to {VERSION}. Upgrade it.")
            return Run.model_validate(stored)
        except (ValueError, LookupError, TypeError) as error:
            raise LabError(f"{self._record} is damaged: {error}") from error

    def run_for(self, recipe: Recipe) -> Run:
        """The run to go on with, or a new one. Refuses if that would overwrite anything."""
        if not (run := self.stored()):
            if taken := next((path for path in self.path.glob("*") if _would_be_lost(path)), None):
                raise LabError(f"{self.path} already holds {taken.name}. Give another --out.")
            return Run(recipe=recipe)
        if not (run.finished or self.last_checkpoint()):
            return Run(recipe=recipe)
        both = zip(run.recipe, recipe, strict=True)
        if changes := "; ".join(f"{name} {old}, not {new}" for (name, old), (_, new) in both if old != new):
            raise LabError(f"{self.path} holds a run with {changes}. Run it as before, or give another --out.")
        return run

    def save(self, run: Run) -> None:
        replace(self._record, [run.model_dump_json(indent=2), "\n"])

    def last_checkpoint(self) -> Path | None:
        whole = (mark.parent for mark in self.checkpoints.glob(f"checkpoint-*/{WHOLE}"))
        return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)

    def keep_only(self, step: int) -> None:
        """Older checkpoints go only after this one is whole, so a kill always leaves one."""
        kept = self.checkpoints / f"checkpoint-{step}"
        (kept / WHOLE).touch()
        for path in set(self.checkpoints.glob("checkpoint-*")) - {kept}:
            shutil.rmtree(path)

    def write_log(self, run: Run, history: Iterable[dict[str, Any]]) -> None:
        """The trainer's history is part of a checkpoint, so a step that is taken again is not logged twice."""
        rows = {}
        for entry in history:
            step = entry["step"]
            if "loss" in entry:
                run.loss[step] = entry["loss"]
                rows[step] = {name: entry.get(name) for name in ("step", "epoch", "loss", "learning_rate", "grad_norm")}
            if "eval_loss" in entry:
                run.validation_loss[step] = rows.get(step, {})["validation_loss"] = entry["eval_loss"]
        replace(self.path / "log.jsonl", (json.dumps(row) + "\n" for row in rows.values()))


def _would_be_lost(path: Path) -> bool:
    names = "README.md", "config.json", "log.jsonl", "checkpoints", ADAPTER, SEEN
    return path.name in names or path.suffix == ".safetensors"
