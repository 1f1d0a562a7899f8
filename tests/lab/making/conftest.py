import json
import shlex

import pytest

from tests.lab.running import output_of


@pytest.fixture
def hdflow(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and expects success unless it is told what the error `says`."""
    monkeypatch.chdir(tmp_path)
    for name in ("HDFLOW_URL", "HDFLOW_API_KEY", "HDFLOW_MODEL_URL", "HDFLOW_MODEL_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    return lambda arguments, says=None: output_of(shlex.split(arguments), says)


@pytest.fixture
def rows(tmp_path):
    return lambda name: [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]
