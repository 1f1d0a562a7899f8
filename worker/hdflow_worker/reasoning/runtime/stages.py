"""What a call is for. A stage's name is in the trace, in `usage.by_stage` and in the metrics."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from hdflow import events
from hdflow_worker.reasoning.reading.program import goes_on_after_program
from hdflow_worker.reasoning.reading.sections import has_ended

ANSWER_LEAD = "FINAL ANSWER:"
TRIAL = "trial"
Opens = Literal["nothing", "files", "tables"]


@dataclass(frozen=True)
class Stage:
    name: str
    template: str
    thinking: Literal["off", "draft", "requested", "on"] = "requested"
    """`off` is for chores, and `requested` thinks if the caller says so. A `draft` is asked not to think, but gets
    the room to if the model cannot stop."""
    lead: str = ""
    """How its reply is begun for it, when its thinking has had to be closed."""
    opens: Opens = "tables"
    """What it is told that a program can open, where the prompt shows all of it: the files, or pasted tables too."""
    is_laid_out: bool = False
    """Whether its prompt opens with the task's shared text, which has worked examples for any model."""
    is_aside: bool = False
    """Whether the job does as well without its reply, so that one which is cut off is no warning."""
    is_complete: Callable[[str], bool] | None = None
    """Whether a reply has run past all that will be read of it, so that it can be ended there."""


TRIAGE = Stage(events.TRIAGE, "triage", "off", opens="nothing", is_laid_out=True, is_aside=True)
FORMULATE = Stage(events.FORMULATE, "formulate", "off", lead=ANSWER_LEAD)
SHORTEN = Stage(events.FORMULATE, "", "off", is_aside=True)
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
DESIGN = Stage(events.DESIGN, "design", is_complete=partial(has_ended, "Experts Design"))
EXPERT = Stage("expert", "expert")
PROGRAM = Stage("program", "program", is_complete=goes_on_after_program)
REPAIR = Stage("repair", "repair", is_complete=goes_on_after_program)
REVIEW = Stage("review", "review", lead=ANSWER_LEAD)
JUDGE = Stage("judge", "judge", lead="FINAL EVALUATION:")
PICK = Stage("pick", "pick", lead="BEST ANSWER:")

ASSERTED = Stage(TRIAL, "asserted", is_complete=goes_on_after_program)
PROSE = Stage(TRIAL, "fast", lead=ANSWER_LEAD)
DEBUG = Stage("debug", "debug", "off", is_laid_out=True)
REFINE = Stage("refine", "refine", is_laid_out=True, is_complete=goes_on_after_program)
RETHINK = Stage("refine", "rethink", lead=ANSWER_LEAD)
GO_ON = Stage("refine", "", "off", is_aside=True)
MEND = Stage("refine", "mend", is_laid_out=True)
AGGREGATE = Stage("aggregate", "aggregate", lead="FINAL ASSESSMENT:")

THINK = Stage(TRIAL, "think", "on", lead=ANSWER_LEAD, opens="nothing")
THINK_OUT_PROGRAM = Stage(TRIAL, "calculation", "on")


def draft(template: str, lead: str = "", opens: Opens = "nothing") -> Stage:
    return Stage(TRIAL, template, "draft", lead, opens, is_laid_out=True)


def program(template: str, opens: Opens = "tables") -> Stage:
    return replace(draft(template, opens=opens), is_complete=goes_on_after_program)
