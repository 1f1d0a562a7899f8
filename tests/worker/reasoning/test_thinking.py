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


def thoughts(bench):
    return [request for request in bench.model.asked if is_asked_to_think(request) and not is_continued(request)]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("profile", ["qwen3", "general"])
def test_auto_thinks_only_where_its_drafts_disagree(bench, profile, style):
    bench.model.profile = profile
    bench.script(default=thinker("on_request", style))
    easy = bench.solve(PROBLEM)
    assert (easy.answer, easy.verified_by, easy.rung) == ("391", "agreement", 1)
    assert not thoughts(bench)

    bench.script(default=thinker("on_request", style, DISAGREEING))
    hard = bench.solve(PROBLEM)
    assert (hard.answer, hard.route, hard.rung) == ("391", "slow", 2)
    assert thoughts(bench)
    for request in thoughts(bench):
        assert request.body["temperature"] > 0
        assert [turn["role"] for turn in request.body["messages"]] == ["system", "user"]
    assert SECRET not in hard.explanation
    assert not any(SECRET in request.prompt for request in bench.model.asked)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("profile", ["r1", "general"])
def test_a_model_that_cannot_stop_gets_few_long_trials(bench, profile, style):
    bench.model.profile = profile
    bench.model.context_length = 32768
    bench.script(default=thinker("always", style, tokens=3000), triage=thinker("always", style))
    result = bench.solve(PROBLEM)
    assert (result.answer, result.stopped_by) == ("391", None)
    assert bench.model.stages.count("trial") <= 4
    assert "thinking_cut" not in codes(result)


@pytest.mark.parametrize("profile", ["smollm2", "general"])
def test_a_model_that_never_thinks_still_answers_and_says_so_if_asked(bench, profile):
    bench.model.profile = profile
    bench.script(default=thinker("never", "field"))
    results = [bench.solve(PROBLEM, thinking="on", mode="fast") for _ in range(4)]
    assert {result.answer for result in results} == {"391"}
    assert codes(results[-1]) == ["thinking_not_on"]
    assert bench.solve(PROBLEM).verified_by == "agreement"


@pytest.mark.parametrize("style", STYLES)
def test_thinking_is_closed_at_its_budget_and_the_model_answers_from_it(bench, style):
    bench.model.profile = "qwen3.5" if style == "unopened" else "smollm3"
    bench.script(default=thinker("on_request", style, tokens=3000))
    result = bench.solve(PROBLEM, mode="fast", thinking="on", options={"thinking_tokens": 100})
    assert (result.answer, codes(result)) == ("391", ["thinking_cut"])
    assert 100 <= result.usage.completion_tokens < 120
    handed_back = bench.model.asked[-1].body["messages"][-1]["content"]
    assert SECRET in handed_back
    assert handed_back.endswith("</think>\n\nFINAL ANSWER:")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "closing", [Reply(" 39", finish_reason="length"), Reply(" 39", stall_after=0)], ids=["cut", "stalls"]
)
def test_the_drafts_answers_outlive_a_closing_that_does_not_end(bench, style, closing):
    bench.model.profile = "qwen3.5" if style == "unopened" else "smollm3"
    bench.script(default=thinker("on_request", style, DISAGREEING, tokens=3000), closing=closing)
    result = bench.solve(PROBLEM, timeout_s=1, options={"python": False, "trials": 3, "thinking_tokens": 50})
    assert bench.model.keys[-2:] == ["thinking", "closing"]
    assert sorted(candidate.answer for candidate in result.candidates) == ["500", "501"]
    assert result.answer == "500"


@pytest.mark.parametrize("left", [1, 2, 5, 20, 60])
def test_so_they_do_where_the_budget_ends_in_the_thinking_or_its_closing(bench, left):
    bench.model.profile = "smollm3"
    bench.script(chain="FINAL ANSWER: 500", plain="FINAL ANSWER: 501", closing=" ".join(map(str, range(100))))
    bench.script(thinking=thinker("on_request", "field", tokens=3000))
    result = bench.solve(PROBLEM, max_tokens=7 + left, options={"python": False})
    assert "thinking" in bench.model.keys
    assert (result.answer, result.stopped_by, result.usage.completion_tokens) == ("500", "budget", 7 + left)


def test_the_budget_for_thinking_grows_with_effort_and_max_tokens(bench):
    bench.model.profile = "smollm3"
    bench.model.context_length = 100_000
    bench.script(default=thinker("on_request", "field"))
    budgets = []
    for limit in ({"max_tokens": 1000}, {"effort": "low"}, {"effort": "medium"}, {"effort": "high"}):
        bench.solve(PROBLEM, thinking="on", **limit)
        budgets.append(thoughts(bench)[-1].body["thinking_token_budget"])
    assert budgets == sorted(set(budgets))


@pytest.mark.parametrize("mode", ["direct", "fast", "slow", "hybrid", "eop", "auto"])
def test_a_callers_switch_and_temperature_hold_in_every_mode(bench, mode):
    bench.model.profile = "smollm3"
    bench.script(default=thinker("on_request", "field", DISAGREEING))
    bench.solve(PROBLEM, mode=mode, thinking="off", temperature=0.3, options={"trials": 2, "max_redesigns": 0})
    assert not thoughts(bench)
    assert {request.body["temperature"] for request in bench.model.asked if request.stage != "triage"} == {0.3}
    bench.solve(PROBLEM, mode=mode, thinking="on", options={"trials": 2, "max_redesigns": 0})
    assert thoughts(bench)
    assert not {request.stage for request in thoughts(bench)} & {"triage", "formulate", "reply"}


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
def test_other_marks_of_thinking_cost_no_second_call(bench, problem, reply, answer):
    bench.script(fast=reply)
    assert bench.solve(problem, mode="fast").answer == answer
    assert bench.model.stages == ["fast"]


def test_marks_are_found_however_the_stream_is_cut():
    reply = " <think>Is 1 < 2?</think>\nYes, <think> is a tag."
    for size in range(1, len(reply)):
        splitter = Splitter()
        pieces = [*(splitter.feed(reply[at : at + size]) for at in range(0, len(reply), size)), splitter.rest()]
        assert tuple(map("".join, zip(*pieces, strict=True))) == ("Is 1 < 2?", "Yes, <think> is a tag.")


def test_a_remark_in_thinking_that_was_cut_off_is_no_answer(bench):
    bench.script(fast=thinker("always", "unopened", tokens=3000))
    result = bench.solve(PROBLEM, mode="fast", max_tokens=200)
    assert (result.answer, result.stopped_by) == (None, "budget")
    assert codes(result) == ["reply_cut", "no_answer"]


def test_json_that_an_engine_takes_for_thinking_is_the_reply(bench):
    bench.script(direct=Reply(reasoning='{"value": 391}'))
    assert bench.solve(PROBLEM, mode="direct", answer_schema={"type": "object"}).value == {"value": 391}


def test_a_model_that_loops_is_stopped_and_the_job_says_why(bench):
    bench.script(fast="So we add them up again. " * 400)
    result = bench.solve(PROBLEM, mode="fast")
    assert (result.answer, codes(result)) == (None, ["reply_looped", "no_answer"])
    assert result.usage.completion_tokens < 200


@pytest.mark.parametrize(
    "text",
    ["\n".join([" ".join("." * 12)] * 12), "\n".join([str([0] * 12)] * 12), "1" + "0" * 400, "| empty " * 144],
    ids=["board", "matrix", "number", "cells"],
)
def test_a_right_reply_that_repeats_itself_is_no_loop(text):
    assert not any(is_looping(text[:end]) for end in range(1, len(text) + 1))


def test_a_model_that_a_system_turn_keeps_from_thinking_gets_none_then(bench):
    bench.model.profile = "smollm3"
    for thinking, roles in (("on", ["user"]), ("off", ["system", "user"])):
        bench.solve(PROBLEM, mode="fast", thinking=thinking)
        assert [turn["role"] for turn in bench.model.asked[-1].body["messages"]] == roles
        assert "FINAL ANSWER" in bench.model.asked[-1].prompt
