"""`auto`, through gateway, Redis, worker and sandbox."""

import pytest

from tests.support import Reply, eventually
from tests.worker.reasoning.scripts import IS_42, by_method, card, computes, events, prompts, python, says, team

WORDS = "How many days have six weeks?"
CHOICE = "Which is the heaviest?\n(A) a mouse\n(B) a horse\n(C) a hen"


def outcome(result):
    return result.answer, result.route, result.route_reason, result.verified_by


@pytest.fixture
def stack(stack):
    stack.engine.script(triage="problem", debug="Mend it.", refine=python("1 / 0"), reflect="Hm.", design="No plan.")
    return stack


def test_two_methods_that_agree_end_it(stack):
    stack.engine.script(trial=by_method(chain=says("42 days"), narrated=computes("6 * 7.0")))
    result = stack.client.solve(WORDS)
    assert (result.mode, *outcome(result)) == ("auto", "42", "fast", "methods_agreed", "agreement")
    assert stack.engine.stages == ["triage", "trial", "trial"]
    assert "By reasoning." in result.explanation


def test_a_crash_takes_a_third_sample_and_stays_fast(stack):
    stack.engine.script(trial=by_method(chain=says(42), narrated=python("1 / 0"), calculation=computes("6 * 7")))
    assert outcome(stack.client.solve(WORDS)) == ("42", "fast", "methods_agreed", "agreement")
    assert stack.engine.stages.count("trial") == 3


def test_disagreement_escalates_and_the_debugger_repairs(stack):
    stack.engine.script(trial=by_method(chain=says(42)), refine=computes("6 * 7"))
    assert outcome(stack.client.solve(WORDS, thinking="off")) == ("42", "slow", "no_agreement", "agreement")
    assert "ZeroDivisionError" in prompts(stack, "debug")[0]
    assert "Mend it." in prompts(stack, "refine")[0]


@pytest.mark.parametrize(
    "program",
    [
        *map(python, ["1 / 0", "x = 42", "x = 1\nprint(42)", "days = 42\nprint(days)"]),
        "42",
        Reply(computes(42), finish_reason="length"),
    ],
    ids=["crash", "no output", "a constant", "a named constant", "words", "cut off"],
)
def test_one_method_alone_never_verifies(stack, program):
    stack.engine.script(trial=by_method(chain=says(42), narrated=program, calculation=program))
    result = stack.client.solve(WORDS, thinking="off", effort="low")
    assert (result.answer, result.verified_by) == ("42", None)
    assert [candidate.methods for candidate in result.candidates] == [["chain"]]


def test_two_methods_outvote_one(stack):
    stack.engine.script(trial=by_method(chain=says(41), narrated=computes("6 * 7"), calculation=computes("7 * 6")))
    result = stack.client.solve(WORDS, effort="low", thinking="off")
    assert (result.answer, result.verified_by, result.route_reason) == ("42", None, "nothing_to_gain")
    assert [candidate.support for candidate in result.candidates] == [2, 1]


def test_a_lead_does_not_verify_when_methods_also_agree_on_another_answer(stack):
    calculations = [computes(42), computes("40 + 1")]
    stack.engine.script(trial=by_method(chain=[says(42), says(41)], narrated=computes("41"), calculation=calculations))
    result = stack.client.solve(WORDS, thinking="off", min_confidence=1)
    assert (result.answer, result.verified_by) == ("41", None)


@pytest.mark.parametrize(("reply", "answer"), [("(B) a horse", "(B)"), ("6 * (3 + 4) = 42.", "42"), ("Yes", "Yes")])
def test_a_bare_answer_is_not_sent_to_be_restated(stack, reply, answer):
    stack.engine.script(trial=reply)
    assert stack.client.solve(CHOICE, options={"trials": 1}).answer == answer
    assert stack.engine.stages == ["trial"]


def test_words_alone_do_not_verify_a_choice(stack):
    stack.engine.script(trial=by_method(chain=says("(B)"), plain=says("a horse")))
    result = stack.client.solve(CHOICE, thinking="off")
    assert (result.answer, result.verified_by, len(result.candidates)) == ("(B)", None, 1)
    assert "triage" not in stack.engine.stages


def test_a_choice_takes_three_methods(stack):
    stack.engine.script(trial=by_method(chain=says("(B)"), plain=says("(B)"), calculation=computes("'a horse'")))
    assert outcome(stack.client.solve(CHOICE)) == ("(B)", "fast", "methods_agreed", "agreement")
    assert stack.engine.stages.count("trial") == 3


@pytest.mark.parametrize(("problem", "first", "second"), [(CHOICE, "(A)", "(B)"), ("Is 91 prime?", "Yes", "No")])
def test_thinking_settles_a_choice(stack, problem, first, second):
    stack.engine.script(trial=by_method(chain=says(second), plain=says(first), thinking=says(second)))
    assert outcome(stack.client.solve(problem)) == (second, "slow", "no_agreement", "agreement")


def test_a_number_that_stands_in_the_problem_takes_three_methods(stack):
    stack.engine.script(trial=by_method(chain=says(42), narrated=computes("6 * 7"), calculation=computes("7 * 6")))
    assert stack.client.solve("Ann has 42 pens, and Bo as many. How many has Bo?").verified_by == "agreement"
    assert stack.engine.stages.count("trial") == 3


def test_programs_get_the_expression_and_formulas_agree_by_value(stack):
    stack.engine.script(trial=by_method(algebra=computes("expand(expression)"), calculation=computes("expression")))
    result = stack.client.solve("Simplify (x + 1) * (x - 1).")
    assert outcome(result) == ("x**2 - 1", "fast", "methods_agreed", "agreement")


def test_the_roots_of_an_equation_lose_sympys_dress(stack):
    replies = by_method(algebra=computes("solve(equations, dict=True)"), calculation=computes("solve(equations, x)"))
    stack.engine.script(trial=replies)
    assert outcome(stack.client.solve("Solve x**2 - 4 = 0.")) == ("-2, 2", "fast", "methods_agreed", "agreement")


def test_an_answer_too_costly_to_compare_is_a_candidate_of_its_own(stack):
    stack.engine.script(trial=by_method(chain=says("x + 9^9^9^9"), narrated=computes("'x + 1'")))
    result = stack.client.solve(WORDS, options={"trials": 2})
    assert (result.status, result.verified_by, len(result.candidates)) == ("succeeded", None, 2)


def test_trials_in_flight_are_cancelled_once_it_is_settled(stack):
    slow = Reply(computes("6 * 7"), stall_after=1)
    replies = by_method(chain=says(42), narrated=[python("1 / 0"), slow], calculation=[python("1 / 0"), computes("42")])
    stack.engine.script(trial=replies)
    assert outcome(stack.client.solve(WORDS, thinking="off", effort="high", timeout_s=60)) == (
        "42",
        "slow",
        "no_agreement",
        "agreement",
    )
    eventually(lambda: not stack.engine.stalled)
    assert any(request.disconnected for request in stack.engine.requests)


def test_the_workflow_comes_when_no_two_trials_agree(stack):
    guesses = iter(range(100, 200))
    stack.engine.script(
        trial=lambda _: computes(next(guesses)),
        formulate="",
        design=team(card("Counter", "LLM"), card("Reviewer", "LLM")),
    )
    result = stack.client.solve(WORDS, thinking="off", effort="high", options={"trials": 9})
    assert [candidate.answer for candidate in result.candidates if "workflow" in candidate.methods] == ["42"]
    assert result.verified_by is None


def test_a_search_may_call_the_check(stack):
    search = python("print(next(guess for guess in range(100) if check(guess)))")
    stack.engine.script(trial=by_method(search=search, chain=Reply(says(41), stall_after=1)))
    assert outcome(stack.client.solve("Which number?", check=IS_42)) == ("42", "fast", "check_passed", "check")
    assert "triage" not in stack.engine.stages


def test_a_check_outranks_agreement_and_the_search_goes_on(stack):
    wrong = computes("40 + 1")
    stack.engine.script(trial=by_method(search=wrong, calculation=wrong, chain=[says(41), says(41), says(42)]))
    result = stack.client.solve("Which number?", check=IS_42)
    assert outcome(result) == ("42", "slow", "check_failed", "check")
    assert {verdict.by for verdict in events(stack, result, "verdict")} == {"check"}


@pytest.mark.parametrize(("wrong", "right"), [(computes("40 + 1"), computes("6 * 7")), (says(41), says(42))])
def test_a_failed_check_goes_back_to_the_model(stack, wrong, right):
    stack.engine.script(trial=wrong, formulate=says(41), refine=right)
    result = stack.client.solve("Which number?", check=IS_42, options={"python": "```" in wrong})
    assert (result.answer, result.verified_by, result.confidence) == ("42", "check", 1)
    assert "The answer 41 is wrong" in prompts(stack, "refine")[0]


def test_max_tokens_holds_with_trials_in_parallel(stack):
    stack.engine.script(trial=says("1"), refine=says("1"))
    result = stack.client.solve("Which number?", check=IS_42, max_tokens=37, options={"python": False})
    assert (result.answer, result.verified_by, result.stopped_by) == ("1", None, "budget")
    assert result.confidence == 0
    assert result.usage.completion_tokens == stack.engine.usage.completion_tokens == 37


@pytest.mark.parametrize("sorted_as", ["talk", "Answer: Writing.", "No problem! How can I help?"])
def test_a_request_with_no_single_answer_gets_one_natural_reply(stack, sorted_as):
    stack.engine.script(triage=sorted_as, direct="Good morning to you.")
    assert outcome(stack.client.solve("Good morning!")) == ("Good morning to you.", "fast", "no_single_answer", None)
    assert stack.engine.stages == ["triage", "direct"]
    assert prompts(stack, "direct") == ["Good morning!"]


@pytest.mark.parametrize("label", ["This is a problem.", "Label: problem", "problem\n\nIt has one right answer."])
def test_a_wordy_label_is_read(stack, label):
    stack.engine.script(triage=label)
    stack.client.solve(WORDS, options={"trials": 1})
    assert stack.engine.stages == ["triage", "trial"]


def test_the_triage_leaves_most_of_the_budget(stack):
    stack.engine.script(triage="<think> " + "hm " * 99, trial=says(42))
    assert stack.client.solve(WORDS, max_tokens=40, options={"trials": 1}).answer == "42"


@pytest.mark.parametrize(
    ("problem", "algebra", "calculation", "answer"),
    [
        ("Factor x^2 - 5*x + 6.", "print(factor(expression))", "print(expression)", "(x - 3)*(x - 2)"),
        ("Square each: 4, 2, 7", "for n in items: print(n * n)", "print([n**2 for n in items])", "16\n4\n49"),
        ("Last digit of 9^9^9^9?", "print(pow(9, 9, 10))", "print(re.findall(r'\\d', 'a 9')[0])", "9"),
    ],
    ids=["a repeated formula", "a loop's lines", "a given too large to evaluate"],
)
def test_what_programs_print(stack, problem, algebra, calculation, answer):
    stack.engine.script(trial=by_method(algebra=python(algebra), calculation=python(calculation)))
    result = stack.client.solve(problem, options={"trials": 2})
    assert [candidate.answer for candidate in result.candidates] == [answer]
    assert [program.status for program in events(stack, result, "program")] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("label", "is_problem"),
    [
        ("problem: This is a problem because it asks for a number. It does not involve writing.", True),
        ("This is a problem. \n\nThe other options, writing or talk, do not fit.", True),
        ("**Problem**", True),
        ("This is writing, and no problem.", False),
        ("This message is a writing task.", False),
    ],
)
def test_a_label_counts_though_the_model_goes_on_to_explain_it(stack, label, is_problem):
    stack.engine.script(triage=label)
    assert (stack.client.solve("What of it?").route_reason != "no_single_answer") is is_problem


@pytest.mark.parametrize(
    ("message", "is_sorted"),
    [
        ("A crate has 12 jars. How many are in 5 crates?", False),
        ("Sales were 40 in May and 55 in June.\n\nWhat was the change? Give it in percent.", False),
        ("If a crate has 12 jars,  what do 5 hold?\u00a0 And if 2 break, how many are left?", False),
        ("Is a tomato a berry? Answer yes or no.", False),
        ("Fix the grammar: The final answer are wrong.", True),
        ("I have 2 kids aged 5 and 7, what are some good games for them?", True),
        ("The odd one out is\n(A) oak\n(B) trout", False),
        ("A crate has 12 jars. How many are in 5? Make a poem of that.", True),
        ("I have 2 cats and 1 dog. What should I call them?", True),
        ("How much jam is healthy?", True),
    ],
)
def test_a_plain_problem_needs_no_triage_from_a_model_without_examples(serving, message, is_sorted):
    stack = serving("SmolLM3-3B")
    stack.client.solve(message, options={"trials": 2})
    assert ("triage" in stack.engine.stages) is is_sorted


def test_smollm3_opens_with_a_chain_and_a_program_that_has_examples(serving):
    stack = serving("SmolLM3-3B")
    stack.engine.script(trial=by_method(chain=says("391"), narrated=computes("17 * 23")))
    result = stack.client.solve("A box holds 17 pens. How many pens are in 23 boxes?")
    assert (result.verified_by, sorted(result.candidates[0].methods)) == ("agreement", ["chain", "narrated"])
    trials = [request for request in stack.engine.requests if request.stage == "trial"]
    assert sorted(len(request.body["messages"]) for request in trials) == [2, 6]


def test_a_program_that_muses_in_its_comments_is_cut_short(serving):
    stack = serving("SmolLM3-3B")
    musing = python("".join(f"# Or it may be {number}.\n" for number in range(300)) + "print(17 * 23)")
    stack.engine.script(trial=by_method(chain=says("391"), narrated=musing))
    result = stack.client.solve("A box holds 17 pens. How many pens are in 23 boxes?")
    assert result.answer == "391"
    assert result.usage.completion_tokens < 500
