"""Labels, records, documents and proposed answers, through `hdflow eval`, `batch` and `calibrate`."""

import csv
import json
import random
from math import prod
from pathlib import Path

import openpyxl
import pytest

from hdflow_lab.errors import LabError
from hdflow_lab.labels_file import read_labels
from hdflow_lab.problem_file import read_problems
from hdflow_worker import chance, read_policy
from tests.lab.running import output_of
from tests.lab.servers import completion, failure

PROPERTIES = {"Shop": {"type": "string"}, "total": {"type": "number"}}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["Shop", "total"]}


@pytest.fixture
def hdflow(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    Path("schema.json").write_text(json.dumps(SCHEMA))
    return lambda arguments, says=None: output_of(arguments.replace("URL", server.url).split(), says)


def as_record(value, **confidences):
    fields = {f"/{name.replace('__', '/')}": {"confidence": sure} for name, sure in confidences.items()}
    return {"answer": json.dumps(value), "value": value, "fields": fields, "confidence": min(confidences.values())}


@pytest.mark.parametrize("command", ["eval --out run", "batch --out out.csv"])
def test_flags_go_with_every_row_and_a_column_wins(hdflow, server, write_rows, command):
    Path("how.txt").write_text("Be brief.\n")
    Path("terms.txt").write_bytes("Caf\u00e9 terms\r\n".encode("utf-16"))
    own = {"labels": {"x": "Ex", "y": ""}, "documents": "Its own.", "proposed_answer": "x", "instructions": "Now."}
    write_rows([{"problem": "Say A", "answer": "a"}, {"problem": "Say x", "answer": "x", **own}])
    run = f"{command} problems.jsonl --url URL --instructions how.txt --document terms.txt"
    hdflow(f"{run} --labels A,B")

    sent = {body["problem"]: {name: body.get(name) for name in own} for body in server.bodies}
    documents = [{"id": "terms.txt", "text": "Caf\u00e9 terms\n"}]
    assert sent == {
        "Say A": {"labels": ["A", "B"], "documents": documents, "proposed_answer": None, "instructions": "Be brief."},
        "Say x": own | {"documents": ["Its own."]},
    }
    assert server.bodies[0].get("metadata") == ({"held_out": "eval"} if "eval" in command else None)
    hdflow(f"{run} --labels A,B,C", says="other settings (labels")


@pytest.mark.parametrize(
    ("flags", "row", "says"),
    [
        ("--labels a,a", {}, '--labels is not usable: must not have "a" twice'),
        ("--labels lables.txt", {}, "Cannot read lables.txt"),
        ("--instructions promt.md", {}, "Cannot read promt.md"),
        ("--document .", {}, "is a folder"),
        ("--labels b,c", {}, "line 1: the answer 'a' is not one of the labels"),
        ("--schema schema.json", {}, "the schema asks for a JSON object"),
        ("", {"labels": "bug, urgent"}, "If the column is your own, give --column labels="),
        ("", {"answer": None, "documents": "Text."}, "write false under `found`"),
    ],
)
def test_bad_input_is_named_before_any_job(hdflow, server, write_rows, flags, row, says):
    write_rows([{"problem": "p", "answer": "a", **row}])
    hdflow(f"eval problems.jsonl --url URL --out run {flags}", says=says)
    assert not server.bodies


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("l.txt", "Labels:\r\n- late, lost\r\n\r\n- 2\r\n", ["late, lost", "2"]),
        ("l.txt", "late, 2\n", ["late", "2"]),
        ("l.json", '{"labels": ["late", 2]}', ["late", "2"]),
        ("l.json", '[{"label": "late", "description": "Not here"}, {"label": 2}]', {"late": "Not here", "2": ""}),
        ("l.csv", "Ours\nLabel;Description\nlate;Not here\n2;\n", {"late": "Not here", "2": ""}),
    ],
)
def test_a_file_of_labels(tmp_path, name, content, labels):
    (tmp_path / name).write_text(content, encoding="utf-8-sig")
    assert read_labels(tmp_path / name) == labels


def test_a_record_may_have_a_column_for_each_field(tmp_path):
    (path := tmp_path / "in.csv").write_text('problem,shop,Total\np,007,"$1,200.50"\n')
    [problem] = read_problems(path, shared={"answer_schema": SCHEMA})
    assert (problem.grader, json.loads(problem.answer)) == ("json", {"Shop": "007", "total": 1200.5})
    for total, says in ("lots", '`total` is "lots", which is no number'), ("2.500", "2.500 is ambiguous"):
        path.write_text(f"problem;shop;Total\np;007;{total}\n")
        with pytest.raises(LabError, match=says):
            read_problems(path, shared={"answer_schema": SCHEMA})
    path.write_text("problem,instructions\np,Stir.\n")
    [problem] = read_problems(path, shared={"answer_schema": {"properties": {"instructions": {}}}})
    assert (problem.answer, list(problem.inputs)) == ('{"instructions": "Stir."}', ["answer_schema"])


def test_one_question_about_other_documents_is_not_excluded(hdflow, write_rows):
    rows = [{"problem": "Who?", "answer": name, "documents": [f"{name} did."]} for name in ("Al", "Bo")]
    hdflow(f"eval {write_rows(rows)} --exclude {write_rows(rows[:1], 'seen.jsonl')} --export rest.jsonl")
    assert [problem.answer for problem in read_problems(Path("rest.jsonl"))] == ["Bo"]


def test_fields_and_refusals_have_figures_which_publishing_keeps(hdflow, server, write_rows, summary):
    golds = [{"problem": name, "answer": {"Shop": "Mill", "total": 4}, "subject": "bills"} for name in "abc"]
    asked = [{"problem": name, "found": False} for name in "de"] + [{"problem": name, "answer": 1} for name in "fgh"]
    write_rows(golds + [row | {"documents": ["SECRET"]} for row in asked])
    Path("terms.txt").write_text("SECRET")
    no, yes = {"found": False, "confidence": 0.8}, {"found": True, "answer": "2"}
    results = {
        "a": as_record({"total": 4.0, "Shop": "Mill"}, Shop=0.9, total=0.8),
        "b": as_record({"total": 5, "Shop": "Mill"}, Shop=0.2, total=0.3),
        "c": failure("engine_error"),
    }
    server.script = lambda body: (results | {"d": no, "e": yes, "f": no, "g": yes, "h": yes})[body["problem"]]
    run = "eval problems.jsonl --url URL --document terms.txt --publish copy --out"
    assert "Unanswerable ones refused" in hdflow(f"{run} run")

    figures = summary()["auto"]
    assert figures["right"] == 2
    counts = {name: (field["right"]["count"], field["right"]["of"]) for name, field in figures["fields"].items()}
    assert counts == {"all": (3, 6), "/Shop": (2, 3), "/total": (1, 3)}
    assert [field["confidence"]["auroc"] for field in figures["fields"].values()] == [pytest.approx(2 / 3), None, 1]
    assert figures["fields"]["/total"]["confidence"]["calibration_error"] == pytest.approx((0.2 + 0.3) / 2)
    assert [share["share"] for share in figures["refusals"].values()] == [1 / 2, 2 / 3]

    assert not any("SECRET" in file.read_text() for file in Path("copy").rglob("*.json*"))
    hdflow("eval copy --out again")
    hdflow(f"{run} restored")
    for folder in ("again", "restored"):
        assert [summary(folder)["auto"][name] for name in ("fields", "refusals")] == [
            figures["fields"],
            figures["refusals"],
        ]
    assert len(server.bodies) == 8


def test_another_server_gets_the_task_as_one_constrained_call(hdflow, server, write_rows, summary):
    rows = [
        {"problem": "Which?", "answer": "b", "labels": ["a", "b"]},
        {"problem": "Who?", "found": False, "documents": ["It rains."]},
    ]
    write_rows(rows)
    server.script = lambda body: completion(
        '{"label": "b"}' if "response_format" in body else "FINAL ANSWER: Not in the documents."
    )
    hdflow("eval problems.jsonl --openai-url URL/v1 --openai-name peer --instructions Think. --out run")
    assert summary()["peer"]["right"] == 2
    assert all(body["messages"][0] == {"role": "system", "content": "Think."} for body in server.bodies)
    assert any("It rains." in body["messages"][1]["content"] for body in server.bodies)


def test_a_batch_has_a_column_for_each_field_and_its_confidence(hdflow, server):
    Path("in.csv").write_text("problem,Total\na,own\nb,\nc,\n")
    value = {"total": 10**16 + 1, "seller": {"city": "=1+1"}, "items": ["x", "y"]}
    quote = {"document": "terms.txt", "start": 0, "end": 2, "quote": "Hi"}
    results = {
        "a": as_record(value, total=0.9, seller__city=0.8, items__0=0.7, items__1=0.6)
        | {"decision": "accept", "found": True, "evidence": [quote]},
        "b": as_record({"total": 2, "seller": None, "items": []}, total=0.5, seller=0.4, items=0.3),
        "c": {"found": False, "confidence": 0.75, "decision": "review"},
    }
    server.script = lambda body: results[body["problem"]]
    assert "2 answered, 0 unanswered, 0 failed, 1 not in the documents" in hdflow("batch in.csv --url URL --out o.csv")

    header, *rows = csv.reader(Path("o.csv").read_text().splitlines())
    assert dict(zip(header[9:], zip(*(row[9:] for row in rows), strict=True), strict=True)) == {
        "decision": ("accept", "", "review"),
        "found": ("true", "", "false"),
        "evidence": ("terms.txt: Hi", "", ""),
        "hdflow_total": ("10000000000000001", "2", ""),
        "total_confidence": ("0.9", "0.5", ""),
        "seller.city": ("'=1+1", "", ""),
        "seller.city_confidence": ("0.8", "0.4", ""),
        "items": ('["x", "y"]', "[]", ""),
        "items_confidence": ("0.6", "0.3", ""),
    }
    assert rows[2][2:5] == ["", "", "0.75"]
    hdflow("batch in.csv --url URL --out o.jsonl")
    assert json.loads(Path("o.jsonl").read_text().splitlines()[0])["evidence"] == [quote]
    hdflow("batch in.csv --url URL --out o.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("o.xlsx").active[2][11:13]] == [
        "terms.txt: Hi",
        str(10**16 + 1),
    ]


def test_calibrate_fits_the_scores_of_an_evaluation(hdflow, server, write_rows):
    rng = random.Random(0)
    signs = [rng.choice([-1, 1]) for _ in range(120)]
    totals = [4 if rng.random() < 0.5 + 0.4 * sign else 5 for sign in signs]
    write_rows([{"problem": str(number), "answer": {"total": 4}} for number in range(120)])

    def scored(body):
        features = {"base": 1, "telling": signs[int(body["problem"])], "noise": rng.choice([-1, 1])}
        scoring = {"kind": "record", "features": {"/total": features}}
        return as_record({"total": totals[int(body["problem"])]}, total=0.5) | {"scoring": scoring, "model": "m"}

    server.script = scored
    hdflow("eval problems.jsonl --url URL --out run --concurrency 1")
    assert "record         120     120" in hdflow("calibrate run --out policy.json")
    [(kind, weights)] = read_policy(Path("policy.json")).scores.items()
    assert (kind, weights["telling"], weights["noise"]) == (
        "record",
        pytest.approx(2.2, abs=0.7),
        pytest.approx(0, abs=0.5),
    )


@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_calibrate_passes_up_a_share_of_records_by_the_small_models_own_confidence(hdflow, server, write_rows, share):
    write_rows([{"problem": str(number), "answer": {"total": 4, "tax": 1}} for number in range(40)])

    def own(number):
        return {"/total": {"base": 1, "read": number / 10}, "/tax": {"base": 1, "read": 2}}

    def scored(body):
        features = own(number := int(body["problem"]))
        features["/total"] |= {"larger": 8} if number < 8 else {}
        scoring = {"kind": "record", "features": features}
        return as_record({"total": 4 + (number % 5 == 4), "tax": 1}, total=0.5) | {"scoring": scoring, "model": "m"}

    server.script = scored
    hdflow("eval problems.jsonl --url URL --out run --concurrency 1")
    assert f"about {share:.0%} of such problems" in hdflow(f"calibrate run --pass-up {share} --out policy.json")
    policy = read_policy(Path("policy.json"))
    confidences = [prod(chance(policy.scores["record"], each) for each in own(n).values()) for n in range(40)]
    assert sum(each < policy.pass_up_below for each in confidences) == 40 * share


@pytest.mark.parametrize("command", ["eval", "calibrate", "calibrate --url URL", "replay"])
def test_an_archive_or_a_folder_is_told_what_is_needed(hdflow, command):
    Path("archive/worker").mkdir(parents=True)
    Path("archive/worker/jobs-1.jsonl.gz").touch()
    for source in ("archive", "archive/worker/jobs-1.jsonl.gz"):
        assert "This command needs a" in hdflow(f"{command} {source} --out out", says="is a worker's archive")
    hdflow(f"{command} . --out out", says=". is a folder, with schema.json. This command needs a")
