"""The ways in which `auto` makes a trial. Samples of one method repeat one mistake, so it has several."""

from typing import Literal, NamedTuple

from hdflow_worker.reasoning.runtime import stages
from hdflow_worker.reasoning.runtime.stages import ANSWER_LEAD, Stage, draft


class Method(NamedTuple):
    name: str
    kind: Literal["words", "program", "thinking", "workflow"]
    stage: Stage
    writes_program: bool = False
    """Whether its answer is what its program prints."""
    reads_givens: bool = False
    is_larger: bool = False
    """Whether the larger model runs it."""


CHAIN = Method("chain", "words", draft("fast", ANSWER_LEAD))
PLAIN = Method("plain", "words", draft("plain", ANSWER_LEAD))
# A small model often fails to find a cell of an irregular table with pandas, so one program reads it off the page.
# Without its examples, it works the answer out in the comments, and explains the program afterwards.
NARRATED = Method(
    "narrated", "program", draft("narrated", opens_pasted_tables=False, needs_examples=True), writes_program=True
)
CALCULATION = Method("calculation", "program", draft("calculation"), writes_program=True, reads_givens=True)
ALGEBRA = Method("algebra", "program", draft("algebra"), writes_program=True, reads_givens=True)
SEARCH = Method("search", "program", draft("search", needs_examples=True), writes_program=True, reads_givens=True)
INTERLEAVED = Method("interleaved", "program", draft("interleaved", ANSWER_LEAD, opens_pasted_tables=False))
CODE = Method("code", "words", draft("code"))
THINKING = Method("thinking", "thinking", stages.THINK)
THOUGHT_OUT_PROGRAM = Method("thought_out_program", "thinking", stages.THINK_OUT_PROGRAM, writes_program=True)
WORKFLOW = Method("workflow", "workflow", stages.DESIGN)
METHODS = {
    method.name: method
    for method in (
        CHAIN,
        PLAIN,
        NARRATED,
        CALCULATION,
        ALGEBRA,
        SEARCH,
        INTERLEAVED,
        CODE,
        THINKING,
        THOUGHT_OUT_PROGRAM,
        WORKFLOW,
    )
}

FIRST_STAGES = (stages.TRIAGE, CHAIN.stage, NARRATED.stage, CALCULATION.stage)
"""Those of nearly every job."""
