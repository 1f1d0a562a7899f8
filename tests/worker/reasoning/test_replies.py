import pytest

from hdflow_worker.reasoning.reading import plan
from hdflow_worker.reasoning.reading.program import program_in
from hdflow_worker.reasoning.reading.sections import section
from hdflow_worker.reasoning.reading.verdict import verdict_in
from tests.worker.reasoning.scripts import card, team


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("FINAL ASSESSMENT: YES", True),
        ("**Final Evaluation:** no.", False),
        ("FINAL ASSESSMENT: YES\nWait.\nFINAL ASSESSMENT: NO", False),
        ("FINAL ASSESSMENT: YES or NO", None),
        ('I will end with "FINAL EVALUATION: YES" or "FINAL EVALUATION: NO".', None),
        ("<think>FINAL ASSESSMENT: YES</think>Hard to say.", None),
        ("FINAL ASSESSMENT: NOT SURE", None),
        ("FINAL ASSESSMENT: NO, or is it?</think>FINAL ASSESSMENT: YES", True),
        ("<think>So far, FINAL ASSESSMENT: YES", None),
        ("FINAL EVALAUTION: YES", True),
        ("Yes, it is right.", None),
    ],
)
def test_verdict(reply, expected):
    assert verdict_in(reply) is expected


@pytest.mark.parametrize(
    "reply",
    [
        "Here:\n```python\nprint(1)\n```\nIt prints:\n```\n1\n```",
        "```\nprint(1)\n```",
        "  ```Python\n  print(1)\n  ```",
        "```python\nprint(1)",
        "print(1)\n```",
        "```python\nprint(1)\n\nFINAL ANSWER: 1\n```",
        "### Python Code Start ###\nprint(1)\n### Python Code End ###",
    ],
)
def test_program(reply):
    assert program_in(reply) == "print(1)"


@pytest.mark.parametrize(
    "reply",
    ["So.\n### My Final Output Start ###\n7\n### My Final Output End ###", "### my final output start ###\n7", "7"],
)
def test_section(reply):
    assert section(reply, "Final Output") == "7"


def dependencies(*cards):
    experts = plan.read(team(*cards), max_experts=4)
    return experts and [(expert.name, expert.depends_on) for expert in experts]


def test_a_plan_is_a_chain_in_written_order_and_ends_on_a_reviewer():
    assert dependencies(card("A", "LLM"), card("B", "tool")) == [("A", []), ("B", ["A"]), ("Reviewer", ["B"])]


def test_experts_are_ordered_by_what_they_depend_on():
    cards = card("A", "Tool", Depends_On="B"), card("B", "LLM", Depends_On=[]), card("C", "LLM", Depends_On=["A"])
    assert dependencies(*cards) == [("B", []), ("A", ["B"]), ("C", ["A"])]


@pytest.mark.parametrize(
    "cards",
    [
        [],
        [card("A", "LLM")],
        [card("A", "Wizard"), card("B", "LLM")],
        [card("A", "LLM", Depends_On=["B"]), card("B", "LLM")],
        [card("A", "LLM", Depends_On=["Nobody"]), card("B", "LLM")],
        [card(name, "LLM") for name in "ABCDE"],
    ],
)
def test_an_unusable_plan(cards):
    assert dependencies(*cards) is None
