"""Answers that are code."""

import pytest

from hdflow.errors import JobError
from hdflow_worker.reasoning.reading.program import code_in
from tests.worker.reasoning.scripts import python

TASK = "Write a Python function add(a, b) that returns the sum."
RIGHT, WRONG = "def add(a, b):\n    return a + b", "def add(a, b):\n    return a - b"
TESTS = "assert add(2, 3) == 5"


def test_the_code_is_what_defines_things_last():
    blocks = ["import math", WRONG, RIGHT, "print(add(1, 2))", "def test_add():\n    assert add(1, 1) == 2"]
    assert code_in("\nThen:\n".join(map(python, blocks))) == f"import math\n\n\n{RIGHT}"
    assert code_in(python(f"{RIGHT}\n\n# Tests\n{TESTS}\nprint(add(1, 2))")) == RIGHT
    assert code_in(f"FINAL ANSWER: {python(RIGHT)}") == RIGHT
    assert (code_in(RIGHT), code_in("Add them.")) == (RIGHT, None)


def test_constants_are_kept_and_an_example_with_many_imports_is_not():
    code = "def testable(a):\n    return RATE * a"
    example = "from math import pi\n" * 60 + "print(testable(pi))"
    assert code_in("\n".join(map(python, ["RATE = 2", code, example]))) == f"RATE = 2\n\n\n{code}"


@pytest.mark.parametrize("mode", ["direct", "fast", "slow", "hybrid", "eop", "auto"])
def test_with_tests_the_answer_is_the_code_in_the_fence(bench, mode):
    bench.script(default=f"Here it is.\n{python(RIGHT)}\nFINAL ANSWER: add")
    result = bench.solve(TASK, mode=mode, tests=TESTS)
    assert (result.answer, result.verified_by, result.confidence) == (RIGHT, "check", 1)
    assert TESTS in bench.model.asked[0].prompt


def test_a_failure_goes_back_to_the_model_with_what_the_code_gave(bench):
    bench.script(trial=python(WRONG), refine=python(RIGHT))
    assert bench.solve(TASK, tests=TESTS).answer == RIGHT
    assert WRONG in bench.model.prompts("refine")[0]
    assert "add(2, 3) == 5, but the left side is -1" in bench.model.prompts("refine")[0]
    assert len(bench.model.asked) == 2


def test_code_that_passes_at_once_costs_one_call(bench):
    bench.script(trial=python(RIGHT))
    assert (bench.solve(TASK, tests=TESTS).route_reason, len(bench.model.asked)) == ("check_passed", 1)


@pytest.mark.parametrize(
    "tests",
    [
        "def test_sum():\n    assert add(2, 3) == 5",
        "class TestAdd:\n    def test_sum(self):\n        assert add(2, 3) == 5",
        "import unittest\nclass Sum(unittest.TestCase):\n  def test_sum(self):\n    self.assertEqual(add(2, 3), 5)",
    ],
)
def test_tests_in_functions_and_classes_are_run(bench, tests):
    bench.script(fast=[python(WRONG), python(RIGHT)])
    assert [bench.solve(TASK, mode="fast", tests=tests).verified_by for _ in range(2)] == [None, "check"]


@pytest.mark.parametrize("escape", ["raise SystemExit", "import os; os._exit(0)"])
def test_code_that_exits_does_not_pass(bench, escape):
    bench.script(fast=python(f"{WRONG}\n{escape}"))
    result = bench.solve(TASK, mode="fast", tests=TESTS)
    assert (result.verified_by, [warning.code for warning in result.warnings]) == (None, ["check_failed"])


def test_tests_that_are_not_python_are_refused_before_any_token(bench):
    with pytest.raises(JobError, match="SyntaxError") as refusal:
        bench.solve(TASK, tests="assert add(2, 3")
    assert (refusal.value.error.code, refusal.value.error.param, bench.model.asked) == ("invalid_check", "tests", [])


@pytest.mark.parametrize("mode", ["fast", "eop", "auto"])
def test_a_check_that_runs_the_answer_gets_the_code(bench, mode):
    bench.script(default=f"Here it is.\n{python(RIGHT)}")
    check = "def check(answer):\n    exec(answer, names := {})\n    return names['add'](2, 3) == 5"
    result = bench.solve(TASK, mode=mode, check=check, options={"trials": 2})
    assert (result.answer, result.verified_by) == (RIGHT, "check")
    assert len(bench.model.asked) <= 2


def test_a_check_that_misses_one_name_on_every_answer_stops_the_job(bench):
    result = bench.solve("6 * 7?", check="def check(answer):\n    return math.isclose(float(answer), 42)")
    assert (result.answer, result.verified_by) == ("42", None)
    assert "NameError: name 'math' is not defined" in result.warnings[-1].message
    assert len(bench.events("verdict")) <= 4


def test_a_name_that_comes_from_the_answer_is_no_fault_of_the_check(bench):
    bench.script(default=[*["FINAL ANSWER: x + 1"] * 9, "FINAL ANSWER: 6 * 7"])
    check = "def check(answer):\n    return eval(answer) == 42"
    assert bench.solve("Make 42.", check=check, options={"python": False}).verified_by == "check"
