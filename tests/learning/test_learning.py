"""`hdflow learn`, and the versions that it publishes."""

import json
import re
from types import SimpleNamespace

import pytest
from openai import OpenAI

from hdflow_worker.reasoning import Resources
from hdflow_worker.reasoning.policy.rules import shipped_policy
from hdflow_worker.reasoning.runtime.profiles import GENERAL
from hdflow_worker.reasoning.runtime.prompts import Prompts
from tests.support import Reply, eventually
from tests.support.learning import TOPICS, publish, saying, tickets

SURE = "parcel late courier lost today"
UNKNOWN = "nothing that it has ever seen"


def status(stack):
    return stack.http.get("/presets/tickets").json()


def solve(stack, problem=SURE, **fields):
    return stack.client.solve(problem, model="tickets", **fields)


def test_a_file_makes_a_certified_classifier_that_needs_no_model(service, learn):
    stack = service()
    before = solve(stack)
    assert (before.preset, before.preset_version, before.decision) == ("tickets", None, "review")

    printed = learn(stack, tickets(140))
    assert "Published version 1" in printed
    assert all(word in printed for word in ("accuracy", "100.0%", "threshold", "bound", "for fast"))
    calls, result = len(stack.engine.requests), solve(stack)
    assert (result.answer, result.rung, result.decision, result.preset_version) == ("delivery", 0, "accept", 1)
    assert sum(each.confidence for each in result.candidates) == pytest.approx(1, abs=0.01)
    assert solve(stack, UNKNOWN).decision == "review"
    assert solve(stack, min_confidence=1).decision == "review"
    with OpenAI(base_url=f"{stack.url}/v1", api_key="none") as openai:
        chunks = openai.chat.completions.create(
            model="tickets", messages=[{"role": "user", "content": SURE}], stream=True
        )
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "delivery"
    assert len(stack.engine.requests) == calls

    now = status(stack)
    assert (now["version"], now["accepting"], now["served"], now["share_accepted"]) == (1, True, 4, 0.5)
    assert now["bound"] >= 0.9 and now["examples"] + now["versions"][0]["held_out"] <= 140
    assert now["rows"] == 145, "the jobs that certified it are not kept"
    assert "Nothing has changed" in learn(stack, tickets(140))


@pytest.mark.parametrize("change", [{"instructions": "Always say billing."}, {"labels": ["billing", "other"]}])
def test_a_request_that_changes_the_task_goes_to_the_model_and_to_review(service, learn, change):
    stack = service()
    learn(stack, tickets(140))
    result = solve(stack, **change)
    assert (result.answer, result.decision) == ("billing", "review")
    assert any(each.code == "not_certified" and next(iter(change)) in each.message for each in result.warnings)


def test_too_few_rows_accept_nothing_and_say_how_many_would_do(service, learn):
    stack = service()
    more = int(re.search(r"about (\d+) more", learn(stack, tickets(60)))[1])
    assert solve(stack).decision == "review"
    assert "too few" in status(stack)["reason"]
    learn(stack, tickets(round(1.5 * more), seed=1))
    assert solve(stack).decision == "accept"


def test_copies_of_a_few_rows_certify_nothing(service, learn):
    stack = service()
    learn(stack, [(f"{text}{'!' * copy}", label) for text, label in tickets(20) for copy in range(15)])
    assert status(stack)["versions"][0]["held_out"] <= 20
    assert solve(stack).decision == "review"


def test_a_worse_version_is_refused_and_an_earlier_one_can_be_restored(service, learn):
    stack = service()
    learn(stack, tickets(140))
    learn(stack, tickets(40, seed=1))
    assert "Version 1" in learn(stack, (), "--restore", "1")
    assert solve(stack).preset_version == 1
    learn(stack, (), "--restore", "7", says="The preset has 2, 1")

    for row in stack.http.get("/presets/tickets/rows?limit=1000").json()["items"]:
        if not (row["is_held_out"] or row["served"]):
            stack.client.feedback(row["id"], answer="account")
    learn(stack, says="worse than version 1")
    assert (solve(stack).answer, status(stack)["version"]) == ("delivery", 1)


def test_the_model_is_asked_below_the_threshold_where_it_helps(service, learn):
    stack = service()
    stack.engine.script(default=saying(lambda prompt: ["billing", *re.findall(r"say-(\w+)", prompt)][-1]))
    hidden = [(f"say-{label} {text.split()[-1]}", label) for text, label in tickets(120, seed=1)]
    learn(stack, tickets(300) + hidden)
    assert solve(stack).rung == 0
    doubtful = solve(stack, "say-account 12345")
    assert (doubtful.answer, doubtful.rung) == ("account", 1)
    assert stack.engine.requests[-1].prompt.count("say-") > 2, "it is shown examples"

    stack.engine.script(default=Reply("No.", status=400))
    assert solve(stack, "say-account 12345").answer in TOPICS, "the classifier's answer is not thrown away"


def test_it_carries_on_after_a_stop(service, learn):
    stack = service(labels=None, mode="fast")
    rows = [(f"{text}?", "42") for text, _ in tickets(100)]
    stack.engine.script(default=["FINAL ANSWER: 42"] * 12 + [Reply("Broken.", status=400)])
    learn(stack, rows, "--concurrency", "1", says="Broken.")
    assert status(stack)["version"] is None
    stack.engine.requests.clear()
    stack.engine.script(default="FINAL ANSWER: 42")
    assert "no confidence" in learn(stack, rows)
    assert len(stack.engine.requests) == status(stack)["versions"][0]["held_out"] - 12 + 10


def test_answers_from_before_a_stop_never_certify_another_model(service, learn):
    stack = service(labels=None, mode="fast")
    rows = [(f"{text}?", "42") for text, _ in tickets(60)]
    stack.engine.script(default=["FINAL ANSWER: 42"] * 8 + [Reply("Broken.", status=400)])
    learn(stack, rows, "--concurrency", "1", says="Broken.")
    stack.workers[0].stop()
    stack.engine.model = "another"
    stack.engine.script(default="FINAL ANSWER: 42")
    stack.add_worker()
    learn(stack, says="begin anew")
    learn(stack)
    assert status(stack)["versions"][0]["models"] == ["another"]


def test_the_models_threshold_holds_only_for_the_prompts_that_it_was_certified_with(service, learn, tmp_path):
    stack = service(labels=None, answer_schema={"type": "object"}, precision=0.7)
    stack.engine.script(default=saying('{"paid": true}'), triage="extraction")
    learn(stack, [(text, '{"paid": true}') for text, _ in tickets(60)])
    assert solve(stack).decision == "accept"

    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/fast.jinja").write_text("{{ problem }}")
    stack.workers[0].stop()
    stack.add_worker(prompts_dir=tmp_path / "prompts")
    result = solve(stack)
    assert (result.decision, "other prompts" in result.warnings[-1].message) == ("review", True)
    learn(stack)
    assert solve(stack).decision == "accept"


def test_the_basis_follows_a_policys_weights_and_not_its_name():
    served, policy = SimpleNamespace(habits=SimpleNamespace(profile=GENERAL)), shipped_policy()

    def basis(**changes):
        return Resources(None, None, Prompts(), policy=policy.model_copy(update=changes)).basis_for(served)

    assert basis() == basis(name="mine") == basis(scores=None)
    assert len({basis(), basis(verify_from=0.123), basis(scores={"label": {"read": 9}})}) == 3


def test_a_job_keeps_the_version_that_it_began_with(service, learn):
    stack = service(labels=None, mode="fast")
    learn(stack, [("invoice?", "1")])
    stack.engine.script(default=Reply("FINAL ANSWER: 3", stall_after=1))
    job = stack.client.submit("fee?", model="tickets")
    eventually(lambda: stack.client.get(job.id).preset_version == 1)
    stack.workers[0].stop()
    publish(stack, "tickets")
    stack.engine.release()
    stack.add_worker()
    eventually(lambda: stack.client.get(job.id).ended)
    assert (stack.client.get(job.id).preset_version, status(stack)["version"]) == (1, 2)


def test_a_version_that_cannot_be_used_accepts_nothing(service):
    stack = service()
    publish(stack, "tickets", b"\x80\x04K\x01.", model_threshold=0, models=["scripted"])
    result = solve(stack)
    assert (result.answer, result.decision) == ("billing", "review")
    assert "damaged" in result.warnings[-1].message


def test_a_changed_preset_must_be_certified_again(service, learn, presets_file):
    stack = service()
    learn(stack, tickets(140))
    stack.add_gateway(presets=presets_file(precision=0.91))
    stack.gateways.reverse()
    assert solve(stack).decision == "review"
    assert "has changed" in status(stack)["reason"]
    learn(stack)
    assert solve(stack).decision == "accept"


def test_bad_rows_are_named_and_none_is_stored(service, learn):
    stack = service()
    learn(stack, [("a", "Billing"), ("b", "refunds")], says="line 3")
    learn(stack, says="no labelled rows")
    rows = [{"problem": "a", "answer": "billing"}, {"problem": "b", "answer": "refunds"}]
    assert stack.http.post("/presets/tickets/rows", json={"rows": rows}).json()["error"]["param"] == "rows.1.answer"
    assert status(stack)["rows"] == 0


def test_similar_records_are_shown_until_they_are_deleted(service, learn):
    schema = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}
    stack = service(labels=None, answer_schema=schema)
    stack.engine.script(default='{"total": 1}')
    long = " and so on" * 50
    rows = [(f"{words}{long}", json.dumps({"total": 100 + at})) for at, words in enumerate(TOPICS.values())]
    learn(stack, rows)

    def shown():
        stack.engine.requests.clear()
        solve(stack)
        return re.findall(r'"total": ?(10\d)', stack.engine.requests[-1].prompt)

    assert len(shown()) == 2 and shown()[-1] == "101"
    learn(stack, (), "--delete", stack.http.get("/presets/tickets/rows").json()["items"][1]["id"])
    assert "101" not in shown()


def test_a_verified_slow_solution_becomes_an_example(service, learn):
    stack = service(labels=None, precision=None, mode="hybrid")
    stack.engine.script(
        default="Halve the fee first.\nFINAL ANSWER: 7",
        fast="FINAL ANSWER: 6",
        verify=["FINAL ASSESSMENT: NO", "FINAL ASSESSMENT: YES"],
        judge="FINAL EVALUATION: YES",
    )
    assert (solve(stack, "What is the fee?").route, solve(stack, "What is the tax?").route) == ("slow", "fast")
    learn(stack)
    stack.engine.requests.clear()
    solve(stack, "What is the tax or fee?")
    prompt = stack.engine.requests[0].prompt
    assert "What is the fee?" in prompt and "Halve the fee first." in prompt and "What is the tax?" not in prompt
