"""Answers that are one of a list."""

import json

import pytest

from hdflow.errors import JobError
from hdflow_worker import Example, Hints
from tests.support import Reply
from tests.worker.reasoning.bench import Model
from tests.worker.reasoning.scripts import computes, says, scored, yes

TICKET = "I was charged twice for March."
LABELS = ["billing", "delivery", "login"]
SURE = scored({"billing": 0.99999, "login": 0.00001})
TORN = scored({"login": 0.5, "billing": 0.45, "delivery": 0.05})
MODES = ["direct", "fast", "slow", "hybrid", "eop"]


@pytest.fixture(autouse=True)
def _sorting(bench):
    bench.script(triage=scored({"classification": 0.9, "math": 0.1}), read=SURE, confirm=yes(0.5))


def chances(result):
    return {candidate.answer: candidate.confidence for candidate in result.candidates}


def last_line(asked):
    return asked.prompt.splitlines()[-1]


def test_a_sure_label_takes_one_call_that_is_held_to_the_list(bench):
    result = bench.solve(TICKET, labels={"billing": "Charges", "login": ""}, instructions="Route the ticket.")
    assert (result.answer, result.rung, result.route_reason, result.verified_by) == ("billing", 1, "scored", None)
    assert result.confidence > 0.9
    assert bench.model.stages == ["triage", "read"]
    system, user = (read := bench.model.asked[-1].body)["messages"]
    assert read["choice"] == ["billing", "login"]
    assert system["content"] == "Route the ticket.\n\nThe labels are:\nbilling: Charges\nlogin"
    assert user["content"].startswith(TICKET)


def test_a_label_that_is_told_from_the_others_need_not_be_finished(bench):
    bench.script(read=scored({"bill": 0.99, "log": 0.01}, "ing"))
    result = bench.solve(TICKET, labels=LABELS)
    assert (result.answer, result.warnings, result.stopped_by) == ("billing", [], None)


def test_a_check_of_each_finalist_can_overturn_the_reading(bench):
    bench.script(read=TORN, confirm=lambda asked: yes(0.99 if "billing" in last_line(asked) else 0.05))
    result = bench.solve(TICKET, labels=LABELS)
    assert list(chances(result))[:2] == ["billing", "login"]
    assert sum(chances(result).values()) == pytest.approx(1, abs=0.005)
    assert result.scoring.features[""]["check"] > 4
    # The engine has read all but each call's last line.
    assert len({asked.prompt.removesuffix(last_line(asked)) for asked in bench.model.asked}) == 1


def test_labels_that_share_their_first_tokens_are_told_apart_among_500(bench):
    labels = [f"card_{number}" for number in range(498)] + ["card_lost", "card_late"]
    bench.script(read=scored("card", {"_late": 0.7, "_lost": 0.3}))
    result = bench.solve("Where is it?", labels=labels, effort="low")
    assert list(chances(result))[:2] == ["card_late", "card_lost"]
    assert len(result.candidates) <= 20
    assert "triage" not in bench.model.stages


@pytest.mark.parametrize("labels", [["Mb", "MB"], ["*urgent*", "*later*"], [" spaced", "other"], ["card", "card lost"]])
@pytest.mark.parametrize("at", [0, 1])
def test_a_label_comes_back_exactly_as_it_was_given(bench, labels, at):
    rest = {labels[1 - at]: 0.001} if labels[at] != "card" else {}
    bench.script(read=scored({labels[at]: 0.999, **rest}))
    assert bench.solve(TICKET, labels=labels).answer == labels[at]


@pytest.mark.parametrize("mode", ["auto", *MODES])
def test_a_label_that_is_not_in_the_list_is_never_returned(bench, mode):
    bench.model.can_choose = False
    bench.script(read="refunds", default=says("refunds"), judge="FINAL EVALUATION: YES")
    result = bench.solve(TICKET, labels=LABELS, mode=mode, options={"trials": 2})
    assert (result.answer, result.candidates, result.warnings[-1].code) == (None, [], "no_answer")


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_is_told_the_labels_and_the_instructions(bench, mode):
    bench.script(default=says("**Billing**"), judge="FINAL EVALUATION: YES")
    result = bench.solve(TICKET, labels=LABELS, instructions="Route it.", mode=mode, options={"trials": 2})
    assert result.answer == "billing"
    assert all(words in bench.model.asked[0].prompt for words in ("Route it.", "delivery", TICKET))


def test_working_that_names_no_label_is_held_to_one(bench):
    bench.script(fast=says("It is about money."), formulate=SURE)
    assert bench.solve(TICKET, labels=LABELS, mode="fast").answer == "billing"
    assert bench.model.asked[-1].body["choice"] == LABELS


def test_an_enum_takes_the_same_route(bench):
    bench.script(read=TORN)
    assert bench.solve(TICKET, answer_schema={"enum": LABELS}).value == "login"
    schema = {"type": "object", "properties": {"team": {"enum": LABELS}}, "required": ["team"]}
    job = bench.chat(TICKET, response_format={"type": "json_schema", "json_schema": {"name": "t", "schema": schema}})
    assert (json.loads(job.reply.content), job.answer, job.scoring.kind) == ({"team": "login"}, "login", "label")
    assert [each.value for each in job.fields["/team"].alternatives] == ["billing", "delivery"]


def test_a_chats_reply_is_the_label(bench):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": TICKET}]
    assert bench.chat(messages, labels=LABELS, instructions="Route it.").reply.content == "billing"
    assert "Route it.\n\nBe brief." in bench.model.asked[-1].prompt


def test_a_problem_with_labels_for_options_is_worked_out(bench):
    program = "```python\nprint('yes' if 391 % 17 else 'no')\n```"
    bench.script(triage=scored({"math": 0.9, "logic": 0.1}), trial=says("no"), narrated=program)
    result = bench.solve("Is 391 prime?", labels=["yes", "no"])
    assert (result.answer, result.scoring) == ("no", None)
    assert bench.events("program")
    assert "read" not in bench.model.stages


def test_without_probabilities_samples_give_the_confidence(bench):
    def confidence(*samples):
        bench.script(read=list(samples), confirm="Yes")
        return bench.solve(TICKET, labels=LABELS).confidence

    assert 0.3 < confidence("billing", "login", "billing") < confidence("billing") < 0.95


def test_high_effort_goes_on_to_trials_in_words(bench):
    bench.script(read=TORN, trial=says("billing"), narrated=computes("1"))
    assert bench.solve(TICKET, labels=LABELS).answer == "login"
    result = bench.solve(TICKET, labels=LABELS, effort="high")
    assert (result.answer, result.rung, result.route_reason is not None) == ("billing", 2, True)
    assert not bench.events("program")


def test_the_larger_model_reads_only_what_is_in_doubt(bench):
    bench.resources["larger"] = larger = Model("larger")
    larger.script(read=SURE)
    assert (bench.solve(TICKET, labels=LABELS).rung, larger.asked) == (1, [])
    bench.script(read=TORN)
    result = bench.solve(TICKET, labels=LABELS)
    assert (result.answer, result.rung, result.model) == ("billing", 3, "larger")
    larger.script(read=Reply("down", status=400))
    result = bench.solve(TICKET, labels=LABELS)
    assert (result.answer, result.warnings[0].code) == ("login", "larger_model_unavailable")


def test_a_small_budget_keeps_the_reading(bench):
    bench.script(read=TORN)
    result = bench.solve(TICKET, labels=LABELS, max_tokens=1)
    assert (result.answer, result.stopped_by, result.usage.completion_tokens) == ("login", "budget", 1)


def test_a_takeover_pays_for_no_call_again(bench):
    bench.script(read=TORN)
    first, calls = bench.solve(TICKET, labels=LABELS), len(bench.model.asked)
    assert bench.solve(TICKET, labels=LABELS, earlier=bench.trace).candidates == first.candidates
    assert len(bench.model.asked) == calls


def test_a_preset_narrows_the_labels_and_shows_its_examples(bench):
    bench.resources["hints"] = Hints((Example("My card was billed again.", "billing"),), ("login", "billing"))
    bench.solve(TICKET, labels=LABELS)
    [read] = bench.model.asked
    assert read.body["choice"] == ["login", "billing"]
    assert "delivery" not in read.prompt
    assert read.body["messages"][2] == {"role": "assistant", "content": "billing"}
    bench.solve("How many days have six weeks?", mode="fast")
    assert "My card was billed again.\nAnswer: billing" in bench.model.asked[-1].prompt


def test_labels_that_do_not_fit_are_named_as_the_cause(bench):
    bench.model.context_length = 600
    with pytest.raises(JobError, match="labels do not fit") as failure:
        bench.solve(TICKET, labels={f"label{number}": "one of many here" for number in range(200)})
    assert failure.value.error.param == "labels"


@pytest.mark.parametrize("labels", [["*", "**", "***"], ["5", '5"'], ["a", "*a"]])
def test_labels_that_differ_only_in_marks_are_told_apart(bench, labels):
    bench.script(read=scored({labels[-1]: 0.999, labels[0]: 0.001}))
    assert bench.solve(TICKET, labels=labels, effort="low").answer == labels[-1]


def test_a_model_that_nothing_holds_is_read_by_the_labels_own_case_first(bench):
    bench.model.can_choose = False
    bench.script(read="This is a B.")
    assert bench.solve(TICKET, labels=["A", "B"]).answer == "B"


def test_a_budget_that_ends_among_the_samples_keeps_the_label(bench):
    bench.script(read="billing")
    assert bench.solve(TICKET, labels=LABELS, max_tokens=1).answer == "billing"


def test_a_label_for_not_stated_is_an_answer_in_a_schema_too(bench):
    bench.script(read=scored("unknown"))
    result = bench.solve("Is it paid?", documents=["It rained."], answer_schema={"enum": ["paid", "unknown"]})
    assert (result.value, result.found) == ("unknown", True)


def test_a_worked_label_is_kept_when_taken_over_with_few_tokens_left(bench):
    bench.script(triage=scored("math"), trial=says("no"))
    asked = {"labels": ["yes", "no"], "max_tokens": 12, "options": {"python": False}}
    assert bench.solve("Is 391 prime?", **asked).answer == "no"
    assert bench.solve("Is 391 prime?", **asked, earlier=bench.trace).answer == "no"
    assert "read" not in bench.model.stages


@pytest.mark.parametrize(
    ("said", "proposed", "content"),
    [("Billing.", None, "billing"), ("refunds", None, ""), ("billing", "login", "login")],
)
def test_a_direct_chat_streams_and_replies_nothing_but_the_label(bench, said, proposed, content):
    bench.model.can_choose = False
    bench.script(direct=said)
    result = bench.chat(TICKET, labels=LABELS, mode="direct", stream=True, proposed_answer=proposed)
    [call] = (each.call for each in bench.events("call") if each.stage == "direct")
    assert result.reply.content == content
    assert call not in [each.call for each in bench.events("delta")]
