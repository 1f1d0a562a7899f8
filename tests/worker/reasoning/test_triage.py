"""Telling a problem from talk, the plain reply, and the prefix that a job's calls share."""

import pytest

from tests.support import Reply
from tests.worker.reasoning.scripts import computes, python, says

MESSAGE = "What of it?"
TABLE = "| part | stock |\n|---|---|\n| bolt | 40 |\n| nut | 2 |"


def is_talk(result):
    return result.route_reason == "no_single_answer"


def test_a_request_with_no_single_answer_gets_one_natural_reply(bench):
    bench.script(triage=Reply(tokens=[{"chat": 0.98, "quiz": 0.02}]), direct="Good morning to you.")
    result = bench.solve("Good morning!")
    assert (result.answer, is_talk(result), result.confidence) == ("Good morning to you.", True, None)
    assert bench.model.keys == ["triage", "direct"]
    assert bench.model.prompts("direct") == ["Good morning!"]
    assert (result.usage.by_stage["triage"].completion_tokens, result.warnings) == (1, [])


def test_the_labels_of_a_problem_count_together(bench):
    bench.script(triage=Reply(tokens=[{"ex": 0.7, "quiz": 0.15, "math": 0.15}, {"planation": 1}]))
    assert not is_talk(bench.solve(MESSAGE, options={"trials": 1}))
    assert bench.model.asked[0].body["max_tokens"] == 1


@pytest.mark.parametrize(("text", "expected"), [("", True), ("The mill stood by the river. " * 7, False)])
def test_a_doubtful_request_is_a_problem_if_it_brings_a_text(bench, text, expected):
    bench.script(triage=Reply(tokens=[{"ex": 0.9, "quiz": 0.1}, {"planation": 1}]))
    assert is_talk(bench.solve(text + MESSAGE, options={"trials": 1})) is expected


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["Label: **Writing**"], True),
        (["It asks for a quiz answer, and no advice."], False),
        (["chat", "logic", "chat"], False),
        (["chat", "advice", "chat"], True),
        (["Forty-two."], False),
    ],
)
def test_an_engine_with_no_constraints_or_probabilities_is_sampled(bench, replies, expected):
    bench.model.can_choose = False
    bench.script(triage=replies)
    assert is_talk(bench.solve(MESSAGE, options={"trials": 1})) is expected
    assert bench.model.keys.count("triage") == 3


def test_a_model_that_cannot_stop_thinking_is_asked_once_and_left_room_to(bench):
    bench.model.profile = "r1"
    bench.script(triage=Reply("chat", reasoning="Not math, I think."))
    assert is_talk(bench.solve(MESSAGE))
    assert bench.model.keys == ["triage", "direct"]
    assert "choice" not in bench.model.asked[0].body


@pytest.mark.parametrize(("fields", "tokens"), [({}, 2048), ({"max_tokens": 3001}, 3000)])
def test_a_plain_reply_has_a_budget(bench, fields, tokens):
    bench.script(triage=Reply(tokens=[{"writing": 1}]), direct=" ".join(f"word{number}" for number in range(4000)))
    result = bench.solve("Write on and on.", **fields)
    assert (result.usage.by_stage["direct"].completion_tokens, result.stopped_by) == (tokens, "budget")


def test_a_budget_too_small_for_a_trial_goes_to_a_plain_reply(bench):
    bench.script(direct="Hello there.")
    assert (bench.chat("Hello!", max_tokens=5).reply.content, bench.model.keys) == ("Hello there.", ["direct"])


def test_a_plain_reply_that_loops_is_stopped(bench):
    bench.script(triage=Reply(tokens=[{"writing": 1}]), direct="And so the story went on. " * 1000)
    result = bench.solve("Write a story.")
    assert [warning.code for warning in result.warnings] == ["reply_looped"]
    assert result.usage.completion_tokens < 1000


@pytest.mark.parametrize("profile", ["general", "smollm3"])
def test_the_chain_for_a_short_request_has_the_prompt_of_fast(bench, profile):
    bench.model.profile = profile
    bench.script(chain=says(42), narrated=computes("6 * 7"), fast=says(42))
    for mode in ("auto", "fast"):
        bench.solve("How many days have six weeks?", mode=mode)
    chain, fast = (each.body["messages"] for each in bench.model.asked if each.key in ("chain", "fast"))
    assert chain == fast


@pytest.mark.parametrize("profile", ["general", "smollm3"])
@pytest.mark.parametrize("question", ["How many days have six weeks?", f"{TABLE}\n\nHow many parts are in stock?"])
def test_the_calls_for_a_long_request_differ_only_after_it(bench, profile, question):
    problem = "This comes from the storeroom. " * 20 + f"\n\n{question}"
    bench.model.profile = profile
    broken = python("1 / 0")
    bench.script(chain=says(41), narrated=[computes("6 * 7"), broken], calculation=broken, refine=computes("7 * 6"))
    bench.chat(
        [{"role": "system", "content": "Be exact."}, {"role": "user", "content": problem}],
        thinking="off",
        min_confidence=1,
    )
    asked = [each for each in bench.model.asked if each.key in ("triage", "debug", "refine") or each.stage == "trial"]
    assert {"triage", "chain", "narrated", "calculation", "debug", "refine"} <= {each.key for each in asked}
    for each in asked:
        *shared, last = each.body["messages"]
        assert shared == asked[0].body["messages"][:-1]
        assert last["content"].startswith(f"{problem}\n\n")
