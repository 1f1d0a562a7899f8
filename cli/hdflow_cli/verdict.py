"""`hdflow verdict`: whether a tuned model is worth using."""

import asyncio
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.input_flags import with_inputs
from hdflow_cli.row_flags import (
    PROBLEMS,
    SERVICE,
    Columns,
    Concurrency,
    Effort,
    MaxTokens,
    RetryErrors,
    Sheet,
    Timeout,
    Url,
    flag,
    layout,
)
from hdflow_cli.terminal import printable

if TYPE_CHECKING:
    from hdflow_lab.tuning.verdict import Verdict

MODELS, WHERE = "Where each model is served", "URL|@PRESET|URL,@PRESET"


@with_inputs
def verdict(
    model: Annotated[Path, Argument(metavar="DIR", help="The folder of `hdflow tune`.")],
    sources: Annotated[
        list[str],
        Argument(metavar="BENCHMARK|FILE...", help="Problems with answers. Those that it was tuned on are left out."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The run folder. Give it again to resume.")],
    tuned: Annotated[str | None, flag(MODELS, "The tuned model.", WHERE)] = None,
    base: Annotated[str | None, flag(MODELS, "The model that it was tuned from.", WHERE)] = None,
    teacher: Annotated[str | None, flag(MODELS, "The model that taught it.", WHERE)] = None,
    data_dir: Annotated[Path | None, flag(PROBLEMS, "Benchmark data, in place of downloads.", "DIR")] = None,
    column: Columns = None,
    sheet: Sheet = None,
    sample: Annotated[int | None, flag(PROBLEMS, "Take this many, evenly from the sources.", "N", min=1)] = None,
    seed: Annotated[int, flag(PROBLEMS, "For the sample, and for the service's sampling.", "N")] = 0,
    url: Url = None,
    api_key: Annotated[str | None, flag(SERVICE, "The services' key.", "KEY", envvar="HDFLOW_API_KEY")] = None,
    mode: Annotated[str, flag(SERVICE, "For a model that is named by its URL alone.", "MODE", "--mode")] = "auto",
    effort: Effort = None,
    max_tokens: MaxTokens = None,
    timeout: Timeout = None,
    concurrency: Concurrency = 16,
    retry_errors: RetryErrors = False,
    sandbox_url: Annotated[str | None, flag(SERVICE, "Grade in this sandbox, and start none.", "URL")] = None,
    *,
    shared: dict[str, Any],
) -> None:
    """Compare a tuned model with its base and its teacher, and say whether to use it. A no exits with 3."""
    with needs("eval"):
        from hdflow.client import DEFAULT_URL
        from hdflow_lab.errors import LabError
        from hdflow_lab.evaluation.selection import Selection
        from hdflow_lab.evaluation.stored import Settings
        from hdflow_lab.problem_file import headings
        from hdflow_lab.sandbox import Sandbox
        from hdflow_lab.tuning import judging
        from hdflow_lab.tuning.verdict import BASE, TEACHER, TUNED

    url = url or os.environ.get("HDFLOW_URL") or DEFAULT_URL
    places = {BASE: base, TUNED: tuned, TEACHER: teacher}
    services = [judging.contender(name, where, url, api_key, mode) for name, where in places.items() if where]
    if not services:
        raise CommandError("Say where the models are served, with --tuned, --base and --teacher.")
    settings = Settings(seed=seed, effort=effort and effort.lower(), max_tokens=max_tokens, timeout_s=timeout, **shared)
    selection = Selection(sources, data_dir, seed=seed, layout=layout(column, sheet, headings(shared)), shared=shared)
    try:
        # A larger sample starts with a smaller one, so what is left out is made up for.
        given = replace(selection, sample=sample and sys.maxsize).problems()
        problems = judging.held_out(given, model, lambda note: typer.echo(printable(note)))
        plan = judging.Judging(model, services, settings, out, concurrency, retry_errors)
        sandbox = partial(Sandbox, sandbox_url, os.environ.get("HDFLOW_SANDBOX_TOKEN"))
        found = asyncio.run(judging.judge(plan, problems[:sample], sandbox))
        judging.write_into_card(model, ", ".join(Path(source).name for source in sources), found)
    except (LabError, OSError) as error:
        raise CommandError(printable(str(error))) from error
    _show(found)
    typer.echo(printable(f"The card {model / 'README.md'} says so too. Every trace: {out / 'report.html'}"))
    raise typer.Exit(0 if found.use else 3)


def _show(found: "Verdict") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    label, *names = found.table.headings
    table = Table(label, *(Column(name, justify="right") for name in names), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in found.table.rows:
        table.add_row(*row)
    Console(markup=False, highlight=False).print(table)
    typer.echo("\n".join(found.sentences))
