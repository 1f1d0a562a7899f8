"""Folders that release 0.1.0 wrote with `synth`, `collect` and `tune`. `tests/released/making/make.py` made them."""

import json
import shutil
from itertools import chain
from pathlib import Path
from unittest.mock import ANY

import pytest

from hdflow_lab.tuning.folder import Recipe, TuningFolder
from hdflow_lab.tuning.pair_file import fingerprint

RELEASED = Path(__file__).parents[2] / "released/making"
SPLITS = ("pairs/train.jsonl", "pairs/validation.jsonl")


@pytest.fixture(autouse=True)
def released(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


def test_synth_replays_its_calls_and_writes_the_same_problems(hdflow, stack, rows):
    before = rows("problems/problems.jsonl")
    hdflow(f"synth --model-url {stack.engine.url} --seeds seeds.txt --tasks 2 --avoid none --out problems")
    assert (rows("problems/problems.jsonl"), stack.engine.stages) == (before, [])


def test_collect_writes_the_same_pairs_less_their_examples_and_solves_only_what_is_new(hdflow, stack, rows):
    before = list(map(rows, SPLITS))
    for row in chain(*before):
        row["messages"] = [turn for turn in row["messages"][:-2] if turn["role"] == "system"] + row["messages"][-2:]
        row["problem_id"] = ANY
    collect = f"collect problems --url {stack.url} --sandbox-url {stack.sandbox_url} --validation 0.5 --out pairs"
    hdflow(f"{collect} --sample 4")
    assert (list(map(rows, SPLITS)), stack.engine.stages) == (before, [])

    hdflow(collect)
    assert stack.engine.stages.count("fast") == 2
    assert all(row in rows(split) for split, old in zip(SPLITS, before, strict=True) for row in old)


@pytest.mark.parametrize(("name", "checkpoint"), [("tuned", None), ("killed", "checkpoints/checkpoint-2")])
def test_tune_knows_its_runs_by_the_same_pairs(name, checkpoint, tmp_path):
    stored = json.loads((tmp_path / name / "tuning.json").read_text())
    pairs, validation_pairs = (fingerprint(tmp_path / split) for split in SPLITS)
    folder = TuningFolder(tmp_path / name)

    run = folder.run_for(Recipe(**stored["recipe"] | {"pairs": pairs, "validation_pairs": validation_pairs}))

    assert stored.items() <= run.model_dump(mode="json").items()
    assert folder.last_checkpoint() == (checkpoint and folder.path / checkpoint)
