"""How much the trials say for an answer. docs/results.md tells how the rules were chosen."""

import ast
from contextlib import suppress

from hdflow.events import TrialFacts
from hdflow_worker.reasoning.modes.auto.methods import METHODS
from hdflow_worker.reasoning.reading.meaning import meaning_of
from hdflow_worker.reasoning.runtime.calls import key_of
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.ballot import Ballot, Group
from hdflow_worker.reasoning.voting.trial import Trial

YES_OR_NO = ("yes", "no")
REPEAT_VOTE = 0.5
"""A method's first vote for an answer counts 1, and each further one this much."""
LEAD = 2
"""The lead over the runner-up at which agreement verifies an answer."""
GUESSABLE_LEAD = 3
"""The same for an answer that wrong trials could well share."""


def support(group: Group) -> float:
    return len(group.methods) + REPEAT_VOTE * (len(group.trials) - len(group.methods))


def lead(ballot: Ballot) -> float:
    first, second, *_ = [*map(support, ballot.ranking()), 0, 0]
    return first - second


def is_agreed(ballot: Ballot) -> bool:
    """Whether different methods agree on the leader, by more than chance would explain."""
    if lead(ballot) < LEAD:
        return False
    leader, *others = ballot.ranking()
    # Where methods also agree on another answer, their agreement shows nothing.
    if len(leader.methods) < 2 or any(len(group.methods) > 1 for group in others):
        return False
    if ballot.answers.options or _is_guessable(leader.name, ballot):
        # Among a few choices, a model's prose leans the same way however it is asked.
        return lead(ballot) >= GUESSABLE_LEAD and any(trial.code for trial in leader.trials)
    return True


def is_unlikely_to_change(ballot: Ballot, trials_left: int) -> bool:
    """Late trials repeat a method, so even if all went to the runner-up they would not overturn this lead."""
    return lead(ballot) > REPEAT_VOTE * trials_left or lead(ballot) >= GUESSABLE_LEAD


def has_few_choices(ballot: Ballot) -> bool:
    """Lettered options, or a yes or a no in the lead."""
    return bool(ballot.answers.options) or any(
        meaning_of(group.name).text in YES_OR_NO for group in ballot.ranking()[:1]
    )


def facts_of(context: Context, ballot: Ballot, trial: Trial) -> TrialFacts:
    logprob = context.logprob_of.get(trial.name)
    return TrialFacts(
        model=context.model_of.get(trial.name) or "",
        kind=METHODS[trial.method].kind,
        tokens=context.tokens_of[trial.name],
        guessable=trial.answer is not None and _is_guessable(trial.answer, ballot),
        program=fingerprint(trial.code) if trial.code else None,
        logprob=None if logprob is None else round(logprob, 4),
        choices=len(ballot.answers.options) or None,
    )


def fingerprint(code: str) -> str:
    """Equal for programs that differ only in comments, layout and the names of their variables."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        tree = ast.parse(code)
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        assigned = dict.fromkeys(node.id for node in names if isinstance(node.ctx, ast.Store))
        renamed = {name: f"_{index}" for index, name in enumerate(assigned)}
        for node in names:
            node.id = renamed.get(node.id, node.id)
        code = ast.dump(tree)
    return key_of(code)[:12]


def _is_guessable(answer: str, ballot: Ballot) -> bool:
    """An option, a yes or a no, a zero or a one, or something that the problem states."""
    answers = ballot.answers
    meaning = answers.meaning(answer)
    is_trivial = meaning.text in YES_OR_NO or meaning.number in (0, 1)
    return bool(answers.options) or is_trivial or answers.stands_in_the_problem(answer)
