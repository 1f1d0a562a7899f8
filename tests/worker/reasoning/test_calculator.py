"""The arithmetic of a draft in words is checked, and mended."""

import pytest

from tests.support import Reply
from tests.worker.reasoning.scripts import by_method, computes, prompts

PROBLEM = "A depot ships 48,213 parcels a day. How many does it ship in 37 days, with 5,000 more for the fair?"
SLIPPED = (
    "It ships 48,213 * 37 = 1,783,981 parcels.\nWith the fair, 1,783,981 + 5,000 = 1,788,981.\nFINAL ANSWER: 1788981"
)
REST = " parcels.\nWith the fair, 1,783,881 + 5,000 = 1,788,881.\nFINAL ANSWER: 1788881"


@pytest.fixture
def stack(stack):
    stack.engine.script(triage="problem")
    return stack


def handed_back(stack, working, problem=PROBLEM, **options):
    """The turns that the model was asked to go on with, after a chain of thought with this working."""
    stack.engine.script(trial=f"{working}\nFINAL ANSWER: 1", refine="\nFINAL ANSWER: 2")
    stack.client.solve(problem, options={"survey": {"chain": 1}, **options})
    return [request.body["messages"][-1]["content"] for request in stack.engine.requests if request.stage == "refine"]


def test_a_mended_chain_agrees_with_the_program(stack):
    stack.engine.script(trial=by_method(chain=SLIPPED, narrated=computes("48213 * 37 + 5000")), refine=REST)
    result = stack.client.solve(PROBLEM)
    assert (result.answer, result.verified_by, result.rung) == ("1788881", "agreement", 1)
    assert result.explanation == "It ships 48,213 * 37 = 1,783,881" + REST
    (request,) = [request for request in stack.engine.requests if request.stage == "refine"]
    assert request.body["continue_final_message"]
    assert result.usage.completion_tokens == stack.engine.usage.completion_tokens


@pytest.mark.parametrize(
    ("start", "wrong", "right", "end"),
    [
        ("Total: $1,204.50 + $389.75 + $77.10 = $", "1,661.35", "1,671.35", "."),
        ("- 4821 crates \u00d7 $37 each = **$", "178,277", "178,377", "**"),
        ("9120 (March) - 1377 (returns) = ", "7843", "7743", " (net)"),
        ("2450 kg + 1375 kg = ", "3725", "3825", " kg"),
        ("\\[ x = \\frac{73518}{6} \\]\n\n\\[ x = ", "12235", "12253", " \\]"),
        ("\\[ \\frac{912 - 655}{655} \\times 100\\% \\approx ", "39.27", "39.2366", "\\% \\]"),
        ("Growth = (912 - 655) / 655 = ", "39.27", "39.2366", "%"),
        ("A = 2500(1 + 0.04)^{10} ≈ ", "3710.61", "3700.6107", ""),
        ("The loss is 1200 - 88,431 = -$", "87,331", "87,231", "."),
        ("18% * 45,120 = ", "8,212.6", "8,121.6", ""),
        ("1 / 7013 = ", "0.0001429", "0.00014259", ""),
    ],
)
def test_a_slip_is_mended_however_it_is_written(stack, start, wrong, right, end):
    assert handed_back(stack, start + wrong + end) == [start + right]


def test_what_is_right_rounded_or_not_plain_arithmetic_is_left(stack):
    lines = [
        "48,213 * 37 = 1,783,881",
        "48,213 * 37 ≈ 1,784,000",
        "20000 / 3 = 6666.66, or 20000 / 3 = 6666.67, or 20000 / 3 = 6666 remainder 2",
        "5,001 + (120) = 4,881",
        "0.3333 * 45,123 = 15,041",
        "z = - 100 + 4001 = 3901",
        "x + 3 * 4000 = 12005",
        "y - 30 + 4000 = 4031",
        "1% of 200 + 3000 = 3002",
        "1 km + 25001 m = 26001 m",
        "1251 dozen * 5 = 75060",
        "4001 + 5 = 4003 + 3",
        "\\sqrt{16} + 4000 + 1 = 4005",
        "sqrt(16) + 4001 = 4005",
        "2 1/2 * 1001 = 2502.5",
        "9:45 + 1200 = 1255",
        "1234 / 0 = 1234",
        "9 ^ 9 ^ 9 ^ 9 = 1234",
        "17 * 23 = 381",
    ]
    assert handed_back(stack, "\n".join(lines)) == []


def test_nothing_is_mended_without_python_or_where_a_point_may_group_thousands(stack):
    assert handed_back(stack, "2450 + 1375 = 3725", python=False) == []
    assert handed_back(stack, "250.000 + 1 = 250.001", "Ein Auto kostet 12.500,50 € und 3,75 € Porto. Summe?") == []


def test_a_model_that_keeps_slipping_is_mended_only_so_often(stack):
    stack.engine.script(trial=SLIPPED, refine=".\nAgain, 2450 + 1375 = 3725.\nFINAL ANSWER: 3725")
    assert stack.client.solve(PROBLEM, options={"survey": {"chain": 1}}).answer == "3725"
    assert len(prompts(stack, "refine")) == 4


@pytest.mark.parametrize("rest", [Reply("No such field", status=400), Reply("and so", finish_reason="length"), ""])
def test_the_draft_stands_if_it_cannot_be_continued(stack, rest):
    stack.engine.script(trial=SLIPPED, refine=rest)
    assert stack.client.solve(PROBLEM, options={"survey": {"chain": 1}}).answer == "1788981"
