"""The arithmetic of a draft in words is checked, and mended."""

import pytest

from tests.support import Reply
from tests.worker.reasoning.scripts import computes

PROBLEM = "A depot ships 48,213 parcels a day. How many does it ship in 37 days, with 5,000 more for the fair?"
SLIPPED = (
    "It ships 48,213 * 37 = 1,783,981 parcels.\nWith the fair, 1,783,981 + 5,000 = 1,788,981.\nFINAL ANSWER: 1788981"
)
REST = " parcels.\nWith the fair, 1,783,881 + 5,000 = 1,788,881.\nFINAL ANSWER: 1788881"


def handed_back(bench, working, problem=PROBLEM, **options):
    """The turns that the model was asked to go on with, after a chain of thought with this working."""
    bench.script(chain=f"{working}\nFINAL ANSWER: 1", refine="\nFINAL ANSWER: 2")
    bench.solve(problem, options={"survey": {"chain": 1}, **options})
    return [request.body["messages"][-1]["content"] for request in bench.model.asked if request.stage == "refine"]


def test_a_mended_chain_agrees_with_the_program(bench):
    bench.script(chain=SLIPPED, narrated=computes("48213 * 37 + 5000"), refine=REST)
    result = bench.solve(PROBLEM)
    assert (result.answer, result.verified_by, result.rung) == ("1788881", "agreement", 1)
    assert result.explanation == "It ships 48,213 * 37 = 1,783,881" + REST
    (request,) = [request for request in bench.model.asked if request.stage == "refine"]
    assert request.body["continue_final_message"]
    assert result.usage.completion_tokens == bench.model.usage.completion_tokens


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
        ("\\frac{1200 + 34}{2} = \\boxed{", "617.4", "617", "}"),
        ("* It is given by \\left( 123 * 45 \\right) = ", "5,545", "5,535", "/year"),
        ("1234 / 5678 * 100 = ", "21.83", "21.733", "%"),
        ("Total = 100 +\n1200 + 34 = ", "1,344", "1,334", ""),
        ("18% * 45,120 = ", "8,212.6", "8,121.6", ""),
        ("(17 / 193) * 100 ≈ ", "8.83", "8.8083", "%"),
        ("n = 7584 / 158\n\nNow do the division.\n\nn ≈ ", "47.8", "48", ""),
        ("1 / 7013 = ", "0.0001429", "0.00014259", ""),
    ],
)
def test_a_slip_is_mended_however_it_is_written(bench, start, wrong, right, end):
    assert handed_back(bench, start + wrong + end) == [start + right]


@pytest.mark.parametrize(
    ("start", "wrong", "right"),
    [
        ("cost = 23 * 41 - 900\ncost =", " 963 - 900", " 43"),
        ("The rest is\n310 - 540 - 66\n=", " -236", " -296"),
        ("\\[ A = 3(12)^2 - 1,000 \\]\nSquare it first.\n\\[ A =", " 3 \\times 124 - 1,000 \\]", " -568"),
        ("n = (96 * 45) / 3\nn =", " 4230 / 3 = 1410", " 1440"),
    ],
)
def test_a_line_that_changes_the_value_of_the_one_above_is_replaced_by_that_value(bench, start, wrong, right):
    assert handed_back(bench, start + wrong) == [start + right]


@pytest.mark.parametrize(
    ("working", "problem"),
    [
        ("y = 23 * 41 - 900\ny = 943 - 900\ny = 43", PROBLEM),
        ("x = (7 + 3) / 2\nx = (7 - 3) / 2", PROBLEM),
        ("y = 80 - 512 + 576\ny = -512 + 576 = 64", PROBLEM),
        ("vans = 17 / 5\nRound that up.\nvans = 4", PROBLEM),
        ("sum = 3 * 4\nsum = 12 + 5 + 9", PROBLEM),
        ("a = 3 * 4\nb = 7\na = 19", PROBLEM),
        ("left = 6 * 6\nleft = 37", PROBLEM),
        ("n = 9 ^ 9 ^ 9 ^ 9\nn = 12", PROBLEM),
        ("r = 3 * 4\nr = 19", "Let a * b = a + b^2. What is 3 * 4?"),
    ],
    ids=["right", "roots", "a part", "rounded", "goes on", "set anew", "tested", "huge", "own operator"],
)
def test_a_line_that_may_not_restate_the_one_above_is_left(bench, working, problem):
    assert handed_back(bench, working, problem) == []


def test_a_difference_of_the_problems_own_numbers_is_not_taken_for_rounded(bench):
    start = "The rise is 712.4 - 650.7 = 61.7, and 61.7 / 650.7 * 100 ≈ "
    assert handed_back(bench, start + "9.495", "Sales rose from 650.7 to 712.4. By what share?") == [start + "9.4821"]


def test_what_is_right_rounded_or_not_plain_arithmetic_is_left(bench):
    lines = [
        "48,213 * 37 = 1,783,881",
        "48,213 * 37 ≈ 1,784,000",
        "20000 / 3 = 6666.66, or 20000 / 3 = 6666.67, or 20000 / 3 = 6666 remainder 2",
        "5,001 + (120) = 4,881",
        "0.3333 * 45,123 = 15,041",
        "z = - 100 + 4001 = 3901",
        "$1,200 + 8% = $1,296",
        "1200 * 12 plus tax = 15,552, and 1200 * 12 (less tax) = 13,104",
        "9/10 of 1234 * 12 = 13,327.2, and 10% more than 1000 + 234 = 1,357.4",
        "1999 * 12 = 24,012 \u2212 24",
        "1234 * 11 = 12,341 dollars + 1,233 dollars",
        "3.14 * 25^2 = 1,963.5, 1.41 * 1000 ≈ 1,414, and 10,000 * 1.63 = 16,288.95",
        "1.004167^360 ≈ 4.4677",
        "-12345 // 10 = -1235",
        "48,200 + 3 = 48,213",
        '{"step": "123 * 45 = 5545"}',
        "```\nbalance = 1000 * 1.05\nbalance = 1102.5\n```",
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
        "10 / 3 = 3.3, 2 / 3 ≈ 0.67, 200 / 7 = 28.5, and 1 / 8 = 12.5%",
    ]
    assert handed_back(bench, "\n".join(lines)) == []


def test_nothing_is_mended_without_python_or_where_numbers_may_mean_something_else(bench):
    assert handed_back(bench, "10011 + 10 = 10101", "Add 10011 and 10 in binary.") == []
    assert handed_back(bench, "2450 + 1375 = 3725", python=False) == []
    assert handed_back(bench, "250.000 + 1 = 250.001", "Ein Auto kostet 12.500,50 € und 3,75 € Porto. Summe?") == []


def test_a_model_that_keeps_slipping_is_mended_only_so_often(bench):
    bench.script(chain=SLIPPED, refine=".\nAgain, 2450 + 1375 = 3725.\nFINAL ANSWER: 3725")
    assert bench.solve(PROBLEM, options={"survey": {"chain": 1}}).answer == "3725"
    assert len(bench.model.prompts("refine")) == 4


@pytest.mark.parametrize(
    ("rest", "limit"),
    [
        (Reply("No such field", status=400), {}),
        ("", {}),
        (Reply(" parcels.\nFINAL ANSWER: 17", finish_reason="length"), {}),
        (" and so on" * 500, {}),
        (Reply(REST, stall_after=2), {"timeout_s": 2}),
        (REST, {"max_tokens": len(SLIPPED.split())}),
        (REST, {"max_tokens": len(SLIPPED.split()) + 3}),
    ],
    ids=["refused", "empty", "cut off", "loops", "stalls", "no tokens", "few tokens"],
)
def test_the_draft_stands_if_it_cannot_be_continued(bench, rest, limit):
    bench.script(chain=SLIPPED, refine=rest)
    result = bench.solve(PROBLEM, options={"survey": {"chain": 1}}, **limit)
    assert (result.answer, result.warnings) == ("1788981", [])
    assert result.explanation.startswith("It ships 48,213 * 37 = 1,783,981")
