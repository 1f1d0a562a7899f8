"""When two answers are the same, and which spelling is returned. Formulas need the sandbox: see test_formulas.py."""

from decimal import ROUND_HALF_UP, Decimal
from itertools import permutations

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from hdflow_worker.reasoning.answers.text import Text
from hdflow_worker.reasoning.reading.agreement import Agreement
from hdflow_worker.reasoning.reading.meaning import meaning_of
from hdflow_worker.reasoning.reading.problem import Problem

NEUTRAL = "Work out the quantity."
GERMAN = "Ein Laptop kostet 1.050 € netto. Wie viel kostet er mit 19 % MwSt.?"
GASES = "Which gas is lightest?\n(A) Oxygen\n(B) Argon\n(C) Helium\n(D) Neon"
PROBLEMS = {
    "en_US": NEUTRAL,
    "en_IN": NEUTRAL,
    "de_DE": GERMAN,
    "fr_FR": "Combien coûte le livre avec la taxe ?",
    "es_ES": "¿Cuánto cuesta el libro con impuestos?",
    "it_IT": "Quanto costa il libro?",
    "pt_BR": "Qual é o preço de um livro?",
    "nl_NL": "Hoeveel kost het boek?",
    "ru_RU": "Сколько стоит книга?",
    "ja_JP": "本はいくらですか。",
}
seeded = settings(derandomize=True, max_examples=100, deadline=None)


def agree(first, second, problem=NEUTRAL):
    rule = Agreement(Problem(problem))
    one, other = (meaning_of(answer, rule.problem.conventions) for answer in (first, second))
    assert rule.holds(one, other) == rule.holds(other, one)
    return rule.holds(one, other)


def answers_to(problem):
    return Text(problem, None)


def pairs(table):
    """A row is `first | second`, perhaps followed by `| problem`."""
    return [row.replace("⏎", "\n").split(" | ") for row in table.splitlines() if row]


SAME = (
    rf"""
0.5 | 1/2
$12.00 | 12
12 dollars | $12
-$1,200 | -1200.0
\frac{{1}}{{3}} | 0.3333333333333333
0.30000000000000004 | 0.3
6.999999999999999 | 7
x = 5 | 5
She has 18 apples. | 18
The bill comes to $14.00 after tax, in all | 14
391 (17 rows of 23) | 391
seven | 7
3rd | 3
Yes. | True
No, it is odd. | False | Is it even?
['ant', 'bee'] | ant bee
2, 3, and 5 | [2, 3, 5]
2 and 3 | 2, 3
[3 4] | [3, 4]
[7] | 7
2\frac{{1}}{{2}} | 2.5
-2 \frac12 | -5/2
2 1/2 | 2.5
2½ cups | 2.5
3\tfrac{{3}}{{4}}\text{{ hours}} | 3.75
y = 3x + 1 | y=3x+1
y = 5x - 2 | 5x-2
f(x) = 4x | f(x)=4x
\left( 4, 7 \right) | (4,7)
(1,2) \cup (5,6) | (5,6)\cup(1,2)
40^\circ | 40
40^{{\circ}} | 40°
40° | 40 degrees
\frac27 | 2/7
-\dfrac12 | -0.5
5\sqrt3 | 5\sqrt{{3}}
12{{,}}500 | 12500
12\,500 | 12500
\$1,\!200 | 1200
$\frac{{3}}{{4}}$ | 75\%
1.2 \times 10^{{6}} | 1200000
3 + 9 = 12 | 12
x = 3 + 9 = 12 | 12
17 x 23 = 391 | 391
2 < x < 6 | (2, 6)
6 \geq x > 2 | (2, 6]
x \in [2, 6) | 2 ≤ x < 6
x >= 3 | [3, \infty)
x < 1 or x > 3 | (-\infty, 1) \cup (3, \infty)
(2 < x) & (x < 6) | Interval.open(2, 6)
Union(Interval.open(-oo, 1), Interval(3, oo)) | x < 1 or x >= 3
x = 4, x = -1 | x = -1, x = 4
x = 4 or x = -1 | [-1, 4]
x_1 = 4, x_2 = -1 | \{{-1, 4\}}
x = 4 and x = -1 | -1, 4
x = \pm 2 | -2, 2
4, -1 | -1, 4 | Solve x^2 - 3x - 4 = 0.
$11,442.48 | 11442.478322048899
20.83% | 20.833333333333336
20.83% | 0.20833333333333334
50% | 0.5
0.33 | 1/3
7 | 7.4 | How many, to the nearest whole number?
1,200 | 1234 | Give it to the nearest hundred.
$1.2 million | 1200000
$1.2M | 1,234,567
$3bn | 3 billion dollars
45k | 45000
1.5 lakh | 1,50,000
120万 | 1200000
$1.2 million | 1.2 | What is the revenue, in millions?
1,2 Mio. € | 1200000 | {GERMAN}
1.249,50 € | 1249.5
3,5 kg | 3.5
1.200 | 1200 | {GERMAN}
1,125 | 9/8 | {GERMAN}
1.200 | 1200 | It was 1.050,25 last year. And now?
CHF 1'249.50 | 1249.5
391支 | 391
1500円 | 1500
90km | 90
90 km | 90 kilometres
1.5 km | 1500 m
1 h 30 min | 1.5 hours
12\text{{ cm}}^2 | 12 cm²
60 km/h | 60
$15/hour | 15
5kg | 5.0
4m | 4
3 months | 3
March 1, 2026 | 2026-03-01
It is due on Sunday, 1st March 2026. | 2026-03-01 00:00:00
March 1 | datetime.date(2026, 3, 1)
01.03.2026 | 1. März 2026
2026年3月1日 | Mar. 1, 2026
25/03/2026 | 03/25/2026
03/04/2026 | 3/4/2026
03/04/2026 | 2026-04-03 | It was sent on 25/02/2026. When is it due?
03/04/2026 | 2026-03-04 | When is it due? Answer as MM/DD/YYYY.
13:05 | 13:05:00
1:05 p.m. | 13:05
12 AM | 00:00
noon | 12:00
14.30 Uhr | 2:30pm
March 1, 2026 at 2 pm | 2026-03-01T14:00:00
2:30 PM | 1900-01-01 14:30:00
VAT = 38, gross = 238 | VAT: 38.0⏎Gross: 238.0
VAT = $1,038, gross = $6,238 | Gross price: 6238.0⏎VAT (19%): 1038.0
VAT: 38 Gross: 238 | 38 238
(a) 38 (b) 238 | 38.0⏎238.0
A) 38, B) 238 | VAT: 38⏎Gross: 238
x = 1, y = 2 | y = 2, x = 1
x = 1, y = 2 | (1, 2)
Start: March 1, 2026, end: March 15, 2026 | 2026-03-01⏎2026-03-15
"""
    + r"""
5 mW | 0.005 W
9.81 \text{ m/s}^2 | 9.81 m/s²
2.5 kN·m | 2500 N*m
4.7 k\Omega | 4700 ohms
100 °C | 212 °F
25^\circ\text{C} | 25
1.5 GB | 1500 MB
5' 11" | 71 inches
1-3/4 inches | 1.75
($1,200) | -1200
(4.5%) | -4.5
25 bps | 0.25%
$1.2 million | 1200 | Revenue ($ in thousands): 400, 800. What is the total?
Q3 2026 | third quarter of 2026
3.2x | 3.2 | What is the interest coverage ratio?
3 to 4 | 3:4 | What is the ratio of cats to dogs?
3:4 | 0.75 | What is the ratio of cats to dogs?
1230 | 1234.5 | Give it to 3 significant figures.
one thousand two hundred and five | 1205
two and a half | 2.5
two-thirds | 2/3
half a million | 500000
negative 5 | -5
1亿2000万 | 120000000
1万2000円 | 12000
{1 \over 2} | \cfrac{1}{2}
0.1\overline{6} | 1/6
40^{o} | 40
1010_2 | 1010_{2}
45 days, 0:00:00 | 45
1 day, 2:00:00 | 26 hours
0 days 03:15:00 | 3 hours 15 minutes
下午5点30分 | 17:30
The Eiffel Tower | Eiffel Tower
Ja | True
Eve, Tom | Tom and Eve | List all the guests.
It is a Tuesday | tuesday
$2.68 | 2.675
x \in \{2, 3\} | 3, 2
The solutions are x = 2 and x = 3 | [3, 2]
x = 5 | Eq(x, 5)
no real solutions | \emptyset
all real numbers | (-\infty, \infty)
]2, 6[ | (2, 6)
\{x \mid 2 < x < 6\} | (2, 6)
a \neq 2 | a ≠ 2
(1, 6), (2, 3) | [(2, 3), (1, 6)] | Find all ordered pairs with xy = 6 and x < y.
5, -2 | -2, 5 | Let y = x - 3. Determine all x with xy = 10.
\begin{pmatrix} 1 \\ 2 \end{pmatrix} | Matrix([[1], [2]])
\begin{bmatrix}1&2\\3&4\end{bmatrix} | Matrix([[1, 2], [3, 4]])
1. 38⏎2. 238 | 38, 238
(i) 38 (ii) 238 | 1) 38 2) 238
He lost $5 | 5 | How much did he lose?
5 fewer | 5 | How many fewer has Ann than Bob?
90 minutes | 90 | It starts in hours. How many minutes does it take?
0.5% | 0.5 | What percentage failed?
0.5% | 0.005 | What is the chance?
5 < x | x > 5
"""
)
DIFFERENT = rf"""
7 | 7.4
7 | 7.04
2.68 | 2.675
20.0 | 20.0333333
19.5 | 19.540000000000003
Sun | Sunday
Yes, by $5 | Yes | Is it over budget, and by how much?
0.66 | 2/3
0.0 | 0.04
20.84% | 20.833333333333336
21% | 20.83
20.4% | 0.2
$12.46 | 12.5
7.4 | 7.43 | Give it to two decimal places.
1234567890.123456 | 1234567890.50
10000000000000001 | 10000000000000002
-5 | 5
2\frac{{1}}{{2}} | 21/2
2\frac{{1}}{{2}} | 1
\frac{{1}}{{2}}x | 1/2x
12 cm | 12 m
12 cm | 12 cm^2
5 ms | 5 m
$5 | €5
5 yen | 5 yuan
5% | $5
20 °C | 20 °F
18 apples | 18 pears
a 5% rise | a 5% fall
5 million | 5
3 million | 3400000
$1.2 million | $1.2 billion
at least 5 | 5
under 5 | 5
x > 5 | 5
5 or 6 | 5
It is not 5 | 5
ln 2 | 2
2 x | 2
2x | 2
4m | 4 | Simplify 3m + m.
2 fifths | 2
0110 | 110
1/0 | 2/0
True | 1
x = 5 | y = 5
2x + y = 12 | 12
6 * 4 | 8 * 3
6 * 4 = 24 | 8 * 3 = 24 | Combine the cards to reach 24.
1.200 | 1200
1,200 | 1.2
1,5 | 1.5
1.200 | 1.2 | {GERMAN}
1,200 | 1200 | {GERMAN}
1, 2 | 12
ant bee | bee ant
4, -1 | -1, 4
4, -1 | -1, 4 | Solve it, and list the roots from smallest to largest.
(1, 2) | (2, 1) | Find all solutions.
[0, 1] | (0, 1)
2 < x < 6 | [2, 6]
2 < x <= 6 | (2, 6)
2 < x < 6 | 2, 6
x = 4, x = -1 | 4
x = 1, y = 2 | y = 1, x = 2
VAT = 38, gross = 238 | 238
VAT = 38, gross = 238 | gross = 38, VAT = 238
5 May | 5 June
5 May | 5
March 2026 | 2026-03-01
March 1, 2026 | March 1, 2025
03/04/2026 | 2026-03-04
03/04/2026 | 2026-04-03
before March 1, 2026 | 2026-03-01
1:05 PM | 01:05
2 pm | 2
14:30 UTC | 14:30 CET
5 mW | 5 MW
5 crates | 5 kg
20 °C | 20 K
1 GB | 1 GiB
(5) | -5
Q3 2026 | Q3 2025
3:4 | 4:3 | What is the ratio of cats to dogs?
12:30 | 12.5
5 to 7 | 5, 7
1, 6 | 6, 1 | Find all x and y with xy = 6 and x < y.
5-7 | -2
a cat dog | cat dog
Plan A saves $5 | Plan B saves $5
$5 in 2024 | $5 in 2025 | Was it higher in 2024 or in 2025?
$5 in 4 years | 5 | What is it worth after 3 years?
Yes, by $5 | Yes, by $6 | Is it over budget, and by how much?
He lost $5 | 5 | He lost money in May. What was his profit?
He owes $5 | $5 | What is his balance?
5 fewer | 5 | How many more has Ann than Bob?
It shrank by 5% | 5% | What is the change?
90 minutes | 90 | How many hours does it take?
12 cm | 12 | How long is it, in metres?
€5 | 5 | What is that in dollars?
0.5% | 0.5 | What is the chance?
x > 5 | y > 5
2 < x < 6 | 2 < y < 6
x ∈ (2, 6) | y ∈ (2, 6)
x < 1 or x > 3 | y < 1 or y > 3
x < 1 or y > 3 | x < 1 or x > 3
x > 1 and y < 3 | 1 < x < 3
x = 1, y = 2 | x = 1 or x = 2
"""


@pytest.mark.parametrize("row", pairs(SAME), ids=" | ".join)
def test_the_same_meaning(row):
    assert agree(*row)


@pytest.mark.parametrize("row", pairs(DIFFERENT), ids=" | ".join)
def test_no_agreement_by_accident(row):
    assert not agree(*row)


@seeded
@given(st.floats(1, 1e9), st.integers(2, 4), st.sampled_from(["", "-"]))
def test_a_float_agrees_with_its_rounding_and_with_no_other(number, places, sign):
    step = Decimal(10) ** -places
    printed = f"{number:.6f}317"
    rounded = Decimal(printed).quantize(step, ROUND_HALF_UP)
    assert agree(sign + printed, f"{sign}{rounded:,}")
    assert not agree(sign + printed, f"{sign}{rounded + step:,}")
    assert not agree(sign + printed, f"{sign}{rounded - 2 * step:,}")


@seeded
@given(st.integers(0, 10**9), st.integers(1, 999))
def test_an_integer_is_not_a_rounding(whole, thousandths):
    assert not agree(str(whole), f"{whole}.{thousandths:03}")


@seeded
@given(st.integers(-(10**11), 10**11), st.sampled_from(list(PROBLEMS)))
def test_numbers_and_money_as_each_locale_writes_them(cents, locale):
    amount = Decimal(cents) / 100
    for written in (format_decimal(amount, locale=locale), format_currency(amount, "EUR", locale=locale)):
        assert agree(written, f"{amount:.2f}".removesuffix("0"), PROBLEMS[locale])
        assert not agree(written, f"{amount + Decimal('1.01'):.2f}", PROBLEMS[locale])


@seeded
@given(st.dates().map(lambda day: day.replace(year=2000 + day.year % 10 * 4)), st.sampled_from(list(PROBLEMS)))
def test_dates_as_each_locale_writes_them(day, locale):
    for length in ("medium", "long"):
        written = format_date(day, length, locale)
        assert agree(written, day.isoformat(), PROBLEMS[locale])
        assert not agree(written, day.fromordinal(day.toordinal() + 1).isoformat(), PROBLEMS[locale])


@settings(seeded, max_examples=300)
@given(st.lists(st.sampled_from([*"019xe+-*/^()[]{}<>=.,:; \n'\\$%²±", ", ", "\\frac", " or ", "May"]), max_size=24))
def test_any_text_is_read_and_agrees_with_itself(pieces):
    assert agree("".join(pieces), "".join(pieces))


@pytest.mark.parametrize(
    ("answer", "letter"),
    [
        *((answer, "c") for answer in ("(C)", "c", "C. Helium", "helium.", r"\mathbf{C}", r"\text{(C) Helium}")),
        *((answer, "c") for answer in ("C - Helium", "**C** (Helium)", "Helium (C)", "Option C", "C: it floats")),
        *((answer, None) for answer in ("(A) or (B)", "A, B", "(E)", "C - Argon", "a noble gas")),
    ],
)
def test_an_option_by_its_letter_or_its_text(answer, letter):
    assert Agreement(Problem(GASES)).option_meant(answer) == letter


@pytest.mark.parametrize(
    ("problem", "letters"),
    [
        (GASES, "abcd"),
        ("The lightest is\nA. tin\nB. lead", "ab"),
        ("Which is lighter? (a) tin (b) lead", "ab"),
        ("Which step comes first?\nA) Find the mean\nB) Find the range", "ab"),
        pytest.param("1, " * 9000 + GASES, "abcd", id="long"),
        ("Net price is 200.\nA) What is the VAT at 19%?\nB) What is the gross price?", ""),
        ("Net price is 200.\n(A) Compute the VAT.\n(B) Give the gross price.", ""),
        ("Net price is 200. Find:\nA) the VAT\nB) the gross price", ""),
        ("Net price is 200. Give (a) the VAT and (b) the gross price.", ""),
    ],
)
def test_options_are_not_sub_questions(problem, letters):
    assert "".join(Problem(problem).options) == letters


@pytest.mark.parametrize(
    "row",
    pairs(r"""
$11,442.48 | 11442.478322048899 | What is it worth?
20.83% | 20.833333333333336 | Growth in percent?
20.83% | 0.2083 | By how much did it grow?
0.25 | 25% | Give it as a decimal.
1/4 | 0.25 | Give it as a common fraction.
2\frac{1}{2} | 5/2 | Give it as a mixed number.
1/3 | 0.33 | What is the chance?
0.33 | 1/3 | What is the chance, to two decimal places?
12.50 | 12.5 | Round to the nearest cent.
7 | 7.4 | Round to the nearest integer.
20.83 | 20.8 | What is the mean?
$1.2 million | 1200000 | What is the revenue?
1200000 | $1.2 million | What is the revenue? Reply with only the number.
90 km | 90 | How far?
42 | 42 days | How many days have six weeks?
42 days | 42.0 | How many days have six weeks?
90 minutes | 1.5 hours | How many minutes does it take?
18 | Tom has 18 | How many?
$11,442.48 | She pays $11,442.48 | What does she pay?
14 | The bill comes to $14.00 after tax, in all | What is the bill?
March 1, 2026 | 2026-03-01 | When is it due?
2026-03-01 | March 1, 2026 | When is it due? Use YYYY-MM-DD.
VAT = 38, gross = 238 | VAT: 38.0⏎Gross: 238.0 | Give both.
VAT = 38, gross = 238 | 38, 238 | Give both.
2 < x < 6 | Interval.open(2, 6) | Solve it.
True | Yes | True or false: 7 is prime.
admin | Admin | Root and admin logged in. Who was last?
"""),
    ids=" | ".join,
)
def test_the_wording_that_a_person_wants(row):
    wanted, other, problem = row
    assert answers_to(problem).wording([wanted, other]) == answers_to(problem).wording([other, wanted]) == wanted


@pytest.mark.parametrize(
    ("answers", "sizes"),
    [(["12", "12 cm", "12 m"], [1, 2]), (["7.4", "7.41234", "7.44321"], [1, 2]), (["20.83", "20.83%", "125/6"], [3])],
)
async def test_a_vague_answer_does_not_join_two_that_differ_in_any_order(answers, sizes):
    for order in permutations(answers):
        reader, groups = answers_to(NEUTRAL), []
        for answer in order:
            index = await reader.place(answer, groups)
            groups.append([answer]) if index is None else groups[index].append(answer)
        assert sorted(map(len, groups)) == sizes


@pytest.mark.parametrize(("answer", "stands"), [("$1050", True), ("19", True), ("1,05", False), ("Laptop", True)])
def test_an_answer_that_stands_in_the_problem(answer, stands):
    assert answers_to(GERMAN).is_guessable(answer) == stands
