import json

import pytest
import pytest_asyncio

from hdflow_lab.sandbox import Sandbox
from tests.lab.running import output_of
from tests.lab.servers import Scripted
from tests.support.servers import Served


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def sandbox():
    async with Sandbox() as started:
        yield started


@pytest.fixture(scope="session")
def _server():
    scripted = Scripted()
    with Served(scripted.app) as served:
        scripted.url = served.url
        yield scripted


@pytest.fixture
def server(_server):
    _server.reset()
    yield _server
    _server.held.clear()


@pytest.fixture
def hdflow_eval(tmp_path, monkeypatch):
    """Runs the command in an empty folder, and expects success unless it is told what the error `says`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    for name in ("HDFLOW_URL", "HDFLOW_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    return lambda arguments, says=None: output_of(["eval", *arguments.split()], says)


@pytest.fixture
def write_rows(tmp_path):
    def write(rows, name="problems.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write


@pytest.fixture
def summary(tmp_path):
    return lambda folder="run": json.loads((tmp_path / folder / "summary.json").read_text())
