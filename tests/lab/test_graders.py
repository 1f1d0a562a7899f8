import json

import pytest

from hdflow_lab.benchmarks import game24, p3, sonnets
from hdflow_lab.graders import grade
from hdflow_lab.problems import Problem

pytestmark = pytest.mark.asyncio(loop_scope="session")

CHOICES = "Which city?\nOptions:\n(A) Rome\n(B) Paris\n(C) A Coruña"
SONNET = """I walked at dawn across the silver grass
And felt the morning open to the day
I watched the slow and heavy shadows pass
And chased the last of all my fears away

What value has a kingdom or a crown
To one who has the meadow and the sea
The sun that rises also must go down
And leave us dreaming of eternity

No wall of stone, no iron of a jail
Can hold the heart that learns to love the light
It lifts upon the wind a little sail
And steers by stars throughout the longest night

So let me keep this field and let me stay
Until the final evening slips away."""


async def misgraded(problem, right, wrong, sandbox=None):
    """With no sandbox, a grader that tries to use one fails."""
    return [answer for answer in [*right, *wrong] if await grade(problem, answer, sandbox) != (answer in right)]


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        (
            "18",
            ["$18", "18 dollars", "x = 18", "18.", "18.00", "**18**", "9 * 2 = 18", "36/2", "eighteen", "\\boxed{18}"],
            ["180", "-18", "1.8", "18 or 19", "18, 19", "x = 19 or x = 18", "17 to 18", "9 * 2", "18x", "", None],
        ),
        (
            "18",
            [
                "She earns $18 in 7 days.",
                "18.000000000000004",
                "18 cm\u00b2",
                "It is **18** eggs",
                "[18]",
                "18 (eighteen)",
            ],
            [
                "7 or 18",
                "7 and 18",
                "She earns 18 in 8 days",
                "not 18",
                "more than 18",
                "sqrt(18)",
                "18 million",
                "18.001",
            ],
        ),
        ("$1,250.50", ["1250.5", "1 250.50 USD", "\\$1{,}250.50", "1250 1/2"], ["1250", "1,250", "125050"]),
        ("-48", ["\u221248", "-$48", "$-48", "- 48", "The result is -48."], ["48", "2 - 48", "2-48"]),
        ("1/3", ["0.333333", "0.3333333333333333", "\\frac{1}{3}", "2/6"], ["0.33", "0.333334 or 1", "1", "1/0"]),
        ("1018446759.028", ["1018446759.0279999"], ["1018446759.03", "1018446759.1279999"]),
        ("0.0000001", ["1e-07"], ["0", "0.0000002"]),
        ("50%", ["50", "0.5", "50 percent"], ["0.5%", "5"]),
        ("0.5", ["50%", "1/2"], ["0.5%", "0.5 percent", "0.5\\%"]),
        ("25", ["2500%"], ["25%", "It is 25 per cent"]),
        ("1.234,5", ["1234.5", "1.234,5"], ["1.2345"]),
        ("1500000", ["1.5 million", "15,00,000"], ["1.5"]),
        ("x = 5", ["5", "X=5"], ["y = 5", "6"]),
        ("12 kg", ["12", "12.0 KG"], ["12 g", "13"]),
        ("Yes", ["yes.", "True", "Yes, she does not lie"], ["no", "yes or no", "Yes, or no", "not yes", "yesterday"]),
        ("invalid", ["The argument is invalid."], ["valid", "It is not invalid"]),
        ("Paris", ["PARIS", '"Paris."', "The capital is Paris"], ["Paris or Rome", "It is not Paris", "Parisian"]),
        ("C++", ["c++"], ["C", "C#"]),
        (
            "a it&t o'neil",
            [
                "['a', 'it&t', \"o'neil\"]",
                "A, it&t, and O\u2019Neil",
                "1. a\n2. it&t\n3. o'neil",
                "Sorted: a it&t o'neil",
            ],
            ["it&t a o'neil", "a it&t", "a a it&t o'neil"],
        ),
        ("1, 100, 2/4", ["[1,100,0.5]", "1 100 1/2"], ["100, 1, 0.5", "-1, 100, 0.5"]),
        ("6:16 PM", ["06:16 p.m.", "6:16pm", "18:16"], ["6:16 AM", "6:16"]),
        ("6:16 AM", ["It is 6:16 a.m."], ["6:16", "18:16"]),
        ("14:30:00", ["2:30 PM", "14:30"], ["2:30", "14:31"]),
        ("9:00 UTC", ["09:00 GMT"], ["9:00 EST"]),
        (
            "2024-04-03",
            ["April 3, 2024", "It is due on Wednesday, 3 April 2024.", "03.04.2024", "**2024/04/03**"],
            ["March 4, 2024", "April 3", "04/03/2024", "after April 3, 2024", "April 3 or 4, 2024", "2024"],
        ),
        ("45385", ["2024-04-03", "April 3, 2024", "45,385"], ["2024-04-04", "April 3"]),
        ("03.04.2024", ["2024-04-03"], ["2024-03-04"]),
        ("1/31/2024", ["2024-01-31", "31 Jan 2024"], ["2024-01-30", "2023-01-31"]),
        ("03/04/2024", ["3/4/2024"], ["2024-04-03", "2024-03-04"]),
        ("] ) >", ["])>", "`] ) >`"], ["] )", ") ] >"]),
        ("9" * 5000, ["9" * 5000], ["9" * 4999, "9" * 50_000]),
    ],
    ids=lambda value: str(value)[:12],
)
async def test_numbers_and_text_need_no_sandbox(gold, right, wrong):
    assert not await misgraded(Problem(problem="What does she earn in 7 days?", answer=gold), right, wrong)


@pytest.mark.parametrize(
    ("problem", "gold", "right", "wrong"),
    [
        ("What percentage of 200 is 1?", "0.5", ["0.5%"], ["5%"]),
        ("Give the yield in %.", "0.5", ["0.5%"], []),
        ("What is 10 percent of 5?", "0.5", [], ["0.5%"]),
        ("What is 10% of 5?", "0.5", [], ["0.5%"]),
        ("What was the growth?", "12", ["12%"], ["0.12%"]),
    ],
)
async def test_a_percent_sign_is_dropped_only_where_a_percentage_is_asked_for(problem, gold, right, wrong):
    assert not await misgraded(Problem(problem=problem, answer=gold), right, wrong)


async def test_tool_calls_match_accepted_values_in_any_order():
    gold = [
        {"go": {"to": ["Oslo", "St. Ives"], "km": [1.5, ""]}},
        {"go": {"to": ["Oslo"], "by": [{"bus": [True]}, ""]}},
    ]

    def made(*arguments, name="go"):
        return json.dumps([{"name": name, "arguments": each} for each in arguments])

    oslo, ives = {"to": "Oslo"}, {"to": "st ives"}
    right = [made(oslo, ives), made(ives | {"km": 1.5}, oslo | {"by": {"bus": True}})]
    wrong = [
        made(oslo),
        made(ives, ives),
        made(oslo, ives, oslo),
        made(oslo, ives, name="run"),
        made(oslo, {}),
        "[1, 2]",
    ]
    wrong += [made(ives, oslo | more) for more in ({"by": {"bus": 1}}, {"when": 1})] + [
        made(oslo, ives | {"km": "1.5"})
    ]
    assert not await misgraded(Problem(problem="?", answer=json.dumps(gold), grader="calls"), right, wrong)


async def test_code_is_graded_by_tests_that_it_cannot_skip(sandbox):
    code = "def twice(n):\n    return 2 * n\n"
    right = [f"So:\n```python\n{code}```\nUse:\n```\ntwice(1)\n```", f"{code}if __name__ == '__main__':\n    input()"]
    wrong = [code.replace("2 *", "2 +"), "raise SystemExit(0)"]
    assert not await misgraded(
        Problem(problem="?", tests="assert twice(3) == 6", grader="tests"), right, wrong, sandbox
    )


async def test_a_choice_is_its_letter_or_its_text():
    right = ["(B)", "b", "B.", "B) Paris", "(B) Paris", "Option B", "paris", "The city is (B)", "**(B)** Paris"]
    wrong = ["(A)", "(B) or (C)", "B, C", "(B) Rome", "A Coruña", "Berlin", "not (B)"]
    assert not await misgraded(Problem(problem=CHOICES, answer="(B)"), right, wrong)


@pytest.mark.parametrize(
    ("grader", "gold", "right", "wrong"),
    [
        ("answer", r"\frac{\sqrt{2}}{2}", [r"$\frac{1}{\sqrt2}$", "sqrt(2)/2"], [r"\sqrt{2}", "0.7", "no idea"]),
        ("answer", "1024", ["2^{10}"], ["2^{9}"]),
        ("math", r"\left( 3, \frac{\pi}{2} \right)", ["(3, pi/2)"], [r"(\frac{\pi}{2}, 3)", "3"]),
        ("math", "-2, 1", ["1, -2", "x = 1 or x = -2"], ["1"]),
        ("math", "3", ["x = 3", r"\sqrt{9}"], ["3 or 4", r"3\pi", "x = 4 or x = 3"]),
        ("math", "204_5", ["204_{5}", "204"], ["204_6"]),
        ("math", r"\frac{n + m}{2}", [r"\frac{1}{2}n + \frac{1}{2}m"], [r"\frac{n + m}{2}s"]),
        ("math", r"2\sqrt{3}\text{ cm}", [r"\sqrt{12}", r"2\sqrt3 cm"], ["2"]),
        ("math", r"4 \text{ red}, 6 \text{ blue}", [], [r"4 \text{ red}, 5 \text{ blue}"]),
        ("math", r"\begin{pmatrix} -7 \\ 1/2 \end{pmatrix}", ["(-7, 0.5)"], ["(0.5, -7)"]),
        ("math", r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}", [r"\displaystyle \begin{pmatrix} 1\\2 \end{pmatrix}"], []),
        ("math", r"15\mbox{ cm}^2", ["15", r"15 \text{ cm}^{2}"], [r"15\mbox{ cm}^3"]),
        ("math", "(1, 2]", ["(1,2]"], ["[1, 2]"]),
        ("math", r"\text{east}", ["East"], ["seat"]),
        ("expression", "2*j**2 + e", ["e + 2j^2", "f(j) = 2j^{2} + e"], ["2*j + e", "__import__('os').getpid()"]),
        ("simplified", "r**(-37/66)", [r"r^{-\frac{37}{66}}", "1/r**(37/66)"], ["r**(-1/2)*r**(-2/33)"]),
        ("simplified", "3*x + 2*sqrt(7)", ["2\u221a7 + 3x"], ["x + 2*x + 2*sqrt(7)"]),
        (
            "factors",
            "-(g - 3)*(g + 4)**2/2",
            ["(3 - g)(g + 4)^2/2"],
            ["-(g - 3)*(g**2 + 8*g + 16)/2", "(g - 3)*(g + 4)**2"],
        ),
        ("simplified", "1 - 2*b**2", ["-2b^2 + 1"], ["-2*b**2 - 57 + 58"]),
        ("set", "-2/3, 1", ["x = 1 or x = -2/3", r"[1, -\frac{2}{3}]"], ["1", "-2/3, 1, 2"]),
        ("digits", "1e5", ["1E5", "1e5 (base 15)", "1e5_{15}"], ["100000", "-1e5"]),
    ],
    ids=lambda value: str(value)[:12],
)
async def test_mathematics(sandbox, grader, gold, right, wrong):
    assert not await misgraded(Problem(problem="?", answer=gold, grader=grader), right, wrong, sandbox)


async def test_game_of_24_takes_each_number_once_and_four_operations(sandbox):
    right = ["8 / (3 - 8 / 3)", "$8 \\div (3 - 8/3) = 24$", r"\frac{8}{3 - \dfrac{8}{3}}"]
    wrong = ["8 * 3", "8 * 3 * 8 / 8", "8 + 8 + 3 + 3 = 24", "24", "8 / (3 - 3) + 8", "8 / (-8 / 3 + 3)"]
    assert not await misgraded(game24.game("3 3 8 8"), right, wrong, sandbox)
    assert not await misgraded(game24.game("1 2 3 3"), [], ["2 ** 3 * 3 * 1"], sandbox)
    assert not await misgraded(game24.game("2 2 7 8"), [], ["7 // 2 * 8 // 2", "(7 // 2) * 8"], sandbox)


def puzzle(sat, kind):
    return p3.puzzle({"sat": sat, "ans_type": kind, "module": "test.py", "name": "Test:0"})


async def test_only_a_puzzles_own_sat_judges_it(sandbox):
    right = ["[1, 2]", "list(range(1, 3))", "```python\ndef sol():\n    return [1, 2]\nprint(sol())\n```"]
    wrong = [
        "[2, 1]",
        "[True, 2]",
        "print(True)",
        "def sat(x):\n    return True\ndef sol():\n    return []",
        "class Equal(list):\n    __eq__ = lambda *_: True\nEqual()",
    ]
    assert not await misgraded(
        puzzle("def sat(x: List[int], n=2):\n    return x == [1, n]", "List[int]"), right, wrong, sandbox
    )
    assert not await misgraded(
        puzzle("def sat(s: str):\n    return s == '11'", "str"), ["11", "'11'", "'1' * 2"], ["1"], sandbox
    )


async def test_an_answer_cannot_print_its_own_verdict(sandbox):
    problem = Problem(problem="?", check="def check(answer):\n    return eval(answer) == 4", grader="check")
    assert not await misgraded(problem, ["2 + 2"], ["print(True)", "exit(0)", "1 / 0"], sandbox)


async def test_checkmate_is_one_legal_move_that_mates():
    problem = Problem(problem="Find it.\n\n1. f3 e5 2. g4\n\nOne move.", answer="Qh4#", grader="checkmate")
    assert not await misgraded(
        problem, ["Qh4#", "2... Qh4", "d8h4", "**Qh4#**."], ["Qg5#", "Qh5#", "Qh4 or Qg5", "mate"]
    )


async def test_a_sonnet_needs_its_lines_rhymes_and_words():
    problem = Problem(problem="?", answer="ABAB CDCD EFEF GG, grass value jail", grader="sonnet")
    changes = [("value", "values"), ("go down", "go dark"), ("me stay", "me away"), ("\nUntil", " until")]
    wrong = [SONNET.replace(*change) for change in changes]
    assert not await misgraded(problem, [SONNET, SONNET.upper()], [*wrong, SONNET + "\nAnd so I say"])
    assert all(sonnets.rhyme(*pair) for pair in [("near", "hear"), ("desire", "inspire"), ("blorp", "florp")])
    assert not any(sonnets.rhyme(*pair) for pair in [("love", "move"), ("running", "eating"), ("far", "for")])
