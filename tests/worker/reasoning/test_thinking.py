"""Models that think on request, always and never."""

import pytest

from hdflow_worker.reasoning.reading.loops import is_looping
from hdflow_worker.reasoning.reading.thinking import Splitter
from tests.support import Reply
from tests.worker.reasoning.thinkers import SECRET, STYLES, is_asked_to_think, is_continued, thinker

PROBLEM = "How many seats are in 17 rows of 23?"
GASES = "Which gas is lightest?\n(A) Oxygen\n(B) Argon\n(C) Helium\n(D) Neon"
DISAGREEING = [str(number) for number in range(500, 520)]


def codes(result):
    return [warning.code for warning in result.warnings]


def jobs_calls(stack):
    return [request for request in stack.engine.requests if request.stage != "warm_up"]


def thoughts(stack):
    return [request for request in jobs_calls(stack) if is_asked_to_think(request) and not is_continued(request)]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("model", ["Qwen/Qwen3-8B", "unheard-of"])
def test_auto_thinks_only_where_its_drafts_disagree(serving, model, style):
    stack = serving(model)
    stack.engine.script(default=thinker("on_request", style))
    easy = stack.client.solve(PROBLEM)
    assert (easy.answer, easy.verified_by, easy.rung, easy.model) == ("391", "agreement", 1, model)
    assert not thoughts(stack)

    stack.engine.script(default=thinker("on_request", style, DISAGREEING))
    hard = stack.client.solve(PROBLEM)
    assert (hard.answer, hard.route, hard.rung) == ("391", "slow", 2)
    assert thoughts(stack)
    for request in thoughts(stack):
        assert request.body["temperature"] > 0
        assert [turn["role"] for turn in request.body["messages"]] == ["system", "user"]
    assert SECRET not in hard.explanation
    assert not any(SECRET in request.prompt for request in stack.engine.requests)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("model", ["DeepSeek-R1-Distill-Qwen-7B", "unheard-of"])
def test_a_model_that_cannot_stop_gets_few_long_trials(serving, model, style):
    stack = serving(model, context_length=32768)
    stack.engine.context_length = 32768
    stack.engine.script(default=thinker("always", style, tokens=3000), triage=thinker("always", style))
    result = stack.client.solve(PROBLEM)
    assert (result.answer, result.stopped_by) == ("391", None)
    assert stack.engine.stages.count("trial") <= 4
    assert "thinking_cut" not in codes(result)


@pytest.mark.parametrize("model", ["SmolLM2-1.7B-Instruct", "unheard-of"])
def test_a_model_that_never_thinks_still_answers_and_says_so_if_asked(serving, model):
    stack = serving(model)
    stack.engine.script(default=thinker("never", "field"))
    results = [stack.client.solve(PROBLEM, thinking="on", mode="fast") for _ in range(4)]
    assert {result.answer for result in results} == {"391"}
    assert codes(results[-1]) == ["thinking_not_on"]
    assert stack.client.solve(PROBLEM).verified_by == "agreement"


@pytest.mark.parametrize("style", STYLES)
def test_thinking_is_closed_at_its_budget_and_the_model_answers_from_it(serving, style):
    stack = serving("Qwen3.5-9B" if style == "unopened" else "SmolLM3-3B")
    stack.engine.script(default=thinker("on_request", style, tokens=3000))
    result = stack.client.solve(PROBLEM, mode="fast", thinking="on", options={"thinking_tokens": 100})
    assert (result.answer, codes(result)) == ("391", ["thinking_cut"])
    assert 100 <= result.usage.completion_tokens < 120
    handed_back = stack.engine.requests[-1].body["messages"][-1]["content"]
    assert SECRET in handed_back
    assert handed_back.endswith("</think>\n\nFINAL ANSWER:")


def test_the_budget_for_thinking_grows_with_effort_and_max_tokens(serving):
    stack = serving("SmolLM3-3B", context_length=100_000)
    stack.engine.context_length = 100_000
    stack.engine.script(default=thinker("on_request", "field"))
    budgets = []
    for limit in ({"max_tokens": 1000}, {"effort": "low"}, {"effort": "medium"}, {"effort": "high"}):
        stack.client.solve(PROBLEM, thinking="on", **limit)
        budgets.append(thoughts(stack)[-1].body["thinking_token_budget"])
    assert budgets == sorted(set(budgets))


@pytest.mark.parametrize("mode", ["direct", "fast", "slow", "hybrid", "eop", "auto"])
def test_a_callers_switch_and_temperature_hold_in_every_mode(serving, mode):
    stack = serving("SmolLM3-3B")
    stack.engine.script(default=thinker("on_request", "field", DISAGREEING))
    stack.client.solve(PROBLEM, mode=mode, thinking="off", temperature=0.3, options={"trials": 2, "max_redesigns": 0})
    assert not thoughts(stack)
    assert {request.body["temperature"] for request in jobs_calls(stack)} == {0.3}
    stack.client.solve(PROBLEM, mode=mode, thinking="on", options={"trials": 2, "max_redesigns": 0})
    assert thoughts(stack)
    assert not {request.stage for request in thoughts(stack)} & {"triage", "formulate", "reply"}


@pytest.mark.parametrize(
    ("problem", "reply", "answer"),
    [
        (GASES, "<|channel>thought\nThe answer is probably argon.\nNo, helium.<channel|>C", "C"),
        (
            PROBLEM,
            "<|channel|>analysis<|message|>Easy.<|end|><|start|>assistant<|channel|>final<|message|>"
            "FINAL ANSWER: 391<|return|>",
            "391",
        ),
        (PROBLEM, "<think>hm</think><answer>391</answer>", "391"),
        (PROBLEM, "<think>hm</think><answer>FINAL ANSWER: 391</answer>", "391"),
        (PROBLEM, "[THINK]The answer is 5.[/THINK]The answer is 391.", "391"),
    ],
)
def test_other_marks_of_thinking_cost_no_second_call(stack, problem, reply, answer):
    stack.engine.script(fast=reply)
    assert stack.client.solve(problem, mode="fast").answer == answer
    assert stack.engine.stages == ["fast"]


def test_marks_are_found_however_the_stream_is_cut():
    reply = " <think>Is 1 < 2?</think>\nYes, <think> is a tag."
    for size in range(1, len(reply)):
        splitter = Splitter()
        pieces = [*(splitter.feed(reply[at : at + size]) for at in range(0, len(reply), size)), splitter.rest()]
        assert tuple(map("".join, zip(*pieces, strict=True))) == ("Is 1 < 2?", "Yes, <think> is a tag.")


def test_a_remark_in_thinking_that_was_cut_off_is_no_answer(stack):
    stack.engine.script(fast=thinker("always", "unopened", tokens=3000))
    result = stack.client.solve(PROBLEM, mode="fast", max_tokens=200)
    assert (result.answer, result.stopped_by) == (None, "budget")
    assert codes(result) == ["reply_cut", "no_answer"]


def test_json_that_an_engine_takes_for_thinking_is_the_reply(stack):
    stack.engine.script(direct=Reply(reasoning='{"value": 391}'))
    assert stack.client.solve(PROBLEM, mode="direct", answer_schema={"type": "object"}).value == {"value": 391}


def test_a_model_that_loops_is_stopped_and_the_job_says_why(stack):
    stack.engine.script(fast="So we add them up again. " * 400)
    result = stack.client.solve(PROBLEM, mode="fast")
    assert (result.answer, codes(result)) == (None, ["reply_looped", "no_answer"])
    assert result.usage.completion_tokens < 200


@pytest.mark.parametrize(
    "text",
    ["\n".join([" ".join("." * 12)] * 12), "\n".join([str([0] * 12)] * 12), "1" + "0" * 400, "| empty " * 144],
    ids=["board", "matrix", "number", "cells"],
)
def test_a_right_reply_that_repeats_itself_is_no_loop(text):
    assert not any(is_looping(text[:end]) for end in range(1, len(text) + 1))


def test_a_model_that_a_system_turn_keeps_from_thinking_gets_none_then(serving):
    stack = serving("SmolLM3-3B")
    for thinking, roles in (("on", ["user"]), ("off", ["system", "user"])):
        stack.client.solve(PROBLEM, mode="fast", thinking=thinking)
        assert [turn["role"] for turn in jobs_calls(stack)[-1].body["messages"]] == roles
        assert "FINAL ANSWER" in jobs_calls(stack)[-1].prompt
