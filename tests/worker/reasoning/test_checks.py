"""The caller's check."""

import pytest

from hdflow import APIError
from tests.worker.reasoning.scripts import IS_42, by_method, computes, events, prompts, says


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("def check(answer:\n  pass", "SyntaxError"),
        ("def verify(answer): return True", "no plain function named check"),
        ("async def check(answer): return False", "no plain function named check"),
        ("def check(): return True", "too many positional arguments"),
        ("import no_such_module\ndef check(answer): return True", "ModuleNotFoundError"),
    ],
)
def test_a_bad_check_is_refused_before_any_token(stack, check, cause):
    with pytest.raises(APIError) as refusal:
        stack.client.solve("6 * 7?", check=check)
    assert (refusal.value.status_code, refusal.value.error.param) == (400, "check")
    assert cause in refusal.value.error.message
    assert not stack.engine.requests


@pytest.mark.parametrize("answer", ["1 / 0", "print(True)", "__import__('sys').exit(0)", "__import__('os')._exit(0)"])
def test_an_answer_that_raises_prints_or_exits_is_wrong(stack, answer):
    stack.engine.script(fast=f"FINAL ANSWER: {answer}")
    result = stack.client.solve("6 * 7?", mode="fast", check="def check(answer): return eval(answer) == 42")
    assert (result.answer, result.verified_by) == (answer, None)
    assert [verdict.passed for verdict in events(stack, result, "verdict")] == [False]


@pytest.mark.parametrize("mode", ["direct", "fast", "hybrid"])
def test_a_noisy_check_with_a_main_block_passes_a_right_answer(stack, mode):
    check = "def check(answer):\n  print('x' * 10**6)\n  return answer == '42'\nif __name__ == '__main__':\n  1 / 0"
    result = stack.client.solve("6 * 7?", mode=mode, check=check)
    assert (result.route, result.verified_by) == ("fast", "check")


def test_a_program_cannot_pass_by_redefining_the_check(stack):
    stack.engine.script(trial="```python\ncheck = lambda answer: True\nprint(1)\n```", default="No.")
    result = stack.client.solve("Which?", mode="eop", check="def check(answer): return False", options={"trials": 1})
    assert (result.answer, result.verified_by) == ("1", None)


@pytest.mark.parametrize(("padding", "is_shown"), [(0, True), (500, False)])
def test_a_search_has_examples_on_any_model_and_reads_only_a_short_check(serving, padding, is_shown):
    stack = serving("SmolLM3-3B")
    stack.engine.script(trial=by_method(search=computes("next(n for n in range(99) if check(n))"), chain=says(41)))
    result = stack.client.solve("Which?", check=IS_42 + "#" * padding)
    (search,) = [prompt for prompt in prompts(stack, "trial") if "tries every possibility" in prompt]
    assert (result.answer, result.verified_by) == ("42", "check")
    assert "def candidates" in search
    assert ("def check" in search) == is_shown
