"""`hdflow calibrate`: a policy, fitted to a model's trials."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.input_flags import with_inputs
from hdflow_cli.replay import LargerModel, refuse_overwriting
from hdflow_cli.row_flags import (
    SERVICE,
    Columns,
    Concurrency,
    MaxTokens,
    Options,
    Sheet,
    Timeout,
    flag,
    layout,
    request_options,
    typed_pairs,
)
from hdflow_cli.terminal import printable

if TYPE_CHECKING:
    from hdflow_lab.problems import Problem

FILE_HELP = (
    "With --url, problems with answers, as for `hdflow eval`. Else trials, as JSON Lines, perhaps gzipped, or the "
    "folder of an evaluation of labels, records, passages or proposed answers."
)
NEEDED = "a file of problems with their answers, and --url, or else the file of trials that it then makes"
PASS_UP_HELP = "Send this share of such problems, the most doubtful, to a larger model."
SAMPLES_HELP = (
    "Trials of each method of a kind, or of one method. Else words=2, program=2, thinking=1, workflow=1 and larger=1."
)


@with_inputs
def calibrate(
    file: Annotated[Path, Argument(metavar="FILE", help=FILE_HELP)],
    out: Annotated[Path, Option(metavar="POLICY", help="Where the policy goes, for the worker's --policy.")],
    larger_model: LargerModel = None,
    pass_up: Annotated[float | None, Option(metavar="SHARE", min=0, max=1, help=PASS_UP_HELP)] = None,
    url: Annotated[str | None, flag(SERVICE, "Make the trials first, at this service.", "URL", "--url")] = None,
    api_key: Annotated[str | None, flag(SERVICE, "Its key. Else HDFLOW_API_KEY.", "KEY")] = None,
    preset: Annotated[str | None, flag(SERVICE, "The preset whose workers make them.", "NAME")] = None,
    trials: Annotated[Path | None, flag(SERVICE, "Where they go. Else beside the policy.", "FILE")] = None,
    samples: Annotated[list[str] | None, flag(SERVICE, SAMPLES_HELP, "KIND=N")] = None,
    option: Options = None,
    max_tokens: MaxTokens = None,
    timeout: Timeout = None,
    concurrency: Concurrency = 16,
    column: Columns = None,
    sheet: Sheet = None,
    *,
    shared: dict[str, Any],
) -> None:
    """Fit a policy to a model's trials, and show how far its confidence can be trusted."""
    with needs("eval"):
        from hdflow_lab.calibration.policies import fitted, scores_in_run
        from hdflow_lab.calibration.trial_file import read_trials
        from hdflow_lab.errors import LabError
        from hdflow_lab.evaluation.folder import is_run_folder
        from hdflow_lab.folders import refuse_folder
        from hdflow_lab.journal import replace

    refuse_overwriting(out, file, trials)
    if not url and any((api_key, preset, trials, samples, option, max_tokens, timeout, column, sheet, shared)):
        raise CommandError("Those flags are for making trials, which needs --url.")
    try:
        recorded = asyncio.run(scores_in_run(file)) if is_run_folder(file) and not url else []
        if not recorded:
            refuse_folder(file, NEEDED)
        if url:
            from hdflow_lab.problem_file import headings, read_problems
            from hdflow_lab.problems import identified

            trials = trials or out.with_suffix(".trials.jsonl")
            if trials.resolve() == file.resolve() or trials.suffix == ".gz":
                raise CommandError("--trials must name a file of its own, which is not gzipped.")
            problems = identified(read_problems(file, layout=layout(column, sheet, headings(shared)), shared=shared))
            given = {"model": preset, "max_tokens": max_tokens, "timeout_s": timeout}
            fields = {name: value for name, value in given.items() if value} | shared
            fields["options"] = request_options(option)
            key = api_key or os.environ.get("HDFLOW_API_KEY")
            asyncio.run(_make_trials(problems, url, key, trials, typed_pairs(samples), fields, concurrency))
        recorded = recorded or read_trials(trials or file, with_gold=True)
        policy, report, models = fitted(recorded, out.stem, larger_model, pass_up)
        replace(out, [policy.to_json()])
    except (LabError, OSError) as error:
        raise CommandError(printable(str(error))) from error
    for line in report:
        typer.echo(printable(line))
    typer.echo(printable(f"\nWrote {out}, a policy for {models}."))


async def _make_trials(
    problems: "Sequence[Problem]",
    url: str,
    api_key: str | None,
    path: Path,
    samples: dict[str, int],
    fields: dict[str, Any],
    concurrency: int,
) -> None:
    import httpx

    from hdflow import AsyncClient
    from hdflow_lab.calibration.survey import SAMPLES, Survey
    from hdflow_lab.sandbox import Sandbox

    def say(line: str) -> None:
        typer.echo(printable(line), err=True)

    try:
        client = AsyncClient(url, api_key)
    except httpx.InvalidURL as error:
        raise CommandError(f"--url is not a URL: {printable(str(error))}") from None
    say(f"Trials go to {path}. If this is stopped, the same command carries on.")
    async with client, Sandbox() as sandbox:
        survey = Survey(client, sandbox, path, SAMPLES | samples, fields, say)
        await survey.run(problems, concurrency)
    if survey.unfinished:
        say(f"warning: {len(survey.unfinished):,} of the problems lack trials. The same command tries them again.")
