import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdflow_worker.reasoning.reading.givens import givens

X, XY = 'x = symbols("x")\n', 'x, y = symbols("x y")\n'


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("What is (3 + 4) * -2?", 'expression = S("(3 + 4) * -2")'),
        ("How much is 4 ÷ 2 + 3 · 5 = ?", 'expression = S("4 / 2 + 3 * 5")'),
        ("If 2*x = 6, what's x?", X + 'equations = [Eq(S("2*x"), S("6"))]'),
        ("Solve 2x + 3 = 11.", X + 'equations = [Eq(S("2*x + 3"), S("11"))]'),
        ("Solve $3(x - 1)^{2} = 12$ for $x$.", X + 'equations = [Eq(S("3*(x - 1)^2"), S("12"))]'),
        ("Find the roots of x² + 3x = 10.", X + 'equations = [Eq(S("x^2 + 3*x"), S("10"))]'),
        ("Expand 2x(x + 1)(x - 4).", X + 'expression = S("2*x*(x + 1)*(x - 4)")'),
        ("Differentiate x^3 + 2sqrt(x).", X + 'expression = S("x^3 + 2*sqrt(x)")'),
        ("Find the derivative of x^3 + 2x.", X + 'expression = S("x^3 + 2*x")'),
        (
            "Solve 2x + y = 10 and 3x - y = 5.",
            XY + 'equations = [Eq(S("2*x + y"), S("10")), Eq(S("3*x - y"), S("5"))]',
        ),
        ("Find the mean of 4, -8.5, 15 and 16.", "items = [4, -8.5, 15, 16]"),
        ("The readings were 3, 1 and 2. Which is the median?", "items = [3, 1, 2]"),
    ],
)
def test_givens(problem, expected):
    assert givens(problem) == expected


@pytest.mark.parametrize(
    "problem",
    [
        r"The graph of $y = a \sin(bx+c)+d$ is shown. Find c.",
        r"The graph of y = a \sin(bx+c)+d is shown. Find c.",
        r"Let $y = 2x$ and $x = \sqrt{y}$.",
        "Let y = a sin x.",
        "If a = 5 and b = 3, what is a + b * 2?",
        "When x = 24, y = 15. What is x when y = 3?",
        "Is 2x + 3 = 11 when x = 5?",
        "Write 1/2x + 3x + 4 in the form (x + b)^2 + c.",
        r"Write $\frac{x^2}{4} + x$ in the form $(x + b)^2 + c$.",
        "In Python, what is 2 ^ 3 + 1 * 2?",
        "Ann has 1, 2, 3; Bo has these: 4, 5, 6.",
        "Solve sin x = 1.",
        "Solve 2xy + 3 = x.",
        "Solve xy -3 = x.",
        "Solve 2x = 3 mod 7.",
        "Solve |x - 1| + x = 5.",
        "Solve x + 1 <= 5.",
        "Solve 1/2x = 4.",
        "Solve e^x = 4.",
        "Solve x = 1,200 + y.",
        "Let f(x) = 2x + 1.",
        "Half of x + 2 = 5.",
        "Suppose x = 3 million.",
        "It falls for t = 5s.",
        "Is 3 x 4 = 12?",
        "Löse die Gleichung: 1.200 + x = 5.",
        "In base 8, what is 17 + 5 * 3?",
        "What is 1,200 + 300 * 2?",
        "Differentiate sin(x) + 2*x.",
        "What is .5 + 2 * 3?",
        "What is 10 + 20 * 15%?",
        "What is 2 * 3 + 4!?",
        "The sum of 1, 2, 3, ..., 100.",
        "The sum of 10, 20, 30, 1,000.",
        "The sum of 1, 2 and 3 million.",
        "On March 3, 2020, 15 people came.",
        "On 2024-03-01 a 3-year-old ate 1/2 a pie. Call (555) 123-4567.",
    ],
)
def test_nothing_is_given_that_could_be_false(problem):
    assert givens(problem) == ""


def test_each_problem_of_the_benchmark_has_a_given():
    lines = (Path(__file__).parents[3] / "benchmarks/problems/reworded.jsonl").read_text(encoding="utf-8").splitlines()
    assert [bool(givens(json.loads(line)["problem"])) for line in lines] == [True] * 12


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*"019xe+-*/^()=.,: \n'\"\\$%²", ", ", "sqrt"]), max_size=24).map("".join))
def test_any_text_gives_lines_that_compile(text):
    compile(givens(text), "givens", "exec")
