"""Modes with fields of their own, replies that mark no answer, and runs that are published without their text."""

import json
import runpy
import sys
from pathlib import Path

import pytest

from hdflow_lab.evaluation.replies import answer_in
from hdflow_lab.graders import grade
from hdflow_lab.problems import Problem
from tests.lab.servers import call, failure

SECRET = "marmalade"
ROWS = [{"problem": f"Count {SECRET} {number}", "answer": 1, "subject": f"s/{number % 2}"} for number in range(4)]


@pytest.fixture
def run(server, write_rows):
    write_rows(ROWS)
    return f"problems.jsonl --url {server.url}"


def test_each_mode_has_fields_of_its_own(hdflow_eval, run, server, summary):
    modes = "--mode fast,thinker=FAST:thinking=on:thinking-tokens=1536 --mode auto:min_confidence=0.9 --mode @org:sure"
    hdflow_eval(f"{run} --sample 1 --concurrency 1 --thinking off --option trials=3 {modes} --out run")

    names = ("mode", "model", "thinking", "min_confidence", "options")
    assert [[body.get(name) for name in names] for body in server.bodies] == [
        ["fast", None, "off", None, {"trials": 3}],
        ["fast", None, "on", None, {"trials": 3, "thinking_tokens": 1536}],
        ["auto", None, "off", 0.9, {"trials": 3}],
        [None, "org:sure", "off", None, {"trials": 3}],
    ]
    assert list(summary()) == ["fast", "thinker", "auto:min_confidence=0.9", "@org:sure"]
    again = f"{run} --sample 1 --thinking off --option trials=3 --out run --mode"
    hdflow_eval(f"{again} thinker=fast:thinking=on", says="other fields for thinker")
    hdflow_eval(f"{again} fast:thinks=on", says="thinks is not one of thinking")
    hdflow_eval(f"{again} fast:thinking=much", says="thinking is 'much'")
    hdflow_eval(f"{again} fast:on", says="is not [NAME=]MODE")


@pytest.mark.parametrize(
    ("gold", "reply", "right"),
    [
        ("391", "17 x 23 = 391.\n\nSo there are **391** pens.", True),
        ("391", "17 x 20 is 340, and 17 x 3 is 51. That makes 391 pens.", True),
        (
            "391",
            "**Step 1:** 340\n**Step 2:** 51\nIn all, 391.\n\nLet me know if you need 2 more! Shall I go on?",
            True,
        ),
        ("391", "There are **391** pens.\n\nThat is 340 and 51.", True),
        ("391", "391\n\nThat is 340 and 51.", True),
        ("391", "**Solution**\n\\[\n17 \\times 23 = 391\n\\]", True),
        ("Paris", "It lies on the Seine.\n**Paris** is the city.", True),
        ("no", "No, it is not.\nNine is three times three.", True),
        ("391", "17 x 23 = 391.\nWith the spares, there are **393** pens.", False),
        ("391", "Hard to say.\nIt is **391** or 392.", False),
    ],
)
async def test_a_reply_is_graded_on_what_it_concludes(gold, reply, right):
    problem = Problem(problem="17 boxes of 23 pens?", answer=gold)
    assert await grade(problem, answer_in(reply, problem), None) is right


def test_direct_is_graded_on_its_reply_unless_that_was_cut_off(hdflow_eval, run, server, summary):
    def script(body):
        ending = "length" if body["problem"].endswith("0") else "stop"
        return {"events": [call("3 - 2 = 1.\n\nSo there is 1 jar.", "direct", finish_reason=ending)]}

    server.script = script
    hdflow_eval(f"{run} --mode direct --out run")
    assert [summary()["direct"][name] for name in ("right", "unanswered")] == [3, 1]


def test_a_gold_date_whose_order_nothing_settles_is_named(hdflow_eval, server, write_rows, summary):
    asked = ["As DD/MM/YYYY, the day after 2024-04-03", "The day of 2024-04-03"]
    write_rows([{"problem": problem, "answer": "03/04/2024"} for problem in asked])
    output = hdflow_eval(f"problems.jsonl --url {server.url} --out run")
    assert "problems.jsonl, line 2: the answer 03/04/2024 may have its day or its month first" in output
    assert summary()["auto"]["right"] == 1


def talkative(body):
    if body["problem"].endswith("3"):
        return failure("engine_error") | {"error": {"message": SECRET, "type": "server_error"}}
    answer = "1" if body["mode"] == "auto" else f"Of {SECRET},\nthere is 1"
    verdict = {"type": "verdict", "trial": "t", "by": "self", "answer": answer, "passed": True, "call": 1}
    return {
        **{"answer": answer, "confidence": 0.8, "rung": 2, "model": "small", "usage": {"completion_tokens": 9}},
        **{"explanation": SECRET, "warnings": [{"code": "cut_off", "message": SECRET}]},
        "candidates": [{"answer": answer, "support": 1, "methods": ["chain"]}],
        "events": [call(body["problem"]), verdict | {"reason": SECRET}],
    }


def test_a_published_run_has_no_text_and_gives_the_same_figures(hdflow_eval, run, server, summary, tmp_path):
    server.script = talkative
    hdflow_eval(f"{run} --mode fast,auto --out run --publish live")
    hdflow_eval("run --publish later")
    for copy in ("live", "later"):
        hdflow_eval(copy)
        assert summary(copy) == summary()
        assert not [file for file in (tmp_path / copy).rglob("*.*") if SECRET in file.read_text()]
    assert summary()["fast"]["right"] == 3
    kept = json.loads((tmp_path / "later/results/auto.jsonl").read_text().splitlines()[0])["result"]
    assert [kept[name] for name in ("answer", "confidence", "rung", "model")] == ["1", 0.8, 2, "small"]

    hdflow_eval("live --regrade", says="has no text to run or grade")
    hdflow_eval(f"{run} --out live", says="has no text to run or grade")
    hdflow_eval("live --publish run", says="is a run with its text")
    hdflow_eval("run --publish .", says="would overwrite")


def test_the_docs_have_the_figures_that_the_published_runs_give(hdflow_eval, run, server, tmp_path, monkeypatch):
    def rebuild(*flags):
        monkeypatch.setattr(sys, "argv", ["results.py", *flags])
        runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/results.py"), run_name="__main__")

    rebuild("--check")

    server.script = talkative
    hdflow_eval(f"{run} --mode a|b=fast,auto --out run --publish benchmarks/results/jars")
    (page := tmp_path / "README.md").write_text(
        "Up\n<!-- results: jars modes first=2 -->\nOld\n<!-- /results -->\nDown"
    )
    with pytest.raises(SystemExit, match="has figures that its runs do not give"):
        rebuild("--root", ".", "--check")
    rebuild("--root", ".")
    rebuild("--root", ".", "--check")
    lines = page.read_text().splitlines()
    assert (lines[0], len(lines), lines[-1]) == ("Up", 10, "Down")
    assert lines[5].startswith("| a\\|b | 2 of 2 | 100.0% (34 to 100) | - | 9 |")

    page.write_text("<!-- results: jars modes only=auto -->\n<!-- /results -->")
    rebuild("--root", ".")
    assert [row.split()[1] for row in page.read_text().splitlines()[4:-2]] == ["auto"]


def test_a_stopped_run_is_reported_up_to_its_first_gap(hdflow_eval, run, summary, tmp_path):
    hdflow_eval(f"{run} --mode fast,auto --concurrency 1 --out run")
    lines = (results := tmp_path / "run/results/auto.jsonl").read_text().splitlines(keepends=True)
    results.write_text("".join(lines[:2] + lines[3:]))
    assert "--sample 2 reports on just those" in hdflow_eval("run")
    assert "unfinished" not in hdflow_eval("run --sample 2")
    assert [(mode["problems"], mode["right"]) for mode in summary().values()] == [(2, 1), (2, 1)]
    assert summary()["fast"]["against"]["auto"]["problems"] == 2


def test_a_run_carries_on_from_its_published_copy(hdflow_eval, run, server, summary, tmp_path):
    server.script = talkative
    hdflow_eval(f"{run} --mode fast --sample 2 --out run --publish copy")
    with (tmp_path / "copy/results/fast.jsonl").open("a") as results:
        results.write('{"problem": "torn by a kill')
    hdflow_eval(f"{run} --mode fast --out elsewhere --publish copy")
    assert len(server.bodies) == 4
    hdflow_eval("elsewhere --regrade")
    hdflow_eval("copy")
    assert summary("copy") == summary("elsewhere")
    assert summary("copy")["fast"]["right"] == 3
    hdflow_eval("run --publish copy", says="has results that run lacks")
