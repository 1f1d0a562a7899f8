"""`eop`, through gateway, Redis, worker and sandbox."""

from collections import Counter

import pytest

from tests.support import Reply, eventually
from tests.worker.reasoning.scripts import IS_42, events, prompts, python


def solver(program, chain):
    return lambda request: python(program) if "Python" in request.prompt else chain


def accepts(answer):
    return lambda request: f"FINAL ASSESSMENT: {'YES' if f'answers: {answer}' in request.prompt else 'NO'}"


@pytest.fixture
def stack(stack):
    stack.engine.script(trial=solver("print(6 * 7)", "By guesswork.\nFINAL ANSWER: 41"), aggregate=accepts("42"))
    return stack


def test_ten_trials_run_at_once_and_alternate(stack):
    stack.engine.script(trial=Reply("FINAL ANSWER: 42", stall_after=1))
    job = stack.client.submit("6 * 7?", mode="eop", seed=1)
    eventually(lambda: len(stack.engine.stalled) == 10)
    assert sum("Python" in prompt for prompt in prompts(stack, "trial")) == 5
    assert len({request.body["seed"] for request in stack.engine.requests}) == 10
    stack.client.cancel(job.id)


def test_all_trials_may_be_programs(stack):
    result = stack.client.solve("6 * 7?", mode="eop", options={"trials": 4, "prose": False})
    assert [(each.answer, each.support, each.methods) for each in result.candidates] == [("42", 4, ["program"])]


def test_some_kind_of_trial_must_be_left(stack):
    response = stack.http.post("/solve", json={"problem": "?", "options": {"prose": False, "python": False}})
    assert (response.status_code, "cannot both be false" in response.text) == (422, True)


def test_an_accepted_answer_beats_a_commoner_one(stack):
    stack.engine.script(aggregate=accepts("41"))
    result = stack.client.solve("6 * 7?", mode="eop", options={"trials": 3})
    assert (result.answer, result.verified_by, result.route) == ("41", "self", "slow")
    assert [(candidate.answer, candidate.support) for candidate in result.candidates] == [("41", 1), ("42", 2)]


def test_with_none_accepted_the_commonest_is_unverified(stack):
    stack.engine.script(aggregate="FINAL ASSESSMENT: NO")
    result = stack.client.solve("6 * 7?", mode="eop", options={"trials": 3})
    assert (result.answer, result.verified_by) == ("42", None)


@pytest.mark.parametrize("shown", [False, True])
def test_the_aggregation_evaluator_sees_the_working_only_in_the_ablation(stack, shown):
    stack.client.solve("6 * 7?", mode="eop", options={"trials": 2, "show_working": shown})
    assert any("By guesswork." in prompt for prompt in prompts(stack, "aggregate")) is shown


def test_a_failed_assert_becomes_advice_and_one_refinement(stack):
    stack.engine.script(trial=python("assert 6 + 7 > 20"), debug="Multiply instead.", refine=python("print(6 * 7)"))
    result = stack.client.solve("6 * 7?", mode="eop", options={"trials": 1})
    assert (result.answer, stack.engine.stages) == ("42", ["trial", "debug", "refine", "aggregate"])
    assert "AssertionError" in prompts(stack, "debug")[0]
    assert "Multiply instead." in prompts(stack, "refine")[0]


def test_a_refined_chain_replaces_the_vote_of_the_first(stack):
    stack.engine.script(verify="Step one is a guess. FINAL ASSESSMENT: NO", refine="FINAL ANSWER: 42")
    result = stack.client.solve("6 * 7?", mode="eop", options={"trials": 2, "python": False})
    assert [(candidate.answer, candidate.support) for candidate in result.candidates] == [("42", 2)]
    assert "Step one is a guess." in prompts(stack, "refine")[0]
    assert not events(stack, result, "program")


@pytest.mark.parametrize(
    ("switch", "gone"),
    [
        ("debugger", {"debug"}),
        ("reasoning_evaluator", {"debug", "refine", "verify"}),
        ("aggregation_evaluator", {"aggregate"}),
    ],
)
def test_each_ablation_removes_its_stages(stack, switch, gone):
    stack.engine.script(trial=solver("1 / 0", "FINAL ANSWER: 41"), refine=python("print(42)"))
    stack.client.solve("6 * 7?", mode="eop", options={"trials": 2, switch: False})
    assert set(stack.engine.stages) == {"trial", "debug", "refine", "verify", "aggregate"} - gone


def test_a_program_may_search_with_the_check(stack):
    search = "print(next(guess for guess in ['x', *range(100)] if check(guess)))"
    stack.engine.script(trial=solver(search, Reply("FINAL ANSWER: 41", stall_after=1)))
    result = stack.client.solve("Which number?", mode="eop", check=IS_42)
    assert (result.answer, result.verified_by) == ("42", "check")
    assert any("int(answer) == 42" in prompt for prompt in prompts(stack, "trial"))
    eventually(lambda: not stack.engine.stalled)


def test_the_search_goes_on_past_ten_trials(stack):
    stack.engine.script(trial=[*["FINAL ANSWER: 1"] * 14, "FINAL ANSWER: 42"])
    options = {"python": False, "reasoning_evaluator": False}
    result = stack.client.solve("Which number?", mode="eop", check=IS_42, options=options)
    assert (result.answer, result.verified_by) == ("42", "check")
    assert Counter(stack.engine.stages)["trial"] >= 15
