import pytest

from hdflow_worker.reasoning.reading.answer import extract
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
        ("<think>FINAL ANSWER: 1</think>The answer is 2", "2"),
        ("<think>FINAL ANSWER: 1", None),
        ("It could be 18.", None),
        ("FINAL ANSWER:", None),
        ("\\boxed{1} was wrong. It is \\boxed{\\frac{1", None),
    ],
)
def test_extract(reply, answer):
    assert extract(reply) == answer


def test_thinking_may_have_been_opened_by_the_prompt():
    assert without_thinking("Hm, 1.</think>\nIt is 2.") == "It is 2."
