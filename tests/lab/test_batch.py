import csv
import datetime
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import openpyxl
import pytest
from fastapi.responses import JSONResponse
from typer.testing import CliRunner

from hdflow_cli.main import app
from tests.lab.servers import failure, refusal
from tests.support import Reply, eventually

ADDED = ["verified_by", "confidence", "prompt_tokens", "completion_tokens", "warnings", "error"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "\uff1d1"]


@pytest.fixture
def batch(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(arguments, says=None, url=server.url):
        result = CliRunner().invoke(app, ["batch", "--url", url, *arguments.split()], catch_exceptions=False)
        assert result.exit_code == (1 if says else 0), result.output
        assert (says or "") in result.output
        return result.output

    return run


def table(name, **how):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, **how))


def objects(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_the_same_rows_and_columns_come_out_in_order(batch, server):
    Path("in.csv").write_text('Orders\n;Question;Note;Note;Answer\n007;Say é;"a\nb";c;\n;;;;\n8;;x\n9;Say é;;;old\n')
    usage = {"prompt_tokens": 5, "completion_tokens": 2}
    server.script = lambda body: {"answer": "é", "verified_by": "agreement", "confidence": 0.91234567, "usage": usage}
    assert "3 rows to out.csv: 2 answered, 0 unanswered, 1 failed" in batch(
        "in.csv --column problem=question --out out.csv"
    )

    added = ["é", "agreement", "0.9123", "5", "2", "", ""]
    assert table("out.csv", delimiter=";") == [
        ["", "Question", "Note", "Note", "Answer", "hdflow_answer", *ADDED],
        ["007", "Say é", "a\nb", "c", "", *added],
        ["8", "", "x", "", "", "", "", "", "0", "0", "", "Not sent: the row has no problem."],
        ["9", "Say é", "", "", "old", *added],
    ]
    assert not any("mode" in body for body in server.bodies)


def test_json_keeps_its_values_as_they_were_typed(batch):
    row = '{"id": 12345678901234567890123, "Problem": "Say 1", "more": {"price": 0.10, "tags": [null, true]}'
    Path("in.jsonl").write_text(row + '}\n{"problem": "Say 2", "odd": "\\ud800"}')
    for out in ("out.jsonl", "out.json", "out.csv", "out.xlsx"):
        batch(f"in.jsonl --out {out}")
    assert Path("out.jsonl").read_text().startswith(row + ', "answer": "1"')
    assert json.loads(Path("out.json").read_text()) == objects("out.jsonl")
    first = ["12345678901234567890123", "Say 1", '{"price": 0.10, "tags": [null, true]}']
    assert table("out.csv")[1][:3] == first
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2][:3]] == first


def test_a_workbook_keeps_its_types_and_formats(batch):
    book = openpyxl.Workbook()
    for row in (["Day", "Share", "problem"], [datetime.datetime(2024, 4, 3), 0.25, "Say 007"]):
        book.active.append(row)
    book.active["B2"].number_format = "0%"
    book.save("in.xlsx")
    batch("in.xlsx --out out.xlsx")
    batch("in.xlsx --out out.jsonl")
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert [cell.value for cell in cells[:4]] == [datetime.datetime(2024, 4, 3), 0.25, "Say 007", "007"]
    assert cells[1].number_format == "0%"
    assert list(objects("out.jsonl")[0].values())[:2] == ["2024-04-03", 0.25]


def test_a_models_text_stays_text(batch, server, write_rows):
    answers = [*FORMULAS, "-2.5", "a\x07b", "x" * 40_000]
    write_rows([{"problem": str(at), "note": "=2"} for at in range(len(answers))])
    server.script = lambda body: {"answer": answers[int(body["problem"])]}
    batch("problems.jsonl --out out.csv")
    batch("problems.jsonl --out out.xlsx")

    assert [row[1:3] for row in table("out.csv")[1:-2]] == [["'=2", f"'{text}"] for text in FORMULAS] + [
        ["'=2", "-2.5"]
    ]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert {cell.data_type for cell in (*sheet["B"], *sheet["C"])} == {"s"}
    *_, bell, long = (cell.value for cell in sheet["C"])
    assert (sheet["C2"].value, bell, long[-28:]) == ("=1+1", "a\ufffdb", " [cut: a cell holds no more]")


def test_only_failed_new_and_edited_rows_are_paid_for_again(batch, server, write_rows):
    write_rows([{"problem": f"Say {number}"} for number in range(4)])
    plain, faults = server.script, {"Say 1": failure("engine_error"), "Say 2": refusal(422, "Too long.", "problem")}
    server.script = lambda body: faults.get(body["problem"]) or plain(body)
    batch("problems.jsonl --out out.jsonl")
    assert [row["error"] for row in objects("out.jsonl")] == [None, "It was engine_error.", "Too long.", None]

    server.script, server.bodies = plain, []
    write_rows([{"problem": f"Say {number}"} for number in (9, 3, 2, 1)])
    batch("problems.jsonl --out out.jsonl --retry-errors")
    assert [row["answer"] for row in objects("out.jsonl")] == ["9", "3", "2", "1"]
    assert sorted(body["problem"] for body in server.bodies) == ["Say 1", "Say 2", "Say 9"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_batch_loses_no_row_and_pays_for_none_twice(batch, server, write_rows, stop):
    write_rows([{"problem": f"Say {number}"} for number in range(6)])
    server.held = {"Say 2", "Say 3"}
    arguments = "problems.jsonl --out out.jsonl --concurrency 2"
    command = [sys.executable, "-m", "hdflow_cli", "batch", "--url", server.url, *arguments.split()]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            eventually(lambda: server.held <= server.followed)
        finally:
            process.send_signal(stop)
    server.held = set()
    batch(arguments)
    assert ([row["answer"] for row in objects("out.jsonl")], len(server.bodies)) == (list("012345"), 6)


def test_a_file_that_the_batch_did_not_write_is_left_alone(batch, server, write_rows):
    write_rows([{"problem": "Say 1"}])
    (out := Path("out.csv")).write_text("payroll")
    batch("problems.jsonl --out out.csv", says="out.csv exists, and a batch would overwrite it")
    assert (out.read_text(), server.bodies, Path("out.csv.progress").exists()) == ("payroll", [], False)

    out.write_text("")
    server.script = lambda _: out.write_text("saved meanwhile") and {"answer": "1"}
    batch("problems.jsonl --out out.csv", says="The answers so far are kept")
    batch("problems.jsonl --out out.csv", says="rename it")
    assert out.read_text() == "saved meanwhile"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_edits_to_the_answers_are_never_erased(batch, server, write_rows, name):
    write_rows([{"problem": "Say 1"}])
    batch(f"problems.jsonl --out {name}")
    write_rows([{"problem": "Say 1"}, {"problem": "Say 2"}])
    batch(f"problems.jsonl --out {name}")
    if (out := Path(name)).suffix == ".csv":
        out.write_text(out.read_text().replace('"2"', '"two"'))
    else:
        (book := openpyxl.load_workbook(out)).active["B3"] = "two"
        book.save(out)
    edited = out.read_bytes()
    batch(f"problems.jsonl --out {name}", says="To keep your edits, rename it")
    assert out.rename("edited").read_bytes() == edited
    assert "2 answered" in batch(f"problems.jsonl --out {name}")
    assert len(server.bodies) == 2


def test_a_newer_services_values_are_kept(batch, server, write_rows):
    write_rows([{"problem": "Say 1"}])
    job = {"id": "a", "status": "succeeded", "mode": "novel", "answer": "1", "verified_by": "novel"}
    server.script = lambda _: JSONResponse(job, 202)
    for _ in range(2):
        batch("problems.jsonl --out out.jsonl")
        assert objects("out.jsonl")[0]["verified_by"] == "novel"


def test_a_spent_quota_stops_it_once_the_open_rows_are_kept(batch, server, write_rows):
    write_rows([{"problem": f"Say {number}"} for number in range(4)])
    plain, server.held, refused = server.script, {"Say 0"}, []

    def script(body):
        if body["problem"] == "Say 0":
            return plain(body)
        refused.append(body["problem"])
        threading.Timer(0.2, server.held.clear).start()
        error = {"message": "No more today.", "type": "insufficient_quota", "code": "insufficient_quota"}
        return JSONResponse({"error": error}, 429, {"Retry-After": "40000"})

    server.script = script
    batch("problems.jsonl --out out.jsonl --concurrency 2", says="No more today.\nThe answers so far are kept.")
    assert refused == ["Say 1"]

    server.reset()  # By the next day the service has forgotten its jobs.
    batch("problems.jsonl --out out.jsonl")
    assert ([row["answer"] for row in objects("out.jsonl")], len(server.bodies)) == (list("0123"), 3)


def test_it_keeps_to_a_keys_limit_on_the_real_service(batch, make_stack, write_rows):
    stack = make_stack(api_keys=["key"], max_open_jobs=2)
    stack.engine.script(default=Reply("6 x 7 = 42.\n\nSo there are 42 jars.", delay_s=0.01))
    write_rows([{"problem": f"Jars {number}?"} for number in range(3)])
    batch("problems.jsonl --mode direct --api-key key --out out.jsonl", url=stack.url)
    rows = objects("out.jsonl")
    assert all("42" in row["answer"] for row in rows)
    assert sum(row["completion_tokens"] for row in rows) == stack.engine.usage.completion_tokens


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("problems.jsonl --out out.pdf", "must end in one of .csv"),
        ("problems.jsonl --out problems.jsonl", "the file of problems itself"),
        ("problems.jsonl --out out.csv", "give --column problem=HEADING"),
        ("problems.jsonl --out out.csv --column question=problem", "question is not one of problem"),
        ("problems.jsonl --out out.csv --column problem=question --mode quick", "mode is 'quick'"),
        ("absent.csv --out out.csv", "No such file"),
    ],
)
def test_a_mistake_is_explained_before_any_token_is_spent(batch, server, write_rows, arguments, says):
    write_rows([{"question": "Say 1"}])
    batch(arguments, says=says)
    assert not server.bodies


@pytest.mark.parametrize("edit", [{"check": "def check(a): return False"}, {"tests": "pass"}, {"labels": ["a", "b"]}])
def test_a_row_whose_check_or_task_was_edited_is_answered_anew(batch, server, write_rows, edit):
    server.script = lambda body: {"answer": str(len(server.bodies))}
    for second in ({}, edit, edit):
        write_rows([{"problem": "p"}, {"problem": "q", **second}])
        batch("problems.jsonl --out out.jsonl --concurrency 1")
    assert [row["answer"] for row in objects("out.jsonl")] == ["0", "2"]
