"""`hdflow batch`: answers a file of problems, keeping its rows and columns."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.input_flags import with_inputs
from hdflow_cli.interpreter import collect_fully_seldom
from hdflow_cli.row_flags import (
    SERVICE,
    Columns,
    Concurrency,
    Effort,
    MaxTokens,
    MinConfidence,
    Options,
    RetryErrors,
    Sheet,
    Thinking,
    Timeout,
    Url,
    flag,
    layout,
    request_options,
)
from hdflow_cli.terminal import printable


@with_inputs
def batch(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV, xlsx, JSON Lines or JSON, with a `problem` column.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .csv, .tsv, .xlsx, .jsonl or .json file. Give it again to resume.")
    ],
    column: Columns = None,
    sheet: Sheet = None,
    url: Url = None,
    api_key: Annotated[str | None, flag(SERVICE, "Its key. Else HDFLOW_API_KEY.", "KEY")] = None,
    mode: Annotated[str, flag(SERVICE, "A mode, or @NAME for a preset.", "MODE", "--mode")] = "default",
    option: Options = None,
    effort: Effort = None,
    thinking: Thinking = None,
    min_confidence: MinConfidence = None,
    max_tokens: MaxTokens = None,
    timeout: Timeout = None,
    seed: Annotated[int, flag(SERVICE, "For the service's sampling.", "N")] = 0,
    concurrency: Concurrency = 16,
    retry_errors: RetryErrors = False,
    *,
    shared: dict[str, Any],
) -> None:
    """Answer each row of a file, and write the same rows with the answers."""
    with needs("eval"):
        import uvloop

        from hdflow.client import DEFAULT_URL
        from hdflow_lab.batch.answering import FIELDS, Batch
        from hdflow_lab.errors import LabError
        from hdflow_lab.evaluation.commands import Service
        from hdflow_lab.evaluation.stored import Settings

    collect_fully_seldom()
    url, api_key = url or os.environ.get("HDFLOW_URL"), api_key or os.environ.get("HDFLOW_API_KEY")
    service = Service(url or DEFAULT_URL, api_key, [mode], only_answers=True)
    job = Batch(file, out, layout(column, sheet, FIELDS))
    try:
        settings = Settings(
            seed=seed,
            with_check=True,
            effort=effort and effort.lower(),
            max_tokens=max_tokens,
            timeout_s=timeout,
            options=request_options(option),
            thinking=thinking and thinking.lower(),
            min_confidence=min_confidence,
            **shared,
        )
        ends = uvloop.run(job.answer(service, settings, concurrency, retry_errors))
    except (LabError, OSError) as error:
        kept = "\nThe answers so far are kept. Give the same command to go on." * any(job.progress.glob("results/*"))
        raise CommandError(printable(str(error)) + kept) from error
    counts = ", ".join(f"{ends[end]:,} {end}" for end in dict.fromkeys(["answered", "unanswered", "failed", *ends]))
    typer.echo(printable(f"Wrote {ends.total():,} rows to {out}: {counts}."))
    if ends["failed"]:
        typer.echo("Each row that failed says why. --retry-errors runs them again.")
    if ends["failed"] == ends.total():
        raise typer.Exit(1)
