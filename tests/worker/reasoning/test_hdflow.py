"""`fast`, `slow` and `hybrid`."""

import json

import pytest

from tests.support import Reply
from tests.worker.reasoning.scripts import IS_42, card, python, team

WORKFLOW = ["reflect", "design", "expert", "program", "review", "judge"]


@pytest.fixture
def bench(bench):
    bench.script(
        fast="Six sevens are 41.\nFINAL ANSWER: 41",
        reflect="### Problem Reflection Start ###\nIt asks for a product.\n### Problem Reflection End ###",
        design=team(card("Reader", "LLM"), card("Multiplier", "Tool"), card("Closer", "LLM")),
        expert="I read it.\n### My Final Output Start ###\nsix and seven\n### My Final Output End ###",
        program=python("print(6 * 7)"),
        review="The program printed 42.\nFINAL ANSWER: 42",
        judge="It holds. FINAL EVALUATION: YES",
    )
    return bench


def test_fast_is_one_call_and_verifies_nothing(bench):
    result = bench.solve("6 * 7?", mode="fast")
    assert (result.answer, result.route, result.verified_by) == ("41", "fast", None)
    assert bench.model.stages == ["fast"]


def test_an_unmarked_answer_is_restated(bench):
    bench.script(fast="That makes forty-two.", formulate=["Gladly!", "FINAL ANSWER: 42"])
    result = bench.solve("6 * 7?", mode="fast")
    assert (result.answer, result.explanation) == ("42", "That makes forty-two.")
    assert "forty-two" in bench.model.prompts("formulate")[0]


def test_an_answer_that_is_never_marked_is_null(bench):
    bench.script(fast="No idea.", formulate="Still none.")
    result = bench.solve("6 * 7?", mode="fast")
    assert (result.status, result.answer, result.explanation) == ("succeeded", None, "No idea.")


def test_hybrid_stays_fast_on_a_yes(bench):
    result = bench.solve("6 * 7?", mode="hybrid")
    assert (result.route, result.route_reason, result.verified_by) == ("fast", "verdict_passed", "self")
    assert "Six sevens are 41." in bench.model.prompts("verify")[0]


@pytest.mark.parametrize(
    ("verdict", "reason"), [("FINAL ASSESSMENT: NO", "verdict_failed"), ("Yes, lovely.", "verdict_unreadable")]
)
def test_hybrid_goes_slow_on_anything_else(bench, verdict, reason):
    bench.script(verify=verdict)
    result = bench.solve("6 * 7?", mode="hybrid")
    assert (result.answer, result.route, result.route_reason, result.verified_by) == ("42", "slow", reason, "self")
    assert [candidate.answer for candidate in result.candidates] == ["42", "41"]
    assert bench.model.stages == ["fast", "verify", *WORKFLOW]
    assert result.usage.total_tokens == bench.model.usage.total_tokens
    assert list(result.usage.by_stage) == bench.model.stages


def test_what_follows_a_design_or_a_program_is_not_paid_for(bench):
    ramble = "".join(f"\n\nStep {number} follows." for number in range(200))
    design = team(card("Multiplier", "Tool"), card("Closer", "LLM"))
    bench.script(design=design + ramble, program=python("print(6 * )") + ramble, repair=python("print(6 * 7)") + ramble)
    result = bench.solve("6 * 7?", mode="slow")
    assert (result.answer, result.warnings) == ("42", [])
    assert "repair" in bench.model.stages
    assert result.usage.completion_tokens < 200


def test_a_design_that_opens_with_its_end_marker_is_read_on(bench):
    bench.script(design=f"### Experts Design End ###\n{team(card('Multiplier', 'Tool'), card('Closer', 'LLM'))}")
    bench.solve("6 * 7?", mode="slow")
    assert [plan.source for plan in bench.events("plan")] == ["written"]


def test_each_expert_sees_the_results_before_it(bench):
    bench.solve("6 * 7?", mode="slow")
    assert "Reader:\nsix and seven" in bench.model.prompts("program")[0]
    assert "Reader:\nsix and seven\n\nMultiplier:\n42" in bench.model.prompts("review")[0]
    assert "Does the work of a Multiplier." in bench.model.prompts("program")[0]
    assert [plan.source for plan in bench.events("plan")] == ["written"]


@pytest.mark.parametrize(("says", "at_once"), [({}, 1), ({"Depends_On": []}, 2)])
def test_experts_run_together_only_when_the_plan_says_so(bench, says, at_once):
    cards = card("One", "LLM"), card("Two", "LLM", **says), card("Closer", "LLM")
    bench.script(design=team(*cards), expert="a result")
    assert (bench.solve("6 * 7?", mode="slow").answer, bench.model.most_at_once) == ("42", at_once)
    assert "One:\na result\n\nTwo:\na result" in bench.model.prompts("review")[0]


def test_a_failing_program_is_repaired_from_its_error(bench):
    bench.script(program=python("print(six * 7)"), repair=[python("x = 6 * 7"), python("print(6 * 7)")])
    bench.solve("6 * 7?", mode="slow")
    first, second = bench.model.prompts("repair")
    assert "NameError" in first and "print(six * 7)" in first
    assert "printed no result" in second
    assert [run.stdout for run in bench.events("program")] == ["", "", "42\n"]


def test_a_program_that_cannot_be_repaired_has_no_result(bench):
    bench.script(program=python("1 / 0"), repair=[python("2 / 0"), python("print(42)")])
    bench.solve("6 * 7?", mode="slow", options={"max_repairs": 1})
    assert "there is no result: ZeroDivisionError" in bench.model.prompts("review")[0]


def test_a_rejected_workflow_is_redesigned_and_told_why(bench):
    bench.script(
        review=["FINAL ANSWER: 13", "FINAL ANSWER: 42"],
        judge=["It added them. FINAL EVALUATION: NO", "FINAL EVALUATION: YES"],
    )
    result = bench.solve("6 * 7?", mode="slow")
    assert (result.answer, result.verified_by) == ("42", "self")
    assert (
        "It added them." in bench.model.prompts("reflect")[1] and "It added them." in bench.model.prompts("design")[1]
    )


@pytest.mark.parametrize(("choice", "answer"), [("**BEST ANSWER:** 2", "20"), ("BEST ANSWER: 20", "30"), ("Hm.", "30")])
def test_with_every_workflow_rejected_the_model_picks_an_answer_or_the_last_stands(bench, choice, answer):
    bench.script(review=[f"FINAL ANSWER: {n}" for n in (10, 20, 30)], judge="FINAL EVALUATION: NO", pick=choice)
    result = bench.solve("6 * 7?", mode="slow", options={"max_redesigns": 2})
    assert (result.answer, result.verified_by) == (answer, None)
    assert "### Candidate 2 Answer Start ###\n20\n" in bench.model.prompts("pick")[0]


def test_there_is_nothing_to_pick_from_one_answer(bench):
    bench.script(judge="FINAL EVALUATION: NO")
    assert bench.solve("6 * 7?", mode="slow").answer == "42"
    assert "pick" not in bench.model.stages


@pytest.mark.parametrize("reading", ["previous", "results['Lister']", "eval(input())"])
def test_a_large_result_reaches_the_next_program_as_data(bench, reading):
    bench.script(
        design=team(card("Lister", "Tool"), card("Adder", "Tool"), card("Closer", "LLM")),
        program=[python("print(list(range(3000)))"), python(f"print(sum({reading}))")],
    )
    bench.solve("6 * 7?", mode="slow")
    assert f"Adder:\n{sum(range(3000))}" in bench.model.prompts("review")[0]
    assert "[0, 1, 2, " in bench.model.prompts("program")[1] and "`previous`" in bench.model.prompts("program")[1]
    assert not any("2999" in request.prompt for request in bench.model.asked)


@pytest.mark.parametrize(
    ("written", "value"),
    [("```python\n{'a': (1,\n2)}\n```", {"a": (1, 2)}), ("2.5", 2.5), ("1,200", "1,200"), ("[exit()]", "[exit()]")],
)
def test_so_does_a_result_in_words(bench, written, value):
    bench.script(expert=written, program=python("print(repr(previous))"))
    bench.solve("6 * 7?", mode="slow")
    assert bench.events("program")[0].stdout == f"{value!r}\n"


def test_output_that_was_cut_is_not_handed_on(bench):
    bench.script(program=python("print(list(range(50_000)))"), repair=python("print(42)"))
    bench.solve("6 * 7?", mode="slow")
    assert "printed more than can be handed on" in bench.model.prompts("repair")[0]


def test_an_unusable_plan_is_asked_for_under_a_schema(bench):
    experts = [{"Name": "A", "Role": "Counts.", "Expert_Type": "Tool"}, {"Name": "B", "Expert_Type": "LLM"}]
    bench.script(design=["We need clever people.", json.dumps({"Experts": experts})])
    bench.solve("6 * 7?", mode="slow", options={"max_experts": 3})
    schema = bench.model.asked[2].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["Experts"]["maxItems"] == 3
    assert [plan.source for plan in bench.events("plan")] == ["schema"]


@pytest.mark.parametrize("second", ["Still no plan.", Reply("no schemas here", status=400)])
def test_failing_that_it_is_a_program_and_a_review(bench, second):
    bench.script(design=["We need clever people.", second])
    result = bench.solve("6 * 7?", mode="slow")
    [plan] = bench.events("plan")
    assert (plan.source, [expert.kind for expert in plan.experts], result.answer) == ("fallback", ["tool", "llm"], "42")


def test_a_check_takes_the_place_of_every_verdict(bench):
    result = bench.solve("6 * 7?", mode="hybrid", check=IS_42)
    assert (result.answer, result.route_reason, result.verified_by) == ("42", "check_failed", "check")
    assert bench.model.stages == ["fast", *WORKFLOW[:-1]]


def test_nothing_is_verified_if_no_candidate_passes_the_check(bench):
    result = bench.solve("6 * 7?", mode="hybrid", check="def check(answer): return False")
    assert (result.answer, result.verified_by) == ("42", None)
    assert "did not return True" in bench.model.prompts("design")[1]
