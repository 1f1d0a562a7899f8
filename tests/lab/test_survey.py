"""`hdflow calibrate --url`, against a whole service."""

import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from hdflow_cli.main import app
from hdflow_lab.calibration import runs
from hdflow_lab.calibration.trial_file import read_trials
from hdflow_worker import read_policy, shipped_policy
from tests.lab.running import output_of
from tests.worker.reasoning.scripts import python, scored, yes


@pytest.fixture
def calibrate(stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runs, "RUNS", 20)
    rows = [{"id": f"p{n}", "problem": f"How many days have six weeks, in year {n}?", "answer": "42"} for n in (7, 8)]
    (tmp_path / "problems.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    stack.engine.script(
        trial=lambda request: (
            python("print(6 * 8)") if "program" in request.body["messages"][-1]["content"] else "FINAL ANSWER: 42 days"
        )
    )

    def run(samples):
        flags = [f"--samples={pair}" for pair in f"workflow=0 {samples}".split()]
        arguments = ["calibrate", "problems.jsonl", "--url", stack.url, "--out", "policy.json", *flags]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def test_every_method_runs_and_a_second_run_adds_only_what_is_missing(calibrate, stack, tmp_path):
    path = tmp_path / "policy.trials.jsonl"
    result = calibrate("words=2 program=1")
    assert result.exit_code == 0, result.output
    first = read_trials(path, with_gold=True)[0]
    assert Counter(trial.method for trial in first.trials) == {
        "chain": 2,
        "narrated": 1,
        "calculation": 1,
        "thinking": 1,
    }
    assert {trial.answer for trial in first.trials if trial.kind == "words"} == {"42"}
    assert len({trial.program for trial in first.trials if trial.kind == "program"} - {None}) == 1
    assert all(trial.tokens > 0 for trial in first.trials)
    assert "weeks" not in path.read_text()

    asked = len(stack.engine.requests)
    assert calibrate("words=2 program=1").exit_code == 0
    assert len(stack.engine.requests) == asked

    assert calibrate("words=2 program=1 plain=1").exit_code == 0
    assert len(stack.engine.requests) == asked + 2
    assert [len(problem.trials) for problem in read_trials(path, with_gold=True)] == [6, 6]


def test_a_method_that_is_not_offered_runs_by_name(calibrate, tmp_path):
    assert calibrate("words=0 program=0 thinking=0 algebra=1 chain=1").exit_code == 0
    trials = read_trials(tmp_path / "policy.trials.jsonl", with_gold=True)[0].trials
    assert {trial.method for trial in trials} == {"algebra", "chain"}


@pytest.mark.parametrize(
    ("samples", "says"), [("chian=1", "'chian' is no method"), ("words=64 program=64 plain=64", "allows 200")]
)
def test_bad_samples_are_refused_before_any_is_made(calibrate, stack, samples, says):
    result = calibrate(samples)
    assert (result.exit_code, stack.engine.requests) == (1, [])
    assert says in result.output


def test_a_larger_model_is_surveyed_too(make_stack, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "RUNS", 20)
    stack = make_stack(workers=0)
    stack.add_worker(larger_model_url=stack.engine.url, larger_model="large")
    (problems := tmp_path / "problems.csv").write_text("problem,answer\nSix sevens?,42\nSeven sixes?,42\n")
    arguments = f"calibrate {problems} --url {stack.url} --out {tmp_path}/policy.json --option python=false"
    result = CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    policy = read_policy(tmp_path / "policy.json")
    assert (policy.small.model, policy.larger.model) == ("scripted", "large")
    assert set(policy.larger.methods) == {"larger_chain", "larger_plain", "larger_thinking"}
    assert {request.body["model"] for request in stack.engine.requests if "logprobs" in request.body} == {"scripted"}


def test_scored_tasks_are_fitted_by_kind_and_never_twice(stack, write_rows, tmp_path):
    record = scored('{"', "by", '":"', "Ada", '","', "on", '":"', "Wend", '"}')
    stack.engine.script(
        triage=scored("extraction"),
        read=lambda asked: record if "response_format" in asked.body else scored({"Ada": 0.9, "Bo": 0.1}),
        confirm=yes(0.8),
    )
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in ("by", "on")}}
    rows = [
        {"labels": ["Ada", "Bo"], "answer": "Ada"},
        {"answer_schema": schema, "answer": {"by": "Ada", "on": "Tarn"}},
        {"documents": ["Ada saw it."], "found": False},
        {"labels": ["Ada", "Bo"], "proposed_answer": "Bo", "answer": "Ada"},
    ]
    path = write_rows([row | {"problem": "Ada built it on the Wend. Who did?"} for row in rows])
    for samples in ("words=1", "words=2"):
        output_of(f"calibrate {path} --url {stack.url} --out {tmp_path}/policy.json --samples {samples}".split())

    trials = read_trials(tmp_path / "policy.trials.jsonl", with_gold=True)
    assert sorted((score.kind, score.field, score.right) for each in trials for score in each.scores) == [
        ("label", "", True),
        ("passage", "", False),
        ("proposed", "", False),
        ("record", "/by", True),
        ("record", "/on", False),
    ]
    policy, shipped = read_policy(tmp_path / "policy.json"), shipped_policy()
    assert policy.small == shipped.small
    assert policy.scores["label"]["base"] > shipped.scores["label"]["base"]
    assert policy.scores["passage"]["base"] < shipped.scores["passage"]["base"]
