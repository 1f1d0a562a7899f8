import csv
import json

import pytest

from tests.lab.running import output_of
from tests.support.learning import TOPICS, saying, write_embedder

TICKETS = {"labels": [*TOPICS], "learn": True, "precision": 0.9, "audit": 0}
ACCOUNTS = {"accounts": {name: {"keys": name} for name in ("ann", "bob", "cy")}}


@pytest.fixture(scope="session")
def embedder(tmp_path_factory):
    return str(write_embedder(tmp_path_factory.mktemp("embedder")))


@pytest.fixture
def presets_file(tmp_path, embedder):
    """The preset `tickets` has these fields, over `TICKETS`. Null removes one."""

    def write(others=None, **fields):
        presets = {"tickets": TICKETS | {"embedder": embedder} | fields} | (others or {})
        (tmp_path / "presets.yaml").write_text(json.dumps({"presets": presets}))
        return tmp_path / "presets.yaml"

    return write


@pytest.fixture
def service(make_stack, presets_file, tmp_path):
    """A stack with that preset. With `accounts`, the keys are `ann`, `bob` and `cy`, and `http` sends Ann's."""

    def make(accounts=False, settings=None, **fields):
        (tmp_path / "accounts.yaml").write_text(json.dumps(ACCOUNTS))
        keys = {"accounts": tmp_path / "accounts.yaml", "api_keys": ["ann"]} if accounts else {}
        stack = make_stack(presets=presets_file(**fields), **keys, **settings or {})
        stack.engine.script(default=saying("billing"), triage="classification", confirm="Yes")
        return stack

    return make


@pytest.fixture
def learn(tmp_path, monkeypatch):
    """Runs `hdflow learn tickets`, with a CSV file of any `rows`, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(stack, rows=(), *flags, says=None, key=None):
        if rows:
            with (tmp_path / "rows.csv").open("w", newline="") as file:
                csv.writer(file).writerows([("problem", "answer"), *rows])
        keys = ["--api-key", key or stack.api_key] if stack.api_key else []
        return output_of(["learn", "tickets", *["rows.csv"] * bool(rows), "--url", stack.url, *keys, *flags], says)

    return run
