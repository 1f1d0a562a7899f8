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
    lead: str = ""
    """How its reply is begun for it, when its thinking has had to be closed."""
    opens_pasted_tables: bool = True
    """Whether it is told that a pasted table is also a file, where the prompt has all of that table."""
    is_laid_out: bool = False
    """Whether its prompt opens with the task's shared text, which has worked examples for any model."""
    is_aside: bool = False
    """Whether the job does as well without its reply, so that one which is cut off is no warning."""


TRIAGE = Stage(events.TRIAGE, "triage", "off", opens_pasted_tables=False, is_laid_out=True, is_aside=True)
FORMULATE = Stage(events.FORMULATE, "formulate", "off", lead=ANSWER_LEAD)
SHAPE = Stage(events.FORMULATE, "shape", "off")
REPLY = Stage("reply", "reply", "off")
DIRECT = Stage(events.DIRECT, "")

READ = Stage("read", "read", "off", is_laid_out=True)
LABEL = Stage("read", "read", "off", is_laid_out=True, is_aside=True)
"""It ends as soon as the label is told from the others."""
REREAD = Stage("read", "reread", "off", is_laid_out=True, is_aside=True)
KIND = Stage(events.TRIAGE, "kind", "off", is_laid_out=True, is_aside=True)
CHECK = Stage("confirm", "check", "off", is_laid_out=True, is_aside=True)
SIFT = Stage("sift", "sift", "off", is_laid_out=True, is_aside=True)
CHOOSE = Stage(events.FORMULATE, "choose", "off", is_aside=True)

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
DEBUG = Stage("debug", "debug", "off", is_laid_out=True)
REFINE = Stage("refine", "refine", is_laid_out=True)
RETHINK = Stage("refine", "rethink", lead=ANSWER_LEAD)
GO_ON = Stage("refine", "", "off", is_aside=True)
MEND = Stage("refine", "mend", is_laid_out=True)
AGGREGATE = Stage("aggregate", "aggregate", lead="FINAL ASSESSMENT:")

THINK = Stage(TRIAL, "think", "on", lead=ANSWER_LEAD, opens_pasted_tables=False)
THINK_OUT_PROGRAM = Stage(TRIAL, "calculation", "on")


def draft(template: str, lead: str = "", opens_pasted_tables: bool = False) -> Stage:
    return Stage(TRIAL, template, "draft", lead, opens_pasted_tables, is_laid_out=True)
