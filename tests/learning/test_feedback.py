"""Feedback, the review queue, and audits."""

from types import SimpleNamespace

import pytest

from hdflow import APIError
from hdflow.learning import Form
from tests.support import metric
from tests.support.learning import tickets


def status(stack):
    return stack.http.get("/presets/tickets").json()


def waiting(stack, **query):
    return stack.http.get("/presets/tickets/review", params=query).json()


def test_feedback_outlives_the_job_and_can_be_corrected(service):
    stack = service()
    job = stack.client.solve("invoice", model="tickets")
    stack.redis.delete(*stack.redis.keys(f"*{job.id}"))
    [item] = waiting(stack)["items"]
    assert (item["id"], item["problem"], item["answer"]) == (job.id, "invoice", "billing")

    for said, correct, answer in [
        ({"correct": True}, True, "billing"),
        ({"correct": False}, False, None),
        ({"answer": "Billing "}, True, "billing"),
        *[({"answer": "account"}, False, "account")] * 2,
    ]:
        reply = stack.http.post(f"/solve/{job.id}/feedback", json=said)
        assert reply.json() == {"id": job.id, "correct": correct, "answer": answer}
    assert [status(stack)[name] for name in ("rows", "labelled", "waiting")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ({}, "Give correct"),
        ({"correct": "no"}, "boolean"),
        ({"answer": "refunds"}, "not one of the labels"),
        ({"answer": None}, "documents"),
        ({"answer": "billing", "correct": False}, "job's own"),
    ],
)
def test_bad_feedback_is_refused(service, said, words):
    stack = service()
    reply = stack.http.post(f"/solve/{stack.client.solve('invoice', model='tickets').id}/feedback", json=said)
    assert (reply.status_code, words in reply.json()["error"]["message"]) == (422, True)
    assert status(stack)["waiting"] == 1


@pytest.mark.parametrize(
    ("fields", "one", "other", "agree"),
    [
        ({}, "2.50", "2.5", True),
        ({}, "486", "$486", True),
        ({}, "$1,200", "1200", True),
        ({}, "486", "$487", False),
        ({}, "Ada Renn", "ada renn.", True),
        ({"answer_schema": {"type": "object"}}, {"shop": "Nord, Ltd."}, {"shop": "NORD LTD"}, True),
        ({"labels": ["3.1", "3.10"]}, "3.10", "3.1", False),
        ({"answer_schema": {"type": "object"}}, {"release": "3.10"}, {"release": "3.1"}, False),
        ({"answer_schema": {"type": "object"}}, {"total": 9.0, "to": "A  B"}, {"to": "A B", "total": 9}, True),
        ({"answer_schema": {"type": "object"}}, {"paid": True}, {"paid": False}, False),
    ],
)
def test_an_audit_forgives_the_spellings_that_certifying_does(fields, one, other, agree):
    assert Form.of(fields).agree(one, other) == agree


def test_another_spelling_is_right_unless_the_person_says_otherwise(service):
    stack = service(labels=None, mode="fast")
    stack.engine.script(default="FINAL ANSWER: $486")
    path = f"/solve/{stack.client.solve('What is the fee?', model='tickets').id}/feedback"
    assert stack.http.post(path, json={"answer": "486"}).json()["correct"] is True
    assert stack.http.post(path, json={"answer": "486", "correct": False}).json()["correct"] is False


def test_nothing_is_kept_without_learn_or_of_a_held_out_job(service):
    stack = service(others={"plain": {"precision": 0.9}})
    jobs = [stack.client.solve("secret", model="plain"), stack.client.solve("secret")]
    jobs.append(stack.client.solve("secret", model="tickets", metadata={"held_out": "eval"}))
    for job in jobs:
        with pytest.raises(APIError, match="No preset has kept"):
            stack.client.feedback(job.id, correct=True)
    assert stack.redis.keys("*:rows") == []
    assert stack.http.post("/solve/unknown/feedback", json={"correct": True}).status_code == 404


def test_the_queue_is_paged_while_it_is_worked_through(service):
    stack = service(mode="fast")
    ids, seen, after = {stack.client.solve(f"bill {at}", model="tickets").id for at in range(7)}, [], 0
    while after is not None:
        page = waiting(stack, limit=3, after=after)
        seen, after = seen + [item["id"] for item in page["items"]], page["next"]
        stack.client.feedback(seen[-1], correct=True)
    assert sorted(seen) == sorted(ids)


def test_audits_stop_a_version_and_only_later_rows_certify_the_next(service, learn):
    stack = service(audit=1)
    learn(stack, tickets(140))
    learn(stack, tickets(10, seed=2))
    assert status(stack)["version"] == 2
    counted = metric(stack.url, "hdflow_preset_jobs_total", preset="tickets", decision="accept", rung="0")
    jobs = [stack.client.solve("parcel courier late box", model="tickets") for _ in range(15)]
    assert [item["decision"] for item in waiting(stack)["items"]] == ["accept"] * 15
    for at, job in enumerate(jobs):
        assert status(stack)["accepting"]
        stack.client.feedback(job.id, correct=at < 10)
    now = status(stack)
    assert (now["stopped"], now["audits"], now["audited_accuracy"]) == (True, 15, pytest.approx(2 / 3))
    result = stack.client.solve("parcel courier late box", model="tickets")
    assert (result.decision, result.warnings[0].message) == ("review", now["reason"])
    assert "5 of 5" in now["reason"]
    assert metric(stack.url, "hdflow_preset_stopped", preset="tickets") == 1
    assert metric(stack.url, "hdflow_preset_jobs_total", preset="tickets", decision="accept", rung="0") == counted + 15

    stack.client.feedback(jobs[-1].id, correct=True)
    assert status(stack)["accepting"], "that audit was a slip"
    stack.client.feedback(jobs[-1].id, correct=False)
    assert "too few" in learn(stack)
    learn(stack, tickets(140, seed=1))
    assert status(stack)["accepting"]

    assert "Audits found" in learn(stack, (), "--restore", "1"), "it was certified before the drift too"
    assert stack.client.solve("parcel courier late box", model="tickets").decision == "review"
    assert status(stack)["stopped"]


def test_complaints_and_corrections_teach_but_never_certify(service, learn):
    stack = service()
    learn(stack, tickets(140))
    held_out = status(stack)["versions"][0]["held_out"]
    for at in range(12):
        job = stack.client.solve(f"depot van depot van {at}", model="tickets")
        stack.client.feedback(job.id, answer="billing")
    assert (status(stack)["audits"], status(stack)["accepting"]) == (0, True)
    learn(stack)
    assert status(stack)["versions"][0]["held_out"] == held_out
    assert stack.client.solve("van depot van depot 99", model="tickets").answer == "billing"


def test_feedback_out_of_turn_certifies_nothing_until_the_queue_reaches_it(service, learn, monkeypatch):
    monkeypatch.setattr("hdflow_worker.learning.lesson.random", SimpleNamespace(random=lambda: 0))
    stack = service(labels=["billing", "other"], precision=0.7)
    texts = dict(tickets(36))
    jobs = {stack.client.solve(text, model="tickets").id: label == "billing" for text, label in texts.items()}
    for praised in filter(jobs.get, jobs):
        stack.client.feedback(praised, correct=True)
    assert "review queue" in learn(stack, [("invoice", "billing"), ("fee", "billing"), ("tax bill", "billing")])
    assert not status(stack)["accepting"]

    for item in waiting(stack)["items"][1:]:
        stack.client.feedback(item["id"], answer="other")
    learn(stack)
    assert status(stack)["versions"][0]["held_out"] >= 36, "the one that was skipped counts too"


@pytest.mark.parametrize(("step", "held_out"), [(1, 10), (2, 0)])
def test_a_sample_whose_skipped_rows_have_gone_certifies_nothing(service, learn, monkeypatch, step, held_out):
    monkeypatch.setattr("hdflow_worker.learning.lesson.random", SimpleNamespace(random=lambda: 0))
    stack = service(settings={"max_learnt_mb": 1, "engine_context": 200_000}, mode="fast")
    jobs = [(stack.client.solve(text, model="tickets").id, label) for text, label in tickets(10 * step)]
    for id, label in jobs[::step]:
        stack.client.feedback(id, answer=label)
    for mark in "abcd":
        stack.client.solve(f"{mark * 9} " * 9000, model="tickets")
    assert status(stack)["waiting"] == 2
    learn(stack)
    assert status(stack)["versions"][0]["held_out"] == held_out


def test_a_files_row_is_corrected_only_by_a_publisher_and_in_one_preset(service):
    stack = service(accounts=True, shared=True, publishers=["ann"], others={"twin": {"learn": True}})

    def add(preset):
        stack.http.post(f"/presets/{preset}/rows", json={"rows": [{"problem": "a", "answer": "billing"}]})
        return f"/solve/{stack.http.get(f'/presets/{preset}/rows').json()['items'][0]['id']}/feedback"

    path, said = add("tickets"), {"answer": "account"}
    assert stack.http.post(path, json=said, headers={"Authorization": "Bearer bob"}).status_code == 403
    assert stack.http.post(path, json=said).status_code == 200
    assert "twin" in stack.http.post(add("twin"), json=said).json()["error"]["message"]
