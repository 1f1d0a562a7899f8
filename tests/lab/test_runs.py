import asyncio
import json
import signal
import socket
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest
from fastapi.responses import HTMLResponse

from hdflow_lab.evaluation.commands import Service
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.stored import Settings
from hdflow_lab.problems import Problem
from tests.lab.servers import call, completion, failure, refusal
from tests.support import Reply, eventually, eventually_async

# The scripted service answers with a problem's last word, which is right for the even ones.
ROWS = [{"problem": f"Say {number}", "answer": number + number % 2, "source": f"s/{number % 2}"} for number in range(6)]
CHECK = "def check(answer):\n    return int(answer) % 2 == 0"


@pytest.fixture
def run(server, write_rows):
    write_rows(ROWS)
    return f"problems.jsonl --url {server.url} --out run"


def asked(server):
    return sorted(body["problem"] for body in server.bodies)


def test_scores_each_mode_and_sends_no_gold(hdflow_eval, run, server, summary):
    flags = "--option max-experts=3 --option python=False --effort LOW --max-tokens 9 --timeout 5 --seed 4 --api-key k"
    output = hdflow_eval(f"{run} --mode fast,SLOW hybrid {flags}")

    assert {mode: figures["accuracy"] for mode, figures in summary().items()} == {
        "fast": 0.5,
        "slow": 0.5,
        "hybrid": 0.5,
    }
    assert {name: figures["right"] for name, figures in summary()["fast"]["subjects"].items()} == {
        "s": 3,
        "s/0": 3,
        "s/1": 0,
    }
    assert "3/6" in output
    assert set(server.keys) == {"Bearer k"}
    assert next(body for body in server.bodies if (body["problem"], body["mode"]) == ("Say 1", "fast")) == {
        "problem": "Say 1",
        "mode": "fast",
        "check": None,
        "max_tokens": 9,
        "effort": "low",
        "options": {"max_experts": 3, "python": False},
        "timeout_s": 5,
        "seed": 4,
        "metadata": {"held_out": "eval"},
        "background": True,
    }


def test_against_the_real_service(hdflow_eval, make_stack, write_rows, summary, tmp_path):
    stack = make_stack(api_keys=["key"], max_problem_chars=100)
    write_rows(
        [
            {"problem": "Six sevens?", "answer": "$42"},
            {"problem": "Six?", "answer": 6},
            {"problem": "?" * 101, "answer": 1},
        ]
    )
    run = f"problems.jsonl --url {stack.url} --mode fast hybrid --out run"
    hdflow_eval(run, says="answered 401")
    hdflow_eval(f"{run} --api-key key")

    hybrid = summary()["hybrid"]
    assert (hybrid["right"], hybrid["errors"], hybrid["verdicts"]["self/verify"]["precision"]) == (1, 1, 0.5)
    tokens = sum(figures["completion_tokens"] * figures["problems"] for figures in summary().values())
    assert tokens == pytest.approx(stack.engine.usage.completion_tokens)

    # As after a kill before any result was written: the service still has the jobs.
    calls = len(stack.engine.requests)
    (tmp_path / "run/results/hybrid.jsonl").unlink()
    hdflow_eval(f"{run} --api-key key")
    assert (summary()["hybrid"], len(stack.engine.requests)) == (hybrid, calls)


def test_a_run_writes_the_page_that_its_folder_gives_later(hdflow_eval, run, server, tmp_path, monkeypatch):
    monkeypatch.setattr("hdflow_lab.report.groundwork.AT_ONCE", 4)
    plain = server.script
    server.script = lambda body: failure("engine_error") if body["problem"] == "Say 0" else plain(body)
    hdflow_eval(f"{run} --mode fast,slow --sample 4")
    server.script = lambda body: plain(body) | {"events": [call(f"<b>{body['mode']} é {body['problem']}")]}
    hdflow_eval(f"{run} --mode fast,slow --retry-errors")
    page = (tmp_path / "run/report.html").read_text()
    hdflow_eval("run")
    assert "&lt;b&gt;slow é Say" in page
    assert page == (tmp_path / "run/report.html").read_text()


def test_a_check_grades_always_and_is_sent_only_when_asked(hdflow_eval, run, server, write_rows, summary):
    write_rows([{"problem": f"Say {word}", "check": CHECK} for word in (2, 3, "raise", 4)])
    assert "No check was sent" in hdflow_eval(run)
    assert summary()["auto"]["accuracy"] == 0.5
    assert not any(body["check"] for body in server.bodies)

    assert "auto was given the check of 4" in hdflow_eval(f"{run}2 --with-check")
    assert server.bodies[-1]["check"] == CHECK


def test_a_broken_check_is_named_before_any_request(hdflow_eval, run, server, write_rows):
    checks = (CHECK, "def check(answer:", "import absent", "x = 1")
    write_rows([{"problem": "Say 2", "check": check} for check in checks])
    output = hdflow_eval(run, says="line 2: the check does not load: SyntaxError")
    assert "line 3: the check does not load: ModuleNotFoundError: No module named 'absent' (line 1 of" in output
    assert "line 4: the check does not load: NameError: it defines no plain function" in output
    assert not server.keys


def test_problems_with_tests_run_unless_those_are_not_python(hdflow_eval, run, server, write_rows):
    write_rows([{"problem": "Say pass", "tests": "assert double(2 =="}])
    hdflow_eval(run, says="line 1: the tests do not load: SyntaxError")
    write_rows([{"problem": "Say pass", "tests": "assert double(2) == 4"}])
    hdflow_eval(run)
    assert asked(server) == ["Say pass"]


def test_failures_are_wrong_are_shown_apart_and_can_run_again(hdflow_eval, run, server, summary):
    plain = server.script
    failures = {
        "Say 0": failure("engine_error") | {"answer": "0"},
        "Say 1": refusal(400, "Too long.", "problem"),
        "Say 2": failure("deadline_exceeded"),
        "Say 3": {"answer": None},
        "Say 4": {"answer": "4", "stopped_by": "deadline"},
    }
    server.script = lambda body: failures.get(body["problem"]) or plain(body)
    assert "cut short by its budget or deadline on 1 of" in hdflow_eval(run)
    assert [summary()["auto"][name] for name in ("right", "problems", "errors", "timeouts", "unanswered")] == [
        1,
        6,
        2,
        1,
        1,
    ]

    server.script, server.bodies = plain, []
    hdflow_eval(run)
    assert asked(server) == []
    hdflow_eval(f"{run} --retry-errors")
    assert asked(server) == ["Say 0", "Say 1", "Say 2"]
    assert [summary()["auto"][name] for name in ("right", "problems", "errors", "timeouts")] == [3, 6, 0, 0]


def test_a_fault_that_every_problem_shares_stops_the_run_and_stores_nothing(hdflow_eval, run, server, summary):
    plain, server.script = server.script, lambda body: refusal(400, "At most 20 trials.", "options.trials")
    hdflow_eval(f"{run} --option trials=99", says="answered 400: At most 20 trials.")
    server.script = plain
    hdflow_eval(f"{run} --option trials=9")
    assert (summary()["auto"]["problems"], summary()["auto"]["errors"]) == (6, 0)


def test_an_outage_during_a_run_is_waited_out(hdflow_eval, run, server, summary):
    plain, outages = server.script, {"Say 2": refusal(503, "Redis is down.")}
    server.script = lambda body: outages.pop(body["problem"], None) or plain(body)
    hdflow_eval(f"{run} --concurrency 1")
    assert (summary()["auto"]["right"], summary()["auto"]["errors"], outages) == (3, 0, {})


@pytest.mark.parametrize(("stop", "jobs"), [(signal.SIGKILL, 6), (signal.SIGINT, 8)])
def test_a_stopped_run_resumes(hdflow_eval, run, server, summary, tmp_path, stop, jobs):
    """After a kill the open jobs are picked up. Ctrl-C cancels them, so they start anew."""
    server.held = {"Say 2", "Say 3"}
    command = [sys.executable, "-m", "hdflow_cli", "eval", *run.split(), "--concurrency", "2"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            eventually(lambda: server.held <= server.followed)
            hdflow_eval(run, says="Another `hdflow` command is writing")
            assert "auto is unfinished: 4 more problems" in hdflow_eval("run")
        finally:
            process.send_signal(stop)
    server.held = set()
    results = tmp_path / "run/results/auto.jsonl"
    results.write_bytes(results.read_bytes() + b'{"problem": "torn \xe2\x82')

    hdflow_eval(run)

    assert (summary()["auto"]["right"], summary()["auto"]["errors"]) == (3, 0)
    assert len({json.loads(line)["problem"] for line in results.read_text().splitlines()}) == 6
    assert (len(results.read_text().splitlines()), len(server.bodies)) == (6, jobs)


async def test_a_job_is_cancelled_though_the_reply_with_its_id_has_not_come(stack, monkeypatch):
    monkeypatch.setattr("hdflow_lab.evaluation.solvers.QUICK_S", 60)
    stack.engine.script(fast=Reply("never", stall_after=0))
    async with AsyncExitStack() as parts:
        [solver] = await Service(stack.url, None, ["fast"]).solvers(Settings(), parts)
        solving = asyncio.create_task(solver.solve(Problem(problem="Six sevens?"), "first"))
        await eventually_async(lambda: stack.engine.stalled)
        solving.cancel()
        await asyncio.wait([solving])
    [request] = stack.engine.requests
    await eventually_async(lambda: request.disconnected)


@pytest.mark.parametrize("flag", ["--seed 1", "--max-tokens 5", "--effort high", "--option trials=2", "--with-check"])
@pytest.mark.parametrize("mode", ["auto", "fast"])
def test_refuses_other_settings(hdflow_eval, run, server, flag, mode):
    hdflow_eval(run)
    hdflow_eval(f"{run} --mode {mode} {flag}", says="holds a run with other settings")
    assert len(server.bodies) == 6


def test_refuses_other_problems(hdflow_eval, run, write_rows):
    hdflow_eval(run)
    write_rows([*ROWS[:5], {"problem": "Say 9", "answer": 9}])
    hdflow_eval(run, says="other problems (problems.jsonl, line 6 is not among them)")


def test_a_sample_grows_and_a_mode_joins_on_a_smaller_one(hdflow_eval, run, server, summary):
    hdflow_eval(f"{run} --mode fast --sample 3")
    hdflow_eval(f"{run} --mode fast")
    assert asked(server) == [row["problem"] for row in ROWS]

    hdflow_eval(f"{run} --mode slow --sample 2")
    assert [figures["problems"] for figures in summary().values()] == [6, 2]
    assert summary()["slow"]["paired"]["problems"] == 2
    hdflow_eval("run --common --mode slow,fast")
    assert [(mode, figures["problems"]) for mode, figures in summary().items()] == [("slow", 2), ("fast", 2)]


def test_a_corrected_gold_is_regraded_without_a_request(hdflow_eval, run, server, write_rows, summary):
    hdflow_eval(run)
    write_rows([row | {"answer": number} for number, row in enumerate(ROWS)])
    hdflow_eval(run)
    assert (summary()["auto"]["accuracy"], len(server.keys)) == (1, 6)


def test_regrading_replaces_stored_grades(hdflow_eval, run, summary, tmp_path):
    hdflow_eval(run)
    grades = tmp_path / "run/grades.jsonl"
    grades.write_text(grades.read_text().replace("false", "true"))
    hdflow_eval("run")
    assert summary()["auto"]["accuracy"] == 1
    hdflow_eval("run --regrade")
    hdflow_eval("run")
    assert summary()["auto"]["accuracy"] == 0.5


def test_folders_are_reported_together_on_the_problems_they_share(hdflow_eval, run, server, write_rows, summary):
    hdflow_eval(run)
    write_rows([{"problem": "Say 7", "answer": 7}, *ROWS[:2]], "other.jsonl")
    server.script = lambda body: {"answer": "2"}
    hdflow_eval(f"other.jsonl --url {server.url} --out second")
    hdflow_eval("run second --out both")
    paired = summary("both")["second/auto"]["paired"]
    assert [paired[name] for name in ("against", "problems", "gained", "lost")] == ["run/auto", 2, 1, 1]

    assert "left out: 4 of run/auto, 1 of second/auto" in hdflow_eval("run second --common --out both")
    assert [(found["right"], found["problems"]) for found in summary("both").values()] == [(1, 2), (1, 2)]
    assert summary("both")["second/auto"]["paired"] == paired

    hdflow_eval(f"{run} --mode fast")
    hdflow_eval("run second --mode second/auto,fast --common --out both")
    assert [(name, found["problems"]) for name, found in summary("both").items()] == [("auto", 2), ("fast", 2)]
    assert summary("both")["fast"]["paired"]["against"] == "auto"
    hdflow_eval("run second --mode slow --out both", says="only run/auto, run/fast, second/auto")


def test_a_newer_or_damaged_folder_is_named(hdflow_eval, run, tmp_path):
    hdflow_eval(run)
    results = tmp_path / "run/results/auto.jsonl"
    results.write_text("{}\n" + results.read_text())
    hdflow_eval("run", says="auto.jsonl, line 1 is damaged")
    (tmp_path / "run/run.json").write_text('{"version": 2}')
    hdflow_eval("run", says="has format 2")


def test_scores_a_peer_beside_the_modes(hdflow_eval, run, server, summary, tmp_path, monkeypatch):
    hdflow_eval(f"{run} --mode fast")
    for name in ("HDFLOW_API_KEY", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "not for the peer")
    replies = {
        "Say 0": completion("It is not 5.\nFINAL ANSWER: 0"),
        "Say 1": completion("First 7. So she has 2 left."),
        "Say 2": completion("FINAL ANSWER: 2", tokens=0),
        "Say 3": refusal(500, "Broken."),
        "Say 4": {"choices": []},
    }
    server.reset()
    server.held = {"Say 5"}
    server.script = lambda body: replies.get(body["messages"][0]["content"][:5], {})
    peer = f"problems.jsonl --openai-url {server.url}/v1 --openai-field n=8 --timeout 2 --out run"
    hdflow_eval(peer)

    figures = summary()["org/tiny"]
    assert [figures[name] for name in ("right", "errors", "timeouts")] == [2, 3, 1]
    assert figures["paired"]["against"] == "fast"
    assert {(body["model"], body["n"]) for body in server.bodies} == {("org/tiny", 8)}
    assert set(server.keys) == {None}
    assert next(RunFolder(tmp_path / "run").records("org/tiny"))[1].events[0].reply.startswith("It is not 5.")

    hdflow_eval(f"{peer} --openai-field n=2", says="other settings (fields {'n': 8}, not {'n': 2})")
    server.reset()
    server.script = lambda body: completion("FINAL ANSWER: 4")
    hdflow_eval(f"{peer} --retry-errors --api-key its-own")
    assert (len(server.bodies), summary()["org/tiny"]["right"]) == (4, 4)
    assert set(server.keys) == {"Bearer its-own"}


def test_a_peer_is_asked_again_after_a_429_alone(hdflow_eval, server, write_rows, summary):
    write_rows([{"problem": f"Say {number}", "answer": "4"} for number in range(3)])
    unmetered = {"choices": [{"message": {"content": "FINAL ANSWER: 4"}}]}
    replies = [refusal(429, "Later."), unmetered, refusal(503, "Down."), HTMLResponse("<p>Sign in")]
    server.script = lambda _: replies.pop(0)
    hdflow_eval(f"problems.jsonl --openai-url {server.url}/v1 --concurrency 1 --out run")
    assert [summary()["org/tiny"][name] for name in ("right", "errors")] == [1, 2]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        hdflow_eval(f"problems.jsonl --openai-url {url} --openai-model m --out other", says="Cannot reach")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("problems.jsonl", "Give --out"),
        ("absent.csv --out run", "absent.csv is no file, run folder or benchmark"),
        ("{run} --mode quick", "mode is 'quick'"),
        ("{run} --option trails=3", "options.trails"),
        ("{run} --option trials", "not NAME=VALUE"),
        ("{run} --subset other", "matches none of s/0, s/1"),
        ("{run} --out .", "would overwrite problems.jsonl"),
        ("{run} --regrade", "name only run folders"),
        ("{run} --url localhost:80", "is not a URL"),
        ("{run} --url {url}/wrong", "answered 404"),
        ("problems.jsonl --out run --openai-url {url}/wrong", "names no model"),
        ("problems.jsonl --export problems.jsonl", "is a source too"),
        ("math --out run", "no pinned address"),
        ("gsm8k:dev --out run", "only test, train"),
        ("gsm8k --paper --out run", "did not use `gsm8k`"),
    ],
)
def test_a_mistake_is_explained(hdflow_eval, run, server, arguments, says):
    hdflow_eval(arguments.format(run=run, url=server.url), says=says)
    assert not server.bodies


def test_a_run_does_not_go_on_with_another_model(hdflow_eval, run, server, summary):
    def serve(model):
        server.script = lambda body: {"answer": "0", "usage": {"by_model": {model: {"completion_tokens": 1}}}}

    serve("old")
    hdflow_eval(f"{run} --sample 2")
    serve("new")
    hdflow_eval(run, says="has results of auto from old, and the service now answers with new")
    serve("old")
    hdflow_eval(run)
    assert summary()["auto"]["completion_tokens_by_model"] == {"old": 1}
