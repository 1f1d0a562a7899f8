"""What a call is for. A stage's name is in the trace, in `usage.by_stage` and in the metrics."""

from dataclasses import dataclass
from typing import Literal

from hdflow import events

ANSWER_LEAD = "FINAL ANSWER:"
TRIAL = "trial"


@dataclass(frozen=True)
class Stage:
    name: str
    template: str
    thinking: Literal["off", "draft", "requested", "on"] = "requested"
    """`off` is for chores, and `requested` thinks if the caller says so. A `draft` is asked not to think, but gets
    the room to if the model cannot stop."""
    share: float = 1
    """The most that its reply may take of the tokens that the job has left."""
    lead: str = ""
    """How its reply is begun for it, when its thinking has had to be closed."""
    opens_pasted_tables: bool = True
    """Whether it is told that a pasted table is also a file, where the prompt has all of that table."""
    needs_examples: bool = False
    """Whether its worked examples are shown even to a model that otherwise does better without."""


TRIAGE = Stage(events.TRIAGE, "triage", "off", share=1 / 8)
FORMULATE = Stage(events.FORMULATE, "formulate", "off", lead=ANSWER_LEAD)
SHAPE = Stage(events.FORMULATE, "shape", "off")
REPLY = Stage("reply", "reply", "off")
DIRECT = Stage(events.DIRECT, "")

FAST = Stage("fast", "fast", lead=ANSWER_LEAD)
VERIFY = Stage("verify", "verify", lead="FINAL ASSESSMENT:")

REFLECT = Stage("reflect", "reflect")
DESIGN = Stage(events.DESIGN, "design")
EXPERT = Stage("expert", "expert")
PROGRAM = Stage("program", "program")
REPAIR = Stage("repair", "repair")
REVIEW = Stage("review", "review", lead=ANSWER_LEAD)
JUDGE = Stage("judge", "judge", lead="FINAL EVALUATION:")
PICK = Stage("pick", "pick", lead="BEST ANSWER:")

ASSERTED = Stage(TRIAL, "asserted")
PROSE = Stage(TRIAL, "fast", lead=ANSWER_LEAD)
DEBUG = Stage("debug", "debug", "off")
REFINE = Stage("refine", "refine")
RETHINK = Stage("refine", "rethink", lead=ANSWER_LEAD)
GO_ON = Stage("refine", "", "off")
MEND = Stage("refine", "mend")
AGGREGATE = Stage("aggregate", "aggregate", lead="FINAL ASSESSMENT:")

THINK = Stage(TRIAL, "think", "on", lead=ANSWER_LEAD)
THINK_OUT_PROGRAM = Stage(TRIAL, "calculation", "on")


def draft(template: str, lead: str = "", **traits: bool) -> Stage:
    return Stage(TRIAL, template, "draft", lead=lead, **traits)
