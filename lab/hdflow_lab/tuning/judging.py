"""What `hdflow verdict` does: it evaluates a tuned model beside its base and teacher, and writes into its card."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.commands import Service, evaluate
from hdflow_lab.evaluation.folder import is_run_folder
from hdflow_lab.evaluation.stored import Settings
from hdflow_lab.evaluation.summary import Summary
from hdflow_lab.journal import replace
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox
from hdflow_lab.tuning.folder import TuningFolder
from hdflow_lab.tuning.seen import SEEN, unseen
from hdflow_lab.tuning.verdict import Verdict, verdict

NOT_MEASURED = re.compile(r"\s*Its accuracy has not been measured:\s+`hdflow \w+`\s+does that\.")


@dataclass(frozen=True)
class Judging:
    model: Path
    """A folder of `hdflow tune`."""
    services: Sequence[Service]
    settings: Settings
    out: Path
    concurrency: int
    retry_errors: bool


def contender(name: str, where: str, url: str, api_key: str | None, mode: str) -> Service:
    """`where` is a URL, a mode or preset, or both with a comma between."""
    if "://" in where:
        url, _, where = where.partition(",")
    return Service(url, api_key, [f"{name}={where.strip() or mode}"], purpose="eval")


def held_out(problems: Sequence[Problem], model: Path, say: Callable[[str], None]) -> Sequence[Problem]:
    """Those that the model was not tuned on."""
    if not ((run := TuningFolder(model).stored()) and run.finished):
        raise LabError(f"{model} holds no model that `hdflow tune` has finished.")
    if not (model / SEEN).exists():
        say(f"Warning: {model} does not list what it was tuned on. Its `hdflow tune` command, given again, adds that.")
        return problems
    if not (left := unseen(problems, model)):
        raise LabError(f"{model} was tuned on every one of these problems. Give others.")
    if seen := len(problems) - len(left):
        say(f"It was tuned on {seen:,} of these problems, so they are left out.")
    return left


async def judge(judging: Judging, problems: Sequence[Problem], new_sandbox: Callable[[], Sandbox]) -> Verdict:
    """The folder keeps each model's results, so the three need not be served at the same time."""
    _claim(judging.out, judging.model)
    summaries: dict[str, Summary] = {}
    for service in judging.services:
        summaries, _ = await evaluate(
            problems,
            service,
            judging.settings,
            judging.out,
            new_sandbox(),
            concurrency=judging.concurrency,
            retry_errors=judging.retry_errors,
        )
    return verdict(summaries)


def write_into_card(model: Path, subject: str, found: Verdict) -> None:
    """It replaces an earlier verdict on the same problems, and leaves the rest as its owner may have edited it."""
    card, heading, table = model / "README.md", f"## Verdict on {subject}\n", found.table
    rows = (f"| {' | '.join(row)} |\n" for row in (table.headings, ["---"] * len(table.headings), *table.rows))
    advice, *reasons = found.sentences
    section = f"{heading}\n**{advice}** {' '.join(reasons)}\n\n{''.join(rows)}"
    parts = re.split(r"(?m)^(?=## )", NOT_MEASURED.sub("", card.read_text("utf-8-sig") if card.exists() else ""))
    kept = (part.strip() for part in parts if not part.startswith(heading))
    replace(card, ["\n\n".join(filter(None, [*kept, section]))])


def _claim(out: Path, model: Path) -> None:
    """Results of an earlier model would be resumed, and taken for this one's."""
    mark, run = out / "recipe.json", TuningFolder(model).stored()
    recipe = run.recipe.model_dump_json() if run else ""
    if is_run_folder(out) and not (mark.exists() and mark.read_text("utf-8") == recipe):
        raise LabError(f"{out} holds the results of another model. Give another --out.")
    if out.resolve().is_relative_to(model.resolve()):
        raise LabError("--out gets the problems' text, so it cannot be in the model's folder, which may be published.")
    replace(mark, [recipe])
