"""A run that the release 0.1.0 made with a scripted engine: `fast` on four problems, and `hybrid` on three of them."""

import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).parents[1] / "released/evaluation"


@pytest.fixture(autouse=True)
def released(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


def within(new, old):
    """The part of `new` that `old` has names for."""
    return {name: within(new[name], old[name]) for name in old} if isinstance(old, dict) else new


@pytest.mark.parametrize("flags", ["", "--regrade"])
def test_it_reports_the_same_figures(hdflow_eval, summary, tmp_path, flags):
    old = summary()
    hdflow_eval(f"run {flags}")
    assert within(summary(), old) == old
    assert "Six sevens are 42." in (tmp_path / "run/report.html").read_text()


def test_it_resumes_with_only_what_is_missing(hdflow_eval, server, summary):
    server.script = lambda body: {"answer": "42"}
    hdflow_eval(f"problems.csv --url {server.url} --mode fast,hybrid --effort low --max-tokens 500 --out run")
    assert [body["mode"] for body in server.bodies] == ["hybrid"]
    assert [(figures["right"], figures["problems"]) for figures in summary().values()] == [(3, 4), (3, 4)]
    # The key that the release gives this job, by which one that it left open is found.
    assert list(server.jobs) == ["eval-a919d8cfe0c80f5e-0"]
