"""Runs the caller's check, in the sandbox."""

import json
import secrets

from hdflow.errors import JobError
from hdflow.events import Verdict
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

# The verdict is a password printed after the check returns, so an answer that prints or exits does not pass.
JUDGE = """
import contextlib, inspect, io, json, sys

def judge(source, answer, password):
    names = {"__name__": "check"}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(source, "check", "exec"), names)
        check = names.get("check")
        if not callable(check) or inspect.iscoroutinefunction(check) or inspect.isgeneratorfunction(check):
            raise NameError("it defines no plain function named check")
        inspect.signature(check).bind("an answer")
        passed = answer is None or bool(check(answer))
    print(password if passed else "")

judge(*json.load(sys.stdin))
"""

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
    if fault := await _fault(context, None):
        raise JobError("invalid_check", f"`check` must define `check(answer: str) -> bool`, but {fault}", "check")


async def apply(context: Context, ballot: Ballot, trial: Trial) -> str | None:
    """Accepts the trial if it passes. Otherwise says why it did not. With no check, it does nothing."""
    if not context.has_check:
        return None
    if trial.answer is None:
        return "it gave no answer."
    fault = await _fault(context, trial.answer)
    context.record(Verdict(trial=trial.name, by="check", answer=trial.answer, passed=not fault, reason=fault or ""))
    if not fault:
        ballot.accept(trial, "check")
    return fault


async def _fault(context: Context, answer: str | None) -> str | None:
    password = secrets.token_hex(16)
    run = await context.evaluate(JUDGE, json.dumps([context.request.check, answer, password]), files=context.files)
    if run.status == "ok":
        return None if run.stdout.strip().endswith(password) else "the check did not return True."
    if run.status == "error":
        lines = run.stderr.strip().splitlines() or ["an error"]
        place = next((line.strip() for line in reversed(lines) if 'File "check"' in line), None)
        return f"the check raised {lines[-1][:500]}" + (f" ({place})" if place else "")
    return f"the check ran out of {'time' if run.status == 'timeout' else 'memory'}."
