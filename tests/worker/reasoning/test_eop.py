"""`eop`."""

from collections import Counter

import pytest
from pydantic import ValidationError

from tests.support import Reply
from tests.worker.reasoning.scripts import IS_42, python


def accepts(answer):
    return lambda request: f"FINAL ASSESSMENT: {'YES' if f'answers: {answer}' in request.prompt else 'NO'}"


@pytest.fixture
def bench(bench):
    bench.script(asserted=python("print(6 * 7)"), chain="By guesswork.\nFINAL ANSWER: 41", aggregate=accepts("42"))
    return bench


def test_ten_trials_run_at_once_and_alternate(bench):
    bench.solve("6 * 7?", mode="eop", seed=1)
    assert (bench.model.keys[:10], bench.model.most_at_once) == (["asserted", "chain"] * 5, 10)
    assert len({asked.body["seed"] for asked in bench.model.asked[:10]}) == 10


def test_what_follows_a_program_is_not_paid_for(bench):
    bench.script(asserted=python("print(6 * 7)") + "".join(f"\n\nStep {number} follows." for number in range(200)))
    result = bench.solve("6 * 7?", mode="eop", options={"trials": 1})
    assert (result.answer, result.warnings) == ("42", [])
    assert result.usage.completion_tokens < 50


def test_all_trials_may_be_programs(bench):
    result = bench.solve("6 * 7?", mode="eop", options={"trials": 4, "prose": False})
    assert [(each.answer, each.support, each.methods) for each in result.candidates] == [("42", 4, ["program"])]


def test_some_kind_of_trial_must_be_left(bench):
    with pytest.raises(ValidationError, match="cannot both be false"):
        bench.solve("?", options={"prose": False, "python": False})


def test_an_accepted_answer_beats_a_commoner_one(bench):
    bench.script(aggregate=accepts("41"))
    result = bench.solve("6 * 7?", mode="eop", options={"trials": 3})
    assert (result.answer, result.verified_by, result.route) == ("41", "self", "slow")
    assert [(candidate.answer, candidate.support) for candidate in result.candidates] == [("41", 1), ("42", 2)]


def test_with_none_accepted_the_commonest_is_unverified(bench):
    bench.script(aggregate="FINAL ASSESSMENT: NO")
    result = bench.solve("6 * 7?", mode="eop", options={"trials": 3})
    assert (result.answer, result.verified_by) == ("42", None)


@pytest.mark.parametrize("shown", [False, True])
def test_the_aggregation_evaluator_sees_the_working_only_in_the_ablation(bench, shown):
    bench.solve("6 * 7?", mode="eop", options={"trials": 2, "show_working": shown})
    assert any("By guesswork." in prompt for prompt in bench.model.prompts("aggregate")) is shown


def test_a_failed_assert_becomes_advice_and_one_refinement(bench):
    bench.script(asserted=python("assert 6 + 7 > 20"), debug="Multiply instead.", refine=python("print(6 * 7)"))
    result = bench.solve("6 * 7?", mode="eop", options={"trials": 1})
    assert (result.answer, bench.model.stages) == ("42", ["trial", "debug", "refine", "aggregate"])
    assert "AssertionError" in bench.model.prompts("debug")[0]
    assert "Multiply instead." in bench.model.prompts("refine")[0]


def test_a_refined_chain_replaces_the_vote_of_the_first(bench):
    bench.script(verify="Step one is a guess. FINAL ASSESSMENT: NO", refine="FINAL ANSWER: 42")
    result = bench.solve("6 * 7?", mode="eop", options={"trials": 2, "python": False})
    assert [(candidate.answer, candidate.support) for candidate in result.candidates] == [("42", 2)]
    assert "Step one is a guess." in bench.model.prompts("refine")[0]
    assert not bench.events("program")


@pytest.mark.parametrize(
    ("switch", "gone"),
    [
        ("debugger", {"debug"}),
        ("reasoning_evaluator", {"debug", "refine", "verify"}),
        ("aggregation_evaluator", {"aggregate"}),
    ],
)
def test_each_ablation_removes_its_stages(bench, switch, gone):
    bench.script(asserted=python("1 / 0"), refine=python("print(42)"))
    bench.solve("6 * 7?", mode="eop", options={"trials": 2, switch: False})
    assert set(bench.model.stages) == {"trial", "debug", "refine", "verify", "aggregate"} - gone


def test_a_program_may_search_with_the_check(bench):
    search = "print(next(guess for guess in ['x', *range(100)] if check(guess)))"
    bench.script(asserted=python(search), chain=Reply("FINAL ANSWER: 41", stall_after=1))
    result = bench.solve("Which number?", mode="eop", check=IS_42)
    assert (result.answer, result.verified_by) == ("42", "check")
    assert any("int(answer) == 42" in prompt for prompt in bench.model.prompts("trial"))
    assert {asked.is_cancelled for asked in bench.model.asked if asked.key == "chain"} == {True}


def test_the_search_goes_on_past_ten_trials(bench):
    bench.script(chain=[*["FINAL ANSWER: 1"] * 14, "FINAL ANSWER: 42"])
    options = {"python": False, "reasoning_evaluator": False}
    result = bench.solve("Which number?", mode="eop", check=IS_42, options=options)
    assert (result.answer, result.verified_by) == ("42", "check")
    assert Counter(bench.model.stages)["trial"] >= 15
