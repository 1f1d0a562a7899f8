"""Whose rows they are, how much they may take, and how they leave."""

import json
from urllib.parse import urlsplit

import pytest

from hdflow import APIError, Client
from tests.support import RedisServer
from tests.support.learning import publish, tickets


def as_key(key):
    return {"Authorization": f"Bearer {key}"}


def test_only_a_publisher_changes_what_is_shared(service, learn):
    stack = service(accounts=True, shared=["ann", "bob"], publishers=["ann"])
    learn(stack, tickets(20), key="bob", says="publishers")
    learn(stack, tickets(20))
    versions = {key: stack.http.get("/presets/tickets", headers=as_key(key)).json()["version"] for key in ("bob", "cy")}
    assert versions == {"bob": 1, "cy": None}
    for method, part, body in [
        ("POST", "rows", {"rows": []}),
        ("DELETE", "rows", None),
        ("DELETE", "rows/any", None),
        ("PUT", "unpublished", None),
        ("POST", "versions", {"id": "a", "task": "b"}),
        ("POST", "versions/1/restore", None),
    ]:
        assert (
            stack.http.request(method, f"/presets/tickets/{part}", json=body, headers=as_key("bob")).status_code == 403
        )


def test_nobody_publishes_what_is_shared_unless_named(service):
    assert not service(accounts=True, shared=True).http.get("/presets/tickets").json()["may_publish"]


def test_rows_outlive_redis_and_can_be_exported_and_deleted(service, learn, tmp_path):
    with RedisServer(tmp_path) as server:
        stack = service(settings={"redis_url": server.url})
        learn(stack, rows := tickets(140))
        server.stop()
        server.start()
        stack.workers[0].stop()
        stack.add_worker()
        assert stack.client.solve("parcel courier late box", model="tickets").decision == "accept"
        learn(stack, (), "--export", "rows.jsonl")
        exported = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
        assert [(row["problem"], row["answer"]) for row in exported[:-1]] == rows
        assert exported[-1]["served"]["answer"] == "delivery"
        learn(stack, (), "--delete-all")
        assert stack.redis.keys("*shel*") == []
        assert stack.client.solve("parcel courier late box", model="tickets").preset_version is None


def test_an_export_reads_back_and_its_corrections_only_teach(service, learn):
    stack = service()

    def kept():
        items = stack.http.get("/presets/tickets/rows").json()["items"]
        return [(row["problem"], row["feedback"]["answer"], row["is_held_out"]) for row in items]

    learn(stack, tickets(12))
    from_file, corrections = kept(), tickets(12, seed=1)
    for text, label in corrections:
        stack.client.feedback(stack.client.solve(text, model="tickets").id, answer=label)
    stack.client.solve("never reviewed", model="tickets")
    stack.client.feedback(stack.client.solve("another task", model="tickets", labels=["a", "b"]).id, answer="a")
    for flags in (["--export", "rows.jsonl"], ["--delete-all"], ["rows.jsonl"]):
        learn(stack, (), *flags)
    assert kept() == [*from_file, *((text, label, False) for text, label in corrections)]


def test_a_row_that_no_job_could_carry_is_refused(service):
    rows = [{"problem": "a", "documents": ["x" * 11], "answer": "billing"}]
    reply = service(settings={"max_document_chars": 10}).http.post("/presets/tickets/rows", json={"rows": rows})
    assert reply.json()["error"]["param"] == "rows.0.documents"


def test_at_the_limit_labelled_rows_stay_and_the_oldest_others_go(service):
    stack = service(settings={"engine_context": 100_000, "max_learnt_mb": 1}, mode="fast")

    def add(*marks):
        rows = [{"problem": mark * 99_000, "answer": "billing"} for mark in marks]
        return stack.http.post("/presets/tickets/rows", json={"rows": rows})

    assert add(*"abcdefghi").status_code == add(*"abc").status_code == 204
    assert "HDFLOW_MAX_LEARNT_MB" in add(*"jk").json()["error"]["message"]
    ids = [stack.client.solve(f"{'x' * 10_000} {at}", model="tickets").id for at in range(30)]
    kept = [item["id"] for item in stack.http.get("/presets/tickets/review").json()["items"]]
    assert 15 < len(kept) < 30 and {*kept} == {*ids[-len(kept) :]}
    assert stack.http.get("/presets/tickets").json()["labelled"] == 9


def test_presets_leave_half_of_redis_to_jobs(service, tmp_path):
    with RedisServer(tmp_path, "--maxmemory", "8mb") as server:
        stack = service(settings={"redis_url": server.url})
        assert "half" in stack.http.put("/presets/tickets/unpublished", content=b"x" * (4 * 2**20 + 1)).text


def test_five_versions_are_kept_with_their_data(service):
    stack = service()
    for at in range(7):
        status = publish(stack, "tickets", bytes([at]) * 1000)
    assert ([each["number"] for each in status["versions"]], status["bytes"]) == ([7, 6, 5, 4, 3], 5000)
    assert stack.http.post("/presets/tickets/versions", json={"id": "other", "task": ""}).status_code == 409


def test_deleting_a_response_deletes_its_row(service):
    stack = service()
    id = stack.http.post("/v1/responses", json={"model": "tickets", "input": "invoice"}).json()["id"]
    assert stack.http.get("/presets/tickets").json()["rows"] == 1
    stack.http.delete(f"/v1/responses/{id}").raise_for_status()
    assert stack.http.get("/presets/tickets").json()["rows"] == 0


def test_an_account_never_meets_anothers_rows(service, learn):
    stack = service(accounts=True, labels=None, mode="fast")
    learn(stack, [("The invoice of Ann's secret?", "1")])
    anns = stack.client.solve("invoice?", model="tickets")
    assert "secret" in stack.client.trace(anns.id).model_dump_json()
    with Client(stack.url, "bob") as bob:
        bobs = bob.solve("invoice?", model="tickets")
        assert bobs.preset_version is None and "secret" not in bob.trace(bobs.id).model_dump_json()
        with pytest.raises(APIError, match="no job"):
            bob.feedback(anns.id, correct=False)
    for part in ("rows", "review"):
        items = stack.http.get(f"/presets/tickets/{part}", headers=as_key("bob")).json()["items"]
        assert [item["id"] for item in items] == [bobs.id]
    stack.http.delete("/presets/tickets/rows", headers=as_key("bob")).raise_for_status()
    assert stack.http.get("/presets/tickets").json()["rows"] == 2


def test_a_program_reaches_neither_redis_nor_the_progress_of_learning(service, learn, tmp_path):
    stack = service(others={"plain": {"mode": "fast"}})
    learn(stack, tickets(20))
    check = f"""
import os, socket
def check(answer):
    refused = 0
    for reach in (lambda: os.listdir({str(tmp_path / "cache/hdflow/learning")!r}),
                  lambda: socket.create_connection(("127.0.0.1", {urlsplit(stack.redis_url).port}), 1)):
        try:
            reach()
        except PermissionError:
            refused += 1
    return refused == 2
"""
    assert stack.client.solve("What is it?", model="plain", check=check).verified_by == "check"
