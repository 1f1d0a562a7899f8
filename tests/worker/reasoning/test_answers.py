import pytest

from hdflow_worker.reasoning.reading.answer import extract, lone_answer
from hdflow_worker.reasoning.reading.thinking import without_thinking

STANZA = """I walked at dawn across the grass
And felt the morning of the day
I watched the heavy shadows pass
And chased my fears away."""


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("6 * 3 = 18.\nFINAL ANSWER: 18", "18"),
        ("FINAL ANSWER: 17\nNo, wait.\nfinal answer: 18.\nI hope that helps.", "18"),
        ("**Final Answer:** $18", "$18"),
        ("**Final Answer: 18**", "18"),
        ("### Final Answer\n\n18\n\nThat is 6 times 3.", "18"),
        ("The final answer is $\\frac{1}{2}$. I hope it is correct.", "\\frac{1}{2}"),
        ("FINAL ANSWER: 31. Qxe7# is mate", "31. Qxe7# is mate"),
        ("FINAL ANSWER: 2*x**2 * y_1", "2*x**2 * y_1"),
        ("FINAL ANSWER: ] ) >", "] ) >"),
        ("FINAL ANSWER: [\n  1,\n  2\n]", "[\n  1,\n  2\n]"),
        ('>> FINAL ANSWER:\n"""\na b\n"""\nDone.', "a b"),
        ("FINAL ANSWER:\n```python\ndef f():\n    return 1\n```", "def f():\n    return 1"),
        (f"FINAL ANSWER:\nDawn\n\n{STANZA}\n\n{STANZA}", f"Dawn\n\n{STANZA}\n\n{STANZA}"),
        (f"FINAL ANSWER: {STANZA}\n\n{STANZA}", f"{STANZA}\n\n{STANZA}"),
        ("FINAL ANSWER:\n18\n### Solution End ###", "18"),
        ("So the answer is (B).", "(B)"),
        ("She has 9 * 2 left.\n#### 18", "18"),
        ("First \\boxed{1}, and so we get \\boxed{\\frac{a}{\\{b\\}}}.", "\\frac{a}{\\{b\\}}"),
        ("It is $\\boxed{1}$ or $\\boxed{2}$.", "1, 2"),
        ('```json\n{"reasoning": "The final answer is near.", "answer": "\\frac{1}{\\\\pi}"}\n```', "\\frac{1}{\\pi}"),
        ('Here it is: {"Answer": -2.5}', "-2.5"),
        ('FINAL ANSWER: {"answer": 3}', '{"answer": 3}'),
        ("We use \\boxed{m = \\rho V} here.\n\n**Answer: C**", "C"),
        ("We use \\boxed{m = \\rho V} here.\nSo the answer is 12.", "12"),
        ("We use \\boxed{m = \\rho V} here. So the answer is C.", "C"),
        ("It is \\boxed{12}.\nThis answer is plausible.", "12"),
        ("The answer is C because it has two protons.", "C"),
        ("The answer is **helium**, since it has two protons.", "helium"),
        ("FINAL ANSWER: 391 seats, as each row has 23.", "391 seats"),
        ("FINAL ANSWER: apple because cat", "apple because cat"),
        ("So the answer is the one with two protons.\n\nC", "C"),
        ("<answer>391</answer>", "391"),
        ("<answer>FINAL ANSWER: 391</answer>", "391"),
        ("<answer>1</answer> No.\n<ANSWER>\n\\boxed{2}\n</ANSWER>\nThe answer is even.", "2"),
        ("FINAL ANSWER: <answer>391</answer>", "391"),
        ("<answer>1</answer>\nFINAL ANSWER: 2", "2"),
        ("The answer is near.\n### My Final Output Start ###\nTea, milk\n### My Final Output End ###", "Tea, milk"),
        ("### My Final Output Start ### [1, 2]### My Final Output End ###\nDone.", "[1, 2]"),
        ("### My Final Output Start ###\n```\na\nb\n```\n### My Final Output End ###", "a\nb"),
        ("FINAL ANSWER: 391\n\nNote that the final answer is an integer.", "391"),
        ("The answer is 391.\n\nI hope this answer is helpful!", "391"),
        ("The answer is C. Helium is the lightest gas.", "C"),
        ("The correct option would be C.", "C"),
        ("Die Antwort ist 391.", "391"),
        ("答案\uff1a391", "391"),
        ("$$\\text{Final Answer: } 391$$", "391"),
        ("It is $\\boxed{1.2}$ million.", "1.2 million"),
        ("FINAL ANSWER: VAT: 38\nGross: 238", "VAT: 38\nGross: 238"),
        ("FINAL ANSWER: (a) \\boxed{38}\n(b) \\boxed{238}", "(a) 38\n(b) 238"),
        ("**Final Answer:**\n- VAT: $38\n- Gross: $238\n\nThat is all.", "- VAT: $38\n- Gross: $238"),
        ("FINAL ANSWER: x = 5\nCheck: 2 * 5 = 10", "x = 5"),
        ("FINAL ANSWER:\nx = 1\ny = 2\nprint(x)", "x = 1\ny = 2\nprint(x)"),
        ("<answer></answer>", None),
        ("It could be 18.", None),
        ("FINAL ANSWER:", None),
        ("\\boxed{1} was wrong. It is \\boxed{\\frac{1", None),
    ],
)
def test_extract(reply, answer):
    assert extract(reply) == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Helium has the least mass.\n\nC", "C"),
        ("Helium has the least mass.\n**(C) Helium**", "(C) Helium"),
        ("17 * 23 = 391.\n\nSo there are **391** seats.", "391"),
        ("**Step 1:** multiply.\nThat makes **$1,200.50**.", "$1,200.50"),
        ("So there are **391 seats**.\n\nI hope that helps!", "391 seats"),
        ("It is due on **March 1, 2026**.", "March 1, 2026"),
        ("There are __391__ seats.", "391"),
        ("17 rows of 23.\nTotal: 391", "391"),
        ("We get\n\\[\nx = 391\n\\]", "391"),
        ("Option C is correct.", "C"),
        ("Either **3** or **4**.", None),
        ("That is **not** so.", None),
        ("First take **17** rows.\nThen multiply by 23.", None),
        ("The options are:\n(A) tin\n(B) lead", None),
        ("Count:\n1\n2", None),
        ("It could be 18.", None),
    ],
)
def test_an_answer_without_a_mark(reply, answer):
    assert lone_answer(reply) == answer


def test_thinking_may_have_been_opened_by_the_prompt():
    assert without_thinking("Hm, 1.</think>\nIt is 2.") == "It is 2."
