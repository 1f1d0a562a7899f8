"""A chain of thought with programs run in between."""

import pytest

from tests.worker.reasoning.scripts import events, prompts, python, says

TABLE = (
    "| Depot | Parcels |\n| --- | --- |\n| North | 412 |\n| South | 377 |\n| East | 90 |\n\nHow many parcels in all?"
)


def test_the_model_goes_on_from_its_programs_output_and_reads_a_pasted_table_off_the_page(stack):
    stack.engine.script(
        triage="problem", trial=[python("print(412 + 377 + 90)\nFINAL ANSWER: 869"), "FINAL ANSWER: 879"]
    )
    assert stack.client.solve(TABLE, options={"survey": {"interleaved": 1}}).answer == "879"
    first, second = prompts(stack, "trial")
    assert ".csv" not in first
    assert "It printed: 879" in second


@pytest.mark.parametrize(
    ("problem", "is_offered"), [("Which is the heaviest?\n(A) a mouse\n(B) a horse", True), ("What is 17 * 23?", False)]
)
def test_it_is_offered_only_for_lettered_options(serving, problem, is_offered):
    stack = serving("SmolLM3-3B")
    stack.engine.script(triage="problem", trial=says("(B)"))
    result = stack.client.solve(problem, options={"survey": {"program": 1}})
    methods = {attempt.method for attempt in events(stack, result, "attempt")}
    assert ("calculation" in methods, "interleaved" in methods) == (True, is_offered)
