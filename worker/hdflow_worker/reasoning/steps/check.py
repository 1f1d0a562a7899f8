"""Runs the caller's check and tests, in the sandbox."""

import json
import re
import secrets
from itertools import dropwhile

from hdflow.errors import JobError
from hdflow.events import Verdict
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.steps import judges
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

MISSING_NAME = re.compile(r"(?:NameError: name|ImportError: cannot import name|NotFoundError: No module named) '(\w+)")
BROKEN_AFTER = 3
"""A check that misses the same name on so many answers, and does nothing else, is itself at fault."""

# For a model's program, where a wrong guess must not end the search.
DEFINE = """\
exec({source!r}, _names := {{"__name__": "check"}})
globals().update({{name: value for name, value in _names.items() if name[0] != "_"}})
def check(answer):
    try:
        return bool(_names["check"](str(answer)))
    except Exception:
        return False
"""


def definition(context: Context) -> str:
    """Lines that let a program call the check."""
    return "" if context.request.check is None else DEFINE.format(source=context.request.check)


async def require_valid(context: Context) -> None:
    request = context.request
    if request.check is not None and (fault := await _judge(context, "check", request.check, None)):
        raise JobError("invalid_check", f"`check` must define `check(answer: str) -> bool`, but {fault}", "check")
    if request.tests is not None and (fault := await _judge(context, "tests", request.tests, None)):
        raise JobError("invalid_check", f"`tests` must be Python statements, but {fault}", "tests")


async def apply(context: Context, ballot: Ballot, trial: Trial) -> str | None:
    """Accepts the trial if it passes. Otherwise says why it did not. With no check and no tests, it does nothing."""
    if not context.has_check:
        return None
    if trial.answer is None:
        return "it gave no answer."
    fault = None
    for field, source in (("tests", context.request.tests), ("check", context.request.check)):
        if source is not None and not fault:
            fault = await _judge(context, field, source, trial.answer)
    context.record(Verdict(trial=trial.name, by="check", answer=trial.answer, passed=not fault, reason=fault or ""))
    if not fault:
        ballot.accept(trial, "check")
    elif not ballot.is_verified:
        _stop_if_broken(context, trial.answer, fault)
    return fault


def _stop_if_broken(context: Context, answer: str, fault: str) -> None:
    missing = MISSING_NAME.search(fault)
    context.missed_names.append(missing[1] if missing and not re.search(rf"\b{missing[1]}\b", answer) else None)
    first, *others = context.missed_names
    if first and others == [first] * (BROKEN_AFTER - 1):
        raise JobError("invalid_check", f"No answer can pass: on each, {fault}")


async def _judge(context: Context, field: str, source: str, answer: str | None) -> str | None:
    password = secrets.token_hex(16)
    judge = judges.JUDGE if field == "check" else judges.RUN_TESTS
    run = await context.evaluate(judge, json.dumps([source, answer, password]), files=context.files)
    if run.status == "ok":
        failure = "the check did not return True." if field == "check" else "it exited before the tests ended."
        return None if run.stdout.strip().endswith(password) else failure
    if run.status == "error":
        lines = run.stderr.strip().splitlines() or ["an error"]
        frames = [at for at, line in enumerate(lines) if line.startswith('  File "')]
        # An error's message may have several lines, below the last frame's indented ones.
        error = " ".join(dropwhile(lambda line: line.startswith(" "), lines[frames[-1] if frames else -1 :]))
        place = next(
            (lines[at].strip() for at in reversed(frames) if re.search('"(check|tests|answer)"', lines[at])), ""
        )
        return f"the {field} raised {error[:500]}" + (f" ({place})" if place else "")
    return f"the {field} ran out of {'time' if run.status == 'timeout' else 'memory'}."
