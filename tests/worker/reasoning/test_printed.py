import pytest

from hdflow_worker.reasoning.reading.printed import answer_printed, vote_of
from hdflow_worker.reasoning.reading.problem import Problem

BOTH = "Net price is 200. Give VAT at 19% and the gross price."


@pytest.mark.parametrize(
    ("output", "problem", "answer"),
    [
        ("[np.int64(3), np.int64(4)]", "", "[3, 4]"),
        ("(np.float64(-1.5), np.str_('a'), np.True_)", "", "(-1.5, 'a', True)"),
        ("[array([1, 2]), Decimal('1.10'), Fraction(1, 3), Fraction(2, 1)]", "", "[[1, 2], 1.10, 1/3, 2]"),
        ("[Period('2026-03', 'M')]", "", "[2026-03]"),
        ("North    5\nName: sales, dtype: int64", "", "North    5"),
        ("Index([2002, 2003], dtype='int64', name='Year')", "", "[2002, 2003]"),
        ("<StringArray>\n['Oslo', 'Rome']\nLength: 2, dtype: str", "", "['Oslo', 'Rome']"),
        ("7    New York\nName: city, dtype: object", "", "New York"),
        ("2     Oslo\n11    Rome\ndtype: str", "", "Oslo, Rome"),
        ("VAT: 38.0\nGross: 238.0", BOTH, "VAT: 38.0\nGross: 238.0"),
        ("Net: 200\nVAT: 38.0\nGross: 238.0", BOTH, "VAT: 38.0\nGross: 238.0"),
        ("Net: 200\nTax: 38.0\nTotal: 238.0", BOTH, "Tax: 38.0\nTotal: 238.0"),
        ("38.0\n238.0", BOTH, "38.0\n238.0"),
        ("38.0\n238.0", "Net is 200.\nA) What is the VAT?\nB) What is the gross price?", "38.0\n238.0"),
        ("x = 3\ny = 4", "Solve for x and y.", "x = 3\ny = 4"),
        ("Area: 12\nPerimeter: 14", "What are its area and perimeter?", "Area: 12\nPerimeter: 14"),
        ("VAT: 38.0\nGross: 238.0", "Net is 200 and VAT is 19%. What is the gross price?", "238.0"),
        ("Pens: 3\nBooks: 8\nTotal: 11", "What does he pay for pens and books?", "11"),
        ("Ann: 3\nBo: 8\nTotal: 11", "How many do Ann and Bo have in total?", "11"),
        ("Rate: 3\nPay: 24", "What is her pay? Give the answer in dollars.", "24"),
    ],
)
def test_the_answer_in_a_programs_output(output, problem, answer):
    assert answer_printed(output, "print(part)\n" * 3, Problem(problem).asked) == answer


@pytest.mark.parametrize(
    ("code", "output", "answer"),
    [
        ('print(f"The change since 2018 is {change}%.")', "The change since 2018 is -4.5%.", "-4.5%"),
        ('print("The pens that are left are", left, "pens")', "The pens that are left are 1,200 pens", "1,200 pens"),
        ("print(notes[-1])", "The gate code is 4411.", "The gate code is 4411."),
        ('print(f"The debt is {debt} less than hers")', "The debt is 5 less than hers", "The debt is 5 less than hers"),
    ],
)
def test_a_sentence_that_only_introduces_a_figure_gives_the_figure(code, output, answer):
    assert answer_printed(output, code, Problem("How much?").asked) == answer


@pytest.mark.parametrize(
    ("printed", "problem", "vote"),
    [
        ("42.0", "How many?", "42"),
        ("1200.00000000000", "How many?", "1200"),
        ("0.30000000000000004", "How much?", "0.3"),
        ("12.50", "How much?", "12.50"),
        ("11442.478322048899", "How much?", "11442.478322048899"),
        ("11442.478322048899", "How much, to the nearest cent?", "11442.48"),
        ("0.208333", "What percentage, to one decimal place?", "0.208333"),
        ("1.125", "Wie viel ist ein Achtel von 9?", "1,125"),
        ("x**2 - 5*x + 6", "Factor x² - 5x + 6.", None),
        ("3.14159", "Which is nearest?\n(A) 3.14\n(B) 2.72", "3.14159"),
        ("3", "Which is nearest?\n(A) 3.14\n(B) 2.72", None),
    ],
)
def test_a_programs_vote(printed, problem, vote):
    assert vote_of("print(result)", printed, Problem(problem)) == vote
