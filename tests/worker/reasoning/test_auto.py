"""The loop of `auto`."""

import pytest

from tests.support import Reply
from tests.worker.reasoning.scripts import IS_42, card, computes, python, says, team

WORDS = "How many days have six weeks?"
CHOICE = "Which is the heaviest?\n(A) a mouse\n(B) a horse\n(C) a hen"


def outcome(result):
    return result.answer, result.route, result.route_reason, result.verified_by


@pytest.fixture
def bench(bench):
    bench.script(trial=python("1 / 0"), debug="Mend it.", refine=python("1 / 0"), reflect="Hm.", design="No plan.")
    return bench


def test_two_methods_that_agree_end_it(bench):
    bench.script(chain=says("42 days"), narrated=computes("6 * 7.0"))
    result = bench.solve(WORDS)
    assert (result.mode, *outcome(result)) == ("auto", "42", "fast", "methods_agreed", "agreement")
    assert bench.model.stages == ["triage", "trial", "trial"]
    assert "By reasoning." in result.explanation


def test_what_follows_a_program_is_not_paid_for(bench):
    bench.script(chain=says(42), narrated=computes("6 * 7") + "\n\nThis program multiplies. " * 50)
    result = bench.solve(WORDS)
    assert (result.verified_by, result.warnings) == ("agreement", [])
    assert result.usage.completion_tokens < 20


def test_a_program_in_two_blocks_is_read_to_its_end(bench):
    bench.script(chain=says(42), narrated=f"{python('days = 6 * 7')}\nThen show it.\n{python('print(days)')}")
    assert outcome(bench.solve(WORDS)) == ("42", "fast", "methods_agreed", "agreement")


@pytest.mark.parametrize(("restated", "answer"), [("Ada", "Ada"), ("Bo", "The winner of the last race was Ada")])
def test_an_answer_in_the_questions_words_is_cut_down_and_never_changed(bench, restated, answer):
    bench.script(fast=says("The winner of the last race was Ada"), formulate=restated)
    assert bench.solve("Ada beat Bo. Who was the winner of the last race?", mode="fast").answer == answer


@pytest.mark.parametrize(
    ("number", "part"),
    [("-3", "3"), ("-$3", "$3"), ("\N{MINUS SIGN}3", "3"), ("3.5", "5"), ("3/4", "3"), ("1,200", "200"), ("3%", "3")],
)
def test_cutting_an_answer_down_keeps_its_number_whole(bench, number, part):
    problem, sentence = "What was the change in the net sales?", f"The change in the net sales was {number}"
    for restated, answer in ((number, number), (part, sentence)):
        bench.script(fast=says(sentence), formulate=restated)
        assert bench.solve(problem, mode="fast").answer == answer


@pytest.mark.parametrize(("said", "restated"), [("not Ada", "Ada"), ("at least 5", "5"), ("5 million", "5")])
def test_cutting_an_answer_down_keeps_what_qualifies_it(bench, said, restated):
    problem, sentence = "What was the result of the last vote?", f"The result of the last vote was {said}"
    for short, answer in ((said, said), (restated, sentence)):
        bench.script(fast=says(sentence), formulate=short)
        assert bench.solve(problem, mode="fast").answer == answer


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        ("What is the plural of 'the cat sat on the mat'?", "the cats sat on the mat"),
        ("Mend this sentence: the dogs barks at the moon.", "the dogs bark at the moon"),
        ("Which firm paid most?", "First National Bank of Omaha"),
    ],
)
def test_a_long_answer_that_was_asked_for_stays_whole(bench, problem, answer):
    bench.script(fast=says(answer))
    assert (bench.solve(problem, mode="fast").answer, bench.model.stages) == (answer, ["fast"])


def test_a_crash_takes_a_third_sample_and_stays_fast(bench):
    bench.script(chain=says(42), narrated=python("1 / 0"), calculation=computes("6 * 7"))
    assert outcome(bench.solve(WORDS)) == ("42", "fast", "methods_agreed", "agreement")
    assert bench.model.stages.count("trial") == 3


def test_disagreement_escalates_and_the_debugger_repairs(bench):
    bench.script(chain=says(42), refine=computes("6 * 7"))
    assert outcome(bench.solve(WORDS, thinking="off")) == ("42", "slow", "no_agreement", "agreement")
    assert "ZeroDivisionError" in bench.model.prompts("debug")[0]
    assert "Mend it." in bench.model.prompts("refine")[0]


@pytest.mark.parametrize(
    "program",
    [
        *map(python, ["1 / 0", "x = 42", "x = 1\nprint(42)", "days = 42\nprint(days)"]),
        "42",
        Reply(computes(42), finish_reason="length"),
    ],
    ids=["crash", "no output", "a constant", "a named constant", "words", "cut off"],
)
def test_one_method_alone_never_verifies(bench, program):
    bench.script(chain=says(42), narrated=program, calculation=program)
    result = bench.solve(WORDS, thinking="off", effort="low")
    assert (result.answer, result.verified_by) == ("42", None)
    assert [candidate.methods for candidate in result.candidates] == [["chain"]]


def test_two_methods_outvote_one(bench):
    bench.script(chain=says(41), narrated=computes("6 * 7"), calculation=computes("7 * 6"))
    result = bench.solve(WORDS, effort="low", thinking="off")
    assert (result.answer, result.verified_by, result.route_reason) == ("42", None, "nothing_to_gain")
    assert [candidate.support for candidate in result.candidates] == [2, 1]


def test_a_lead_does_not_verify_when_methods_also_agree_on_another_answer(bench):
    calculations = [computes(42), computes("40 + 1")]
    bench.script(chain=[says(42), says(41)], narrated=computes("41"), calculation=calculations)
    result = bench.solve(WORDS, thinking="off", min_confidence=1)
    assert (result.answer, result.verified_by) == ("41", None)


@pytest.mark.parametrize(("reply", "answer"), [("(B) a horse", "(B)"), ("6 * (3 + 4) = 42.", "42"), ("Yes", "Yes")])
def test_a_bare_answer_is_not_sent_to_be_restated(bench, reply, answer):
    bench.script(trial=reply)
    assert bench.solve(CHOICE, options={"trials": 1}).answer == answer
    assert bench.model.keys == ["chain"]


def test_words_alone_do_not_verify_a_choice(bench):
    bench.script(chain=says("(B)"), plain=says("a horse"))
    result = bench.solve(CHOICE, thinking="off")
    assert (result.answer, result.verified_by, len(result.candidates)) == ("(B)", None, 1)


def test_a_choice_takes_three_methods(bench):
    bench.script(chain=says("(B)"), plain=says("(B)"), calculation=computes("'a horse'"))
    assert outcome(bench.solve(CHOICE)) == ("(B)", "fast", "methods_agreed", "agreement")
    assert bench.model.stages.count("trial") == 3


@pytest.mark.parametrize(("problem", "first", "second"), [(CHOICE, "(A)", "(B)"), ("Is 91 prime?", "Yes", "No")])
def test_thinking_settles_a_choice(bench, problem, first, second):
    bench.script(chain=says(second), plain=says(first), thinking=says(second))
    assert outcome(bench.solve(problem)) == (second, "slow", "no_agreement", "agreement")


def test_a_number_that_stands_in_the_problem_takes_three_methods(bench):
    bench.script(chain=says(42), narrated=computes("6 * 7"), calculation=computes("7 * 6"))
    assert bench.solve("Ann has 42 pens, and Bo as many. How many has Bo?").verified_by == "agreement"
    assert bench.model.stages.count("trial") == 3


def test_programs_get_the_expression_and_formulas_agree_by_value(bench):
    bench.script(algebra=computes("expand(expression)"), calculation=computes("expression"))
    result = bench.solve("Simplify (x + 1) * (x - 1).")
    assert outcome(result) == ("x**2 - 1", "fast", "methods_agreed", "agreement")


def test_a_bare_list_is_handed_to_a_program_that_is_not_told_to_use_sympy(bench):
    bench.script(calculation=computes("sum(items)"), chain=says(13))
    assert outcome(bench.solve("Add these numbers: 4, 2, 7")) == ("13", "fast", "methods_agreed", "agreement")
    assert set(bench.model.keys) == {"triage", "calculation", "chain"}


def test_the_roots_of_an_equation_lose_sympys_dress(bench):
    bench.script(algebra=computes("solve(equations, dict=True)"), calculation=computes("solve(equations, x)"))
    assert outcome(bench.solve("Solve x**2 - 4 = 0.")) == ("-2, 2", "fast", "methods_agreed", "agreement")


def test_an_answer_too_costly_to_compare_is_a_candidate_of_its_own(bench):
    bench.script(chain=says("x + 9^9^9^9"), narrated=computes("'x + 1'"))
    result = bench.solve(WORDS, options={"trials": 2})
    assert (result.status, result.verified_by, len(result.candidates)) == ("succeeded", None, 2)


def test_trials_in_flight_are_cancelled_once_it_is_settled(bench):
    slow = Reply(computes("6 * 7"), stall_after=1)
    bench.script(chain=says(42), narrated=[python("1 / 0"), slow], calculation=[python("1 / 0"), computes("42")])
    assert outcome(bench.solve(WORDS, thinking="off", effort="high", timeout_s=60)) == (
        "42",
        "slow",
        "no_agreement",
        "agreement",
    )
    assert any(asked.is_cancelled for asked in bench.model.asked)


def test_the_workflow_comes_when_no_two_trials_agree(bench):
    guesses = iter(range(100, 200))
    bench.script(
        trial=lambda _: computes(next(guesses)),
        formulate="",
        design=team(card("Counter", "LLM"), card("Reviewer", "LLM")),
    )
    result = bench.solve(WORDS, thinking="off", effort="high", options={"trials": 9})
    assert [candidate.answer for candidate in result.candidates if "workflow" in candidate.methods] == ["42"]
    assert result.verified_by is None


@pytest.mark.parametrize(("code", "answers"), [("print(6 * 7)", ["42"]), ("print(6 * )", [])])
def test_a_workflow_votes_only_if_its_program_ran(bench, code, answers):
    guesses, design = iter(range(100, 200)), team(card("Multiplier", "Tool"), card("Reviewer", "LLM"))
    bench.script(trial=lambda _: computes(next(guesses)), formulate="", design=design, review=says(42))
    bench.script(program=python(code), repair=python(code))
    result = bench.solve(WORDS, thinking="off", effort="high", options={"trials": 9})
    assert "program" in bench.model.stages
    assert [candidate.answer for candidate in result.candidates if "workflow" in candidate.methods] == answers


def test_a_search_may_call_the_check(bench):
    search = python("print(next(guess for guess in range(100) if check(guess)))")
    bench.script(search=search, chain=Reply(says(41), stall_after=1))
    assert outcome(bench.solve("Which number?", check=IS_42)) == ("42", "fast", "check_passed", "check")
    assert "triage" not in bench.model.stages


def test_a_check_outranks_agreement_and_the_search_goes_on(bench):
    wrong = computes("40 + 1")
    bench.script(search=wrong, calculation=wrong, chain=[says(41), says(41), says(42)])
    result = bench.solve("Which number?", check=IS_42)
    assert outcome(result) == ("42", "slow", "check_failed", "check")
    assert {verdict.by for verdict in bench.events("verdict")} == {"check"}


@pytest.mark.parametrize(("wrong", "right"), [(computes("40 + 1"), computes("6 * 7")), (says(41), says(42))])
def test_a_failed_check_goes_back_to_the_model(bench, wrong, right):
    bench.script(trial=wrong, formulate=says(41), refine=right)
    result = bench.solve("Which number?", check=IS_42, options={"python": "```" in wrong})
    assert (result.answer, result.verified_by, result.confidence) == ("42", "check", 1)
    assert "The answer 41 is wrong" in bench.model.prompts("refine")[0]


def test_max_tokens_holds_with_trials_in_parallel(bench):
    bench.script(trial=says("1"), refine=says("1"))
    result = bench.solve("Which number?", check=IS_42, max_tokens=37, options={"python": False})
    assert (result.answer, result.verified_by, result.stopped_by) == ("1", None, "budget")
    assert result.confidence == 0
    assert result.usage.completion_tokens == 37


@pytest.mark.parametrize(
    ("problem", "algebra", "calculation", "answer"),
    [
        ("Factor x^2 - 5*x + 6.", "print(factor(expression))", "print(expression)", "(x - 3)*(x - 2)"),
        ("Solve x**2 - 4 = 0.", "for root in solve(equations[0]): print(root)", "print([-4 // 2, 2])", "-2\n2"),
        ("Last digit of 9^9^9^9?", "print(pow(9, 9, 10))", "print(re.findall(r'\\d', 'a 9')[0])", "9"),
    ],
    ids=["a repeated formula", "a loop's lines", "a given too large to evaluate"],
)
def test_what_programs_print(bench, problem, algebra, calculation, answer):
    bench.script(algebra=python(algebra), calculation=python(calculation))
    result = bench.solve(problem, options={"trials": 2})
    assert [candidate.answer for candidate in result.candidates] == [answer]
    assert [program.status for program in bench.events("program")] == ["ok", "ok"]


def test_smollm3_opens_with_a_chain_and_a_program_that_has_examples(bench):
    bench.model.profile = "smollm3"
    bench.script(chain=says("391"), narrated=computes("17 * 23"))
    result = bench.solve("A box holds 17 pens. How many pens are in 23 boxes?")
    assert (result.verified_by, sorted(result.candidates[0].methods)) == ("agreement", ["chain", "narrated"])
    *shared, _ = bench.model.asked[0].body["messages"]
    assert sum("```python" in turn["content"] for turn in shared) == 2


def test_a_program_that_muses_in_its_comments_is_cut_short(bench):
    bench.model.profile = "smollm3"
    musing = python("".join(f"# Or it may be {number}.\n" for number in range(300)) + "print(17 * 23)")
    bench.script(chain=says("391"), narrated=musing)
    result = bench.solve("A box holds 17 pens. How many pens are in 23 boxes?")
    assert result.answer == "391"
    assert result.usage.completion_tokens < 500


def test_with_few_tokens_the_shorter_method_goes_first_so_that_a_long_chain_cannot_spend_them_all(bench):
    bench.model.profile = "smollm3"
    bench.script(chain=" ".join(f"Step {number}." for number in range(300)), narrated=computes("17 * 23"))
    result = bench.solve("A box holds 17 pens. How many pens are in 23 boxes?", max_tokens=256)
    assert (result.answer, result.verified_by) == ("391", None)


@pytest.mark.parametrize("profile", ["smollm2", "smollm3"])
@pytest.mark.parametrize("max_tokens", [500, 1024, 2048])
def test_where_one_call_could_spend_the_budget_a_chain_that_never_ends_leaves_an_answer(bench, profile, max_tokens):
    bench.model.profile = profile
    bench.script(chain=" ".join(f"Step {number}." for number in range(3000)), narrated=computes("17 * 23"))
    result = bench.solve("A box holds 17 pens. How many pens are in 23 boxes?", max_tokens=max_tokens)
    assert (result.answer, result.stopped_by) == ("391", "budget")
