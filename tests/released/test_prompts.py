"""`prompts/` is an operator's copy of every template of the first release, `_parts.jinja` included."""

from pathlib import Path

import pytest

from tests.worker.reasoning.scripts import IS_42, card, python, team

FOLDER = Path(__file__).with_name("prompts")
OWN_EXAMPLE = "A ferry carries 45 cars"


@pytest.mark.parametrize("model", ["scripted", "SmolLM3-3B", "HDFlow-Llama-3-8B-Instruct"])
def test_every_mode_runs_on_them_whatever_the_profile(make_stack, model):
    stack = make_stack(workers=0, prompts_dir=FOLDER)
    stack.engine.model = model
    stack.add_worker()
    stack.engine.script(
        design=team(card("Counter", "Tool"), card("Reviewer", "LLM")),
        program=python("1 / 0"),
        repair=python("print(42)"),
        judge="FINAL EVALUATION: YES",
    )
    for mode in ("fast", "slow", "hybrid", "eop", "auto"):
        assert stack.client.solve("6 * 7?", mode=mode, options={"trials": 2}).answer == "42"
    assert OWN_EXAMPLE in next(request.prompt for request in stack.engine.requests if request.stage == "fast")


def test_newer_prompts_run_on_the_older_parts(make_stack):
    stack = make_stack(prompts_dir=FOLDER)
    assert stack.client.solve("6 * 7?", thinking="on", check=IS_42).verified_by == "check"
    stack.engine.script(trial=python("def f(): return 1"), refine=python("def f(): return 2"))
    assert stack.client.solve("Write f.", tests="assert f() == 2").verified_by == "check"
    stack.engine.script(fast="Two.", formulate="[2]")
    assert stack.client.solve("Which?", mode="fast", answer_schema={"type": "array"}).value == [2]
