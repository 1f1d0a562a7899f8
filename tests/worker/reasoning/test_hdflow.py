"""`fast`, `slow` and `hybrid`, through gateway, Redis, worker and sandbox."""

import json

import pytest

from tests.support import Reply, eventually
from tests.worker.reasoning.scripts import IS_42, card, events, prompts, python, team

WORKFLOW = ["reflect", "design", "expert", "program", "review", "judge"]


@pytest.fixture
def stack(stack):
    stack.engine.script(
        fast="Six sevens are 41.\nFINAL ANSWER: 41",
        reflect="### Problem Reflection Start ###\nIt asks for a product.\n### Problem Reflection End ###",
        design=team(card("Reader", "LLM"), card("Multiplier", "Tool"), card("Closer", "LLM")),
        expert="I read it.\n### My Final Output Start ###\nsix and seven\n### My Final Output End ###",
        program=python("print(6 * 7)"),
        review="The program printed 42.\nFINAL ANSWER: 42",
        judge="It holds. FINAL EVALUATION: YES",
    )
    return stack


def test_fast_is_one_call_and_verifies_nothing(stack):
    result = stack.client.solve("6 * 7?", mode="fast")
    assert (result.answer, result.route, result.verified_by) == ("41", "fast", None)
    assert stack.engine.stages == ["fast"]


def test_an_unmarked_answer_is_restated(stack):
    stack.engine.script(fast="That makes forty-two.", formulate=["Gladly!", "FINAL ANSWER: 42"])
    result = stack.client.solve("6 * 7?", mode="fast")
    assert (result.answer, result.explanation) == ("42", "That makes forty-two.")
    assert "forty-two" in prompts(stack, "formulate")[0]


def test_an_answer_that_is_never_marked_is_null(stack):
    stack.engine.script(fast="No idea.", formulate="Still none.")
    result = stack.client.solve("6 * 7?", mode="fast")
    assert (result.status, result.answer, result.explanation) == ("succeeded", None, "No idea.")


def test_hybrid_stays_fast_on_a_yes(stack):
    result = stack.client.solve("6 * 7?", mode="hybrid")
    assert (result.route, result.route_reason, result.verified_by) == ("fast", "verdict_passed", "self")
    assert "Six sevens are 41." in prompts(stack, "verify")[0]


@pytest.mark.parametrize(
    ("verdict", "reason"), [("FINAL ASSESSMENT: NO", "verdict_failed"), ("Yes, lovely.", "verdict_unreadable")]
)
def test_hybrid_goes_slow_on_anything_else(stack, verdict, reason):
    stack.engine.script(verify=verdict)
    result = stack.client.solve("6 * 7?", mode="hybrid")
    assert (result.answer, result.route, result.route_reason, result.verified_by) == ("42", "slow", reason, "self")
    assert [candidate.answer for candidate in result.candidates] == ["42", "41"]
    assert stack.engine.stages == ["fast", "verify", *WORKFLOW]
    assert result.usage.total_tokens == stack.engine.usage.total_tokens
    assert list(result.usage.by_stage) == stack.engine.stages


def test_each_expert_sees_the_results_before_it(stack):
    result = stack.client.solve("6 * 7?", mode="slow")
    assert "Reader:\nsix and seven" in prompts(stack, "program")[0]
    assert "Reader:\nsix and seven\n\nMultiplier:\n42" in prompts(stack, "review")[0]
    assert "Does the work of a Multiplier." in prompts(stack, "program")[0]
    assert [plan.source for plan in events(stack, result, "plan")] == ["written"]


def test_experts_run_together_only_when_the_plan_says_so(stack):
    cards = card("One", "LLM"), card("Two", "LLM", Depends_On=[]), card("Closer", "LLM")
    stack.engine.script(design=team(*cards), expert=Reply("a result", stall_after=1))
    job = stack.client.submit("6 * 7?", mode="slow")
    eventually(lambda: len(stack.engine.stalled) == 2)
    stack.engine.release()
    assert list(stack.client.events(job.id))[-1].result.answer == "42"
    assert "One:\na result\n\nTwo:\na result" in prompts(stack, "review")[0]


def test_a_failing_program_is_repaired_from_its_error(stack):
    stack.engine.script(program=python("print(six * 7)"), repair=[python("x = 6 * 7"), python("print(6 * 7)")])
    result = stack.client.solve("6 * 7?", mode="slow")
    first, second = prompts(stack, "repair")
    assert "NameError" in first and "print(six * 7)" in first
    assert "printed no result" in second
    assert [run.stdout for run in events(stack, result, "program")] == ["", "", "42\n"]


def test_a_program_that_cannot_be_repaired_has_no_result(stack):
    stack.engine.script(program=python("1 / 0"), repair=[python("2 / 0"), python("print(42)")])
    stack.client.solve("6 * 7?", mode="slow", options={"max_repairs": 1})
    assert "there is no result: ZeroDivisionError" in prompts(stack, "review")[0]


def test_a_rejected_workflow_is_redesigned_and_told_why(stack):
    stack.engine.script(
        review=["FINAL ANSWER: 13", "FINAL ANSWER: 42"],
        judge=["It added them. FINAL EVALUATION: NO", "FINAL EVALUATION: YES"],
    )
    result = stack.client.solve("6 * 7?", mode="slow")
    assert (result.answer, result.verified_by) == ("42", "self")
    assert "It added them." in prompts(stack, "reflect")[1] and "It added them." in prompts(stack, "design")[1]


@pytest.mark.parametrize(("choice", "answer"), [("**BEST ANSWER:** 2", "20"), ("BEST ANSWER: 20", "30"), ("Hm.", "30")])
def test_with_every_workflow_rejected_the_model_picks_an_answer_or_the_last_stands(stack, choice, answer):
    stack.engine.script(review=[f"FINAL ANSWER: {n}" for n in (10, 20, 30)], judge="FINAL EVALUATION: NO", pick=choice)
    result = stack.client.solve("6 * 7?", mode="slow", options={"max_redesigns": 2})
    assert (result.answer, result.verified_by) == (answer, None)
    assert "### Candidate 2 Answer Start ###\n20\n" in prompts(stack, "pick")[0]


def test_there_is_nothing_to_pick_from_one_answer(stack):
    stack.engine.script(judge="FINAL EVALUATION: NO")
    assert stack.client.solve("6 * 7?", mode="slow").answer == "42"
    assert "pick" not in stack.engine.stages


@pytest.mark.parametrize("reading", ["previous", "results['Lister']", "eval(input())"])
def test_a_large_result_reaches_the_next_program_as_data(stack, reading):
    stack.engine.script(
        design=team(card("Lister", "Tool"), card("Adder", "Tool"), card("Closer", "LLM")),
        program=[python("print(list(range(3000)))"), python(f"print(sum({reading}))")],
    )
    stack.client.solve("6 * 7?", mode="slow")
    assert f"Adder:\n{sum(range(3000))}" in prompts(stack, "review")[0]
    assert "[0, 1, 2, " in prompts(stack, "program")[1] and "`previous`" in prompts(stack, "program")[1]
    assert not any("2999" in request.prompt for request in stack.engine.requests)


@pytest.mark.parametrize(
    ("written", "value"),
    [("```python\n{'a': (1,\n2)}\n```", {"a": (1, 2)}), ("2.5", 2.5), ("1,200", "1,200"), ("[exit()]", "[exit()]")],
)
def test_so_does_a_result_in_words(stack, written, value):
    stack.engine.script(expert=written, program=python("print(repr(previous))"))
    result = stack.client.solve("6 * 7?", mode="slow")
    assert events(stack, result, "program")[0].stdout == f"{value!r}\n"


def test_output_that_was_cut_is_not_handed_on(stack):
    stack.engine.script(program=python("print(list(range(50_000)))"), repair=python("print(42)"))
    stack.client.solve("6 * 7?", mode="slow")
    assert "printed more than can be handed on" in prompts(stack, "repair")[0]


def test_an_unusable_plan_is_asked_for_under_a_schema(stack):
    experts = [{"Name": "A", "Role": "Counts.", "Expert_Type": "Tool"}, {"Name": "B", "Expert_Type": "LLM"}]
    stack.engine.script(design=["We need clever people.", json.dumps({"Experts": experts})])
    result = stack.client.solve("6 * 7?", mode="slow", options={"max_experts": 3})
    schema = stack.engine.requests[2].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["Experts"]["maxItems"] == 3
    assert [plan.source for plan in events(stack, result, "plan")] == ["schema"]


@pytest.mark.parametrize("second", ["Still no plan.", Reply("no schemas here", status=400)])
def test_failing_that_it_is_a_program_and_a_review(stack, second):
    stack.engine.script(design=["We need clever people.", second])
    result = stack.client.solve("6 * 7?", mode="slow")
    [plan] = events(stack, result, "plan")
    assert (plan.source, [expert.kind for expert in plan.experts], result.answer) == ("fallback", ["tool", "llm"], "42")


def test_a_check_takes_the_place_of_every_verdict(stack):
    result = stack.client.solve("6 * 7?", mode="hybrid", check=IS_42)
    assert (result.answer, result.route_reason, result.verified_by) == ("42", "check_failed", "check")
    assert stack.engine.stages == ["fast", *WORKFLOW[:-1]]


def test_nothing_is_verified_if_no_candidate_passes_the_check(stack):
    result = stack.client.solve("6 * 7?", mode="hybrid", check="def check(answer): return False")
    assert (result.answer, result.verified_by) == ("42", None)
    assert "did not return True" in prompts(stack, "design")[1]
