import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdflow_worker.reasoning.reading.givens import givens
from hdflow_worker.reasoning.reading.meaning import meaning_of, option_meant, options_in


def agree(first, second):
    forth, back = meaning_of(first).agrees_with(meaning_of(second)), meaning_of(second).agrees_with(meaning_of(first))
    assert forth == back
    return forth


@pytest.mark.parametrize(
    "pair",
    [
        ("0.5", "1/2"),
        ("$12.00", "12"),
        ("12 dollars", "$12"),
        ("-$1,200", "-1200.0"),
        (r"\frac{1}{3}", "0.3333333333333333"),
        ("0.30000000000000004", "0.3"),
        ("x = 5", "5"),
        ("She has 18 apples.", "18"),
        ("50%", "0.5"),
        ("Yes.", "True"),
        ("['ant', 'bee']", "ant bee"),
        ("2, 3, and 5", "[2, 3, 5]"),
        ("[7]", "7"),
        ("45°", "45"),
        ("60 km/h", "60"),
        ("3 months", "3"),
        ("2 and 3", "2, 3"),
    ],
)
def test_the_same_meaning(pair):
    assert agree(*pair)


@pytest.mark.parametrize(
    "pair",
    [
        ("0.33", "1/3"),
        ("10000000000000001", "10000000000000002"),
        ("-5", "5"),
        ("12 cm", "12 m"),
        ("$5", "€5"),
        ("5 million", "5"),
        ("at least 5", "5"),
        ("5 or 6", "5"),
        ("5 May", "5 June"),
        ("1, 2", "12"),
        ("ant bee", "bee ant"),
        ("True", "1"),
        ("6 * 4", "8 * 3"),
        ("[0, 1]", "(0, 1)"),
        ("1/0", "2/0"),
        ("ln 2", "2"),
        ("2 x", "2"),
        ("3 trillion", "3"),
        ("2 fifths", "2"),
        ("0110", "110"),
        ("5 ms", "5 m"),
    ],
)
def test_no_agreement_by_accident(pair):
    assert not agree(*pair)


@pytest.mark.parametrize(
    ("answer", "letter"),
    [("(B)", "b"), ("b", "b"), ("B. tin", "b"), ("Tin.", "b"), ("(A) or (B)", None), ("(C)", None)],
)
def test_an_option_by_its_letter_or_its_text(answer, letter):
    assert option_meant(answer, options_in("Which is a metal?\n(A) oak\n(B) tin")) == letter


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("What is (3 + 4) * -2?", 'expression = S("(3 + 4) * -2")'),
        ("If 2*x = 6, what's x?", 'x = symbols("x")\nequations = [Eq(S("2*x"), S("6"))]'),
        ("Is True and not False true?", "expression = True and not False"),
        ("The mean of 3, -1.5 and so on: 4, 8, and 1/2.", 'items = [4, 8, S("1/2")]'),
        ("Reverse these: o'clock up down", "items = [\"o'clock\", 'up', 'down']"),
        ("Find the mean of 4, 8, 15 and 16.", "items = [4, 8, 15, 16]"),
        ("On 2024-03-01 a 3-year-old ate 1/2 a pie and 1,200,000 peas. Note: he was sick.", ""),
    ],
)
def test_givens(problem, expected):
    assert givens(problem) == expected


@pytest.mark.parametrize(
    "problem",
    [
        "What is 1,200 + 300 * 2?",
        "Solve 2x + y = 10 and 3x - y = 5.",
        "Differentiate sin(x) + 2*x.",
        "Solve x² + 3*x = 10.",
        "What is .5 + 2 * 3?",
        "What is 10 + 20 * 15%?",
        "What is 4 ÷ 2 + 3 * 5?",
        "Add 1, 2, 3, ..., 100.",
        "Add 10, 20, 30, 1,000.",
    ],
)
def test_a_fragment_is_not_given(problem):
    assert givens(problem) == ""


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"019xe+-*/^()=.,: \n'\"\\$%²", ", ", "True", "not", "sqrt"]), max_size=24).map("".join)
)
def test_any_text_agrees_with_itself_and_gives_lines_that_compile(text):
    assert agree(text, text)
    compile(givens(text), "givens", "exec")
