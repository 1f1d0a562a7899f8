"""A chain of thought with programs run in between."""

from tests.worker.reasoning.scripts import prompts, python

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
