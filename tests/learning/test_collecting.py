"""`hdflow collect --preset`, and the tuned model in its preset's service."""

import json

import pytest

from hdflow.learning import Example
from hdflow_lab.collection.archives import archive_files, jobs_in
from tests.lab.running import output_of
from tests.support import eventually
from tests.support.learning import tickets

SCHEMA = {"type": "object", "properties": {"shop": {"type": "string"}}, "required": ["shop"]}


@pytest.fixture
def collect(tmp_path):
    """What the command said, and each pair's prompt and reply."""

    def run(stack, *more, says=None):
        flags = ["--url", stack.url, "--sandbox-url", stack.sandbox_url, "--validation", "0"]
        output = output_of(["collect", "--preset", "Tickets", *more, *flags, "--out", str(tmp_path / "pairs")], says)
        pairs = [json.loads(line)["messages"] for line in (tmp_path / "pairs/train.jsonl").read_text().splitlines()]
        return output, [(messages[:-1], messages[-1]["content"]) for messages in pairs]

    return run


def replies(pairs):
    return {prompt[-1]["content"].partition("\n")[0]: reply for prompt, reply in pairs}


def archived(tmp_path):
    return [job.problem for file in archive_files(tmp_path / "archive") for job in jobs_in(file, print)]


def test_people_come_before_the_model(service, collect, tmp_path):
    others = {"other": {"labels": ["billing", "spam"]}}
    stack = service(precision=None, others=others, settings={"archive_dir": tmp_path / "archive"})
    stack.engine.script(triage="classification", read="billing")
    said = {"sure": None, "corrected": {"answer": "delivery"}, "refused": {"correct": False}}
    for problem, feedback in said.items():
        job, _again = (stack.client.solve(problem, model="tickets") for _ in range(2))
        if feedback:
            stack.http.post(f"/solve/{job.id}/feedback", json=feedback).raise_for_status()
    stack.client.solve("of a changed task", model="tickets", instructions="Say billing.")
    stack.client.solve("of another", model="other")
    eventually(lambda: len(archived(tmp_path)) == 8)

    assert replies(collect(stack)[1]) == {"corrected": "delivery"}
    for sources in ([], [str(tmp_path / "archive")]):
        output, pairs = collect(stack, *sources, "--min-confidence", "0.01")
        assert (len(pairs), replies(pairs)) == (2, {"sure": "billing", "corrected": "delivery"})
        assert "2  dropped: answer that a person marked wrong" in output
    assert "another task" in output


@pytest.mark.parametrize(("shared", "taught"), [(False, {"ann"}), (["ann", "bob"], {"ann", "bob"})])
def test_an_archive_teaches_another_accounts_jobs_only_if_they_are_shared(service, collect, tmp_path, shared, taught):
    stack = service(accounts=True, shared=shared, precision=None, settings={"archive_dir": tmp_path / "archive"})
    for key in ("ann", "bob", "cy"):
        headers = {"Authorization": f"Bearer {key}"}
        stack.http.post("/solve", json={"problem": key, "model": "tickets"}, headers=headers).raise_for_status()
    eventually(lambda: len(archived(tmp_path)) == 3)

    output, pairs = collect(stack, str(tmp_path / "archive"), "--api-key", "ann", "--min-confidence", "0.01")

    assert {*replies(pairs)} == taught
    assert "another account's" in output


def test_an_archive_is_refused_for_a_preset_that_keeps_no_rows(service, tmp_path):
    stack = service(learn=False, settings={"archive_dir": tmp_path / "archive"})
    stack.client.solve("invoice", model="tickets")
    eventually(lambda: archived(tmp_path))
    flags = ["--preset", "tickets", "--url", stack.url, "--out", str(tmp_path / "pairs")]
    output_of(["collect", str(tmp_path / "archive"), *flags], says="which account")


def test_the_tuned_model_gets_the_prompt_of_its_pairs_and_its_teacher_the_examples(
    service, collect, learn, presets_file
):
    stack = service(labels=None, answer_schema=SCHEMA, precision=None, settings={"adapters": ["mine"]})
    stack.engine.script(triage="extraction", read='{"shop": "invoice"}')
    rows = [{"problem": f"invoice {number}", "answer": {"shop": "invoice"}} for number in range(3)]
    stack.http.post("/presets/tickets/rows", json={"rows": rows}).raise_for_status()
    _, [(prompt, reply), *_] = collect(stack)
    problem = prompt[-1]["content"].partition("\n")[0]
    tuned = {"tuned_model": "mine", "larger_model": "scripted"}
    stack.gateways.pop().stop()
    stack.add_gateway(presets=presets_file(labels=None, answer_schema=SCHEMA, precision=None, **tuned))
    del stack.http
    learn(stack)
    stack.engine.requests.clear()

    stack.client.solve(problem, model="tickets", min_confidence=0.999, options={"trials": 1})

    readings = [request.body for request in stack.engine.requests if "response_format" in request.body]
    student, teacher = (next(body for body in readings if body["model"] == name) for name in tuned.values())
    assert (student["messages"], reply) == (prompt, '{"shop": "invoice"}')
    assert len(teacher["messages"]) > len(prompt)


def test_rows_that_certify_and_their_near_duplicates_are_not_taught(service, collect):
    stack = service()
    rows = [Example(problem=text, answer=label) for text, label in tickets(24)]
    held_out = [row for row in rows if row.as_row().is_held_out]
    twins = [Example(problem=f"{row.problem.upper()}!", answer=row.answer) for row in held_out]
    stack.http.post("/presets/tickets/rows", json={"rows": [dict(row) for row in rows + twins]}).raise_for_status()

    assert not all(twin.as_row().is_held_out for twin in twins)
    assert replies(collect(stack)[1]) == {row.problem: row.answer for row in rows if row not in held_out}


def test_a_problem_is_taught_only_with_working_that_leads_to_its_answer(service, collect):
    stack, working = service(labels=None, precision=None, options={"python": False}), "Six sevens.\nFINAL ANSWER: 42"
    stack.engine.script(triage="math", trial=working)
    for problem, answer in (("6 * 7?", "42"), ("6 * 8?", "48")):
        job = stack.client.solve(problem, model="tickets")
        stack.http.post(f"/solve/{job.id}/feedback", json={"answer": answer}).raise_for_status()

    output, pairs = collect(stack)

    assert replies(pairs) == {"6 * 7?": working}
    assert "1  dropped: answer without working" in output


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("responses", lambda text: {"input": text}),
        ("chat/completions", lambda text: {"messages": [{"role": "user", "content": text}]}),
    ],
)
def test_a_caller_who_says_not_to_store_is_in_no_row_and_no_archive(service, tmp_path, route, body):
    stack = service(settings={"archive_dir": tmp_path / "archive"})
    for text, said in (("secret", {"store": False}), ("open", {})):
        stack.http.post(f"/v1/{route}", json={"model": "tickets", **body(text), **said}).raise_for_status()

    assert [row["problem"] for row in stack.http.get("/presets/tickets/rows").json()["items"]] == ["open"]
    eventually(lambda: "open" in archived(tmp_path))
    assert archived(tmp_path) == ["open"]


def test_an_unknown_preset_is_named(stack, tmp_path):
    arguments = ["collect", "--preset", "nope", "--url", stack.url, "--out", str(tmp_path / "pairs")]
    output_of(arguments, says="There is no preset 'nope'")
