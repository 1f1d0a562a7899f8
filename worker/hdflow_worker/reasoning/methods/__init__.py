"""The ways in which `auto` makes a trial, and which of them suit a request."""

from dataclasses import replace

from hdflow.errors import JobError
from hdflow.request import Options
from hdflow_worker.reasoning.answers import AnswerType
from hdflow_worker.reasoning.methods.programs import Program
from hdflow_worker.reasoning.methods.turns import Turn
from hdflow_worker.reasoning.methods.words import Words, Workflow
from hdflow_worker.reasoning.policy.votes import LARGER_PREFIX, SURVEY_GROUPS
from hdflow_worker.reasoning.reading.givens import givens, has_algebra
from hdflow_worker.reasoning.runtime import stages
from hdflow_worker.reasoning.runtime.stages import ANSWER_LEAD, TRIAL, Stage, draft, program
from hdflow_worker.reasoning.runtime.task import Method, Prompt

CHAIN = Words("chain", "words", draft("chain", ANSWER_LEAD))
# Without the shared examples, so that it is more than a second sample of the chain.
PLAIN = Words("plain", "words", replace(draft("plain", ANSWER_LEAD), is_laid_out=False))
CODE = Words("code", "words", draft("code", opens="tables"))
THINKING = Words("thinking", "thinking", stages.THINK)
# A small model often fails to find a cell of an irregular table with pandas, so one program reads it off the page.
NARRATED = Program("narrated", "program", program("narrated", opens="files"), most_tokens=384)
CALCULATION = Program("calculation", "program", program("calculation"), reads_givens=True)
ALGEBRA = Program("algebra", "program", program("algebra"), reads_givens=True)
SEARCH = Program("search", "program", program("search"), reads_givens=True)
THOUGHT_OUT_PROGRAM = Program("thought_out_program", "thinking", stages.THINK_OUT_PROGRAM)
WORKFLOW = Workflow("workflow", "workflow", stages.DESIGN)
METHODS = {
    method.name: method
    for method in (CHAIN, PLAIN, NARRATED, CALCULATION, ALGEBRA, SEARCH, CODE, THINKING, THOUGHT_OUT_PROGRAM, WORKFLOW)
}
TURNS = (Turn("turn", "words", draft("")), Turn("thought_out_turn", "thinking", Stage(TRIAL, "", "on")))


def methods_for(problem: str, prompt: Prompt, answer: AnswerType, options: Options) -> tuple[Method, ...]:
    suited: tuple[Method, ...]
    if answer.is_code:
        suited = (CODE, PLAIN, THINKING)
    elif not options.python:
        suited = (CHAIN, PLAIN, THINKING)
    elif not prompt.shows_all:
        suited = (CALCULATION, NARRATED, THOUGHT_OUT_PROGRAM, WORKFLOW)
    elif answer.has_check:
        suited = (SEARCH, CHAIN, CALCULATION, THINKING, WORKFLOW)
    elif answer.options:
        suited = (CHAIN, CALCULATION, PLAIN, THINKING, WORKFLOW)
    elif has_algebra(problem):
        # With the equations handed to it, a SymPy program is the likeliest to be right, and a chain the least.
        suited = (ALGEBRA, CALCULATION, CHAIN, NARRATED, THINKING, WORKFLOW)
    elif givens(problem):
        # Asked for SymPy on a bare list of numbers, a model makes up an equation.
        suited = (CALCULATION, CHAIN, NARRATED, THINKING, WORKFLOW)
    else:
        # A chain and a commented program share fewer mistakes than two programs do.
        suited = (CHAIN, NARRATED, CALCULATION, THINKING, WORKFLOW)
    surveyed = [_named(name) for name in options.survey or () if name not in SURVEY_GROUPS]
    return tuple(dict.fromkeys([*suited, *surveyed]))


def _named(name: str) -> Method:
    if method := METHODS.get(name.removeprefix(LARGER_PREFIX)):
        return method
    known = ", ".join(dict.fromkeys((*SURVEY_GROUPS, *METHODS)))
    raise JobError("invalid_value", f"{name!r} is no method or kind. These are: {known}.", "options.survey")
