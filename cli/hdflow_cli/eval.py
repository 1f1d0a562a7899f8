"""`hdflow eval`: which mode is worth its tokens, on a benchmark or on the user's own problems."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.input_flags import with_inputs
from hdflow_cli.interpreter import collect_fully_seldom
from hdflow_cli.row_flags import (
    PROBLEMS,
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
    typed_pairs,
)
from hdflow_cli.terminal import printable

if TYPE_CHECKING:
    from hdflow_lab.evaluation.commands import Evaluated

PEER, REPORT = "Another server", "Report"
MODE_HELP = (
    "One or more; auto if none. The first is the baseline. Each may have fields and a name of its own, as in "
    "thinker=fast:thinking=on:thinking_tokens=1536. @NAME is a preset."
)


@with_inputs
def evaluate(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="BENCHMARK|FILE|RUN...",
            help="Benchmarks (banking77, bbh, bfcl, checkmate, deepmind_math, game24, gsm8k, gsm_hard, humaneval, "
            "math, math500, p3, sonnets, squad2, sroie, tatqa, wikitables, word_sorting; gsm8k:train names a split), "
            "files of problems, or run folders to report on.",
        ),
    ],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. Give it again to resume.")] = None,
    data_dir: Annotated[Path | None, flag(PROBLEMS, "Benchmark data, in place of downloads.", "DIR")] = None,
    column: Columns = None,
    sheet: Sheet = None,
    sample: Annotated[
        int | None, flag(PROBLEMS, "Take this many, evenly from the sources, or a run's first.", "N", min=1)
    ] = None,
    subset: Annotated[list[str] | None, flag(PROBLEMS, "Keep a subject, such as 'logical_*'.", "PATTERN")] = None,
    paper: Annotated[bool, flag(PROBLEMS, "Take the HDFlow paper's selection.", None, "--paper")] = False,
    exclude: Annotated[list[Path] | None, flag(PROBLEMS, "Leave out this file's problems.", "FILE")] = None,
    export: Annotated[Path | None, flag(PROBLEMS, "Only write the problems, as JSON Lines.", "FILE")] = None,
    seed: Annotated[int, flag(PROBLEMS, "For the sample, and for the service's sampling.", "N")] = 0,
    url: Url = None,
    api_key: Annotated[
        str | None, flag(SERVICE, "Its key (else HDFLOW_API_KEY), or the other server's.", "KEY")
    ] = None,
    mode: Annotated[list[str] | None, flag(SERVICE, MODE_HELP, "MODE", "--mode")] = None,
    with_check: Annotated[
        bool | None,
        flag(SERVICE, "Send the check or tests that grade each problem.", None, "--with-check/--no-check"),
    ] = None,
    option: Options = None,
    effort: Effort = None,
    thinking: Thinking = None,
    min_confidence: MinConfidence = None,
    max_tokens: MaxTokens = None,
    timeout: Timeout = None,
    concurrency: Concurrency = 16,
    retry_errors: RetryErrors = False,
    openai_url: Annotated[str | None, flag(PEER, "Score this OpenAI-compatible server, ending in /v1.", "URL")] = None,
    openai_model: Annotated[str | None, flag(PEER, "The model to ask for. Else its first.", "NAME")] = None,
    openai_field: Annotated[list[str] | None, flag(PEER, "A field of the body, such as n=8.", "NAME=VALUE")] = None,
    openai_name: Annotated[str | None, flag(PEER, "Its name in the report. Else the model's.", "NAME")] = None,
    precision: Annotated[
        float, flag(REPORT, "Name a threshold above which this share of answers is right.", "0..1", min=0.5, max=0.9999)
    ] = 0.9,
    common: Annotated[bool, flag(REPORT, "Count only problems that every mode has.", None, "--common")] = False,
    regrade: Annotated[bool, flag(REPORT, "Grade run folders anew, with no model.", None, "--regrade")] = False,
    publish: Annotated[Path | None, flag(REPORT, "Keep a copy here that has no problem's text.", "DIR")] = None,
    sandbox_url: Annotated[str | None, flag(REPORT, "Grade in this sandbox, and start none.", "URL")] = None,
    *,
    shared: dict[str, Any],
) -> None:
    """Measure accuracy against tokens, on a benchmark or on your own problems."""
    with needs("eval"):
        import uvloop

        from hdflow.client import DEFAULT_URL
        from hdflow_lab.benchmarks import BENCHMARKS
        from hdflow_lab.errors import LabError
        from hdflow_lab.evaluation import commands
        from hdflow_lab.evaluation.folder import is_run_folder
        from hdflow_lab.evaluation.selection import Selection
        from hdflow_lab.evaluation.stored import Settings
        from hdflow_lab.problem_file import headings, write_problems
        from hdflow_lab.sandbox import Sandbox

    collect_fully_seldom()
    sources, modes = _sources_and_modes(sources, mode or [])
    runs = [Path(source) for source in sources if is_run_folder(Path(source)) and (regrade or source not in BENCHMARKS)]
    sandbox = Sandbox(sandbox_url, os.environ.get("HDFLOW_SANDBOX_TOKEN"))
    how: dict[str, Any] = {"common": common, "publish": publish, "precision": precision}
    try:
        if runs or regrade:
            _refuse_if(len(runs) < len(sources), "To report or regrade, name only run folders: each has a run.json.")
            is_to_run = url or openai_url or retry_errors or shared
            _refuse_if(is_to_run, "To resume, name the problems, and give the folder as --out.")
            _refuse_if(subset or paper or exclude or export, "A saved run's problems cannot be selected anew.")
            _refuse_if(len(runs) > 1 and not out, "Give --out for the report on several runs.")
            _refuse_if(len(runs) > 1 and publish, "--publish copies one run.")
            out = out or runs[0]
            _show(
                uvloop.run(commands.report(runs, out, sandbox, modes=modes, first=sample, regrade=regrade, **how)), out
            )
            return
        selection = Selection(
            sources,
            data_dir,
            paper,
            subset or (),
            exclude or (),
            sample,
            seed,
            layout(column, sheet, headings(shared)),
            shared,
        )
        if export:
            _refuse_if(any(export.resolve() == Path(name).resolve() for name in sources), "--export is a source too.")
            problems = [replace(problem, inputs=shared | problem.inputs) for problem in selection.problems()]
            write_problems(export, problems)
            typer.echo(f"Wrote {len(problems):,} problems to {export}.")
            return
        problems = selection.problems()
        if out is None:
            raise CommandError("Give --out, the folder for this run.")
        target: commands.Service | commands.Peer
        if openai_url:
            of_service = url or modes or option or effort or with_check or thinking or min_confidence is not None
            _refuse_if(of_service, "--openai-url takes no flags of the service.")
            target = commands.Peer(openai_url, api_key, openai_model, openai_name, typed_pairs(openai_field))
        else:
            _refuse_if(openai_model or openai_field or openai_name, "The --openai flags need --openai-url.")
            url, api_key = url or os.environ.get("HDFLOW_URL"), api_key or os.environ.get("HDFLOW_API_KEY")
            target = commands.Service(url or DEFAULT_URL, api_key, modes or ["auto"], purpose="eval")
        settings = Settings(
            seed=seed,
            with_check=with_check,
            effort=effort and effort.lower(),
            max_tokens=max_tokens,
            timeout_s=timeout,
            options=request_options(option),
            thinking=thinking and thinking.lower(),
            min_confidence=min_confidence,
            **shared,
        )
        how |= {"concurrency": concurrency, "retry_errors": retry_errors}
        _show(uvloop.run(commands.evaluate(problems, target, settings, out, sandbox, **how)), out)
    except (LabError, OSError) as error:
        raise CommandError(printable(str(error))) from error


def _refuse_if(condition: object, message: str) -> None:
    if condition:
        raise CommandError(message)


def _sources_and_modes(arguments: list[str], flags: list[str]) -> tuple[list[str], list[str]]:
    """Takes `--mode fast,slow`, and `--mode fast slow`, in which `slow` arrives as an argument."""
    from hdflow.request import ModeName

    strays = [word for word in arguments if flags and word.lower() in get_args(ModeName) and not Path(word).exists()]
    sources = list(dict.fromkeys(word for word in arguments if word not in strays))
    _refuse_if(not sources, "Name a benchmark, a file or a run folder.")
    names = (name.strip() for flag in flags + strays for name in flag.split(",") if name.strip())
    return sources, list(dict.fromkeys(name.lower() if name.lower() in get_args(ModeName) else name for name in names))


def _show(evaluated: "Evaluated", out: Path) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from hdflow_lab.report import findings, tables

    console = Console(markup=False, highlight=False, emoji=False)
    # Modes are columns here, since a terminal is narrow and the figures are many.
    modes = tables.modes(summaries := evaluated.summaries)
    others = tables.fields, tables.refusals, tables.confidence, tables.thresholds, tables.verification
    headings, *rows = map(list, zip(modes.headings, *modes.rows, strict=True))
    for shown in (tables.Table(headings, 1, rows), *(other(summaries) for other in others)):
        columns = (
            Column(printable(name), justify="left" if at < shown.labels else "right", overflow="fold")
            for at, name in enumerate(shown.headings)
        )
        table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
        for row in shown.rows:
            table.add_row(*(printable(cell).replace(" (", "\n(") for cell in row))
        if shown.rows:
            console.print(table)
    page = f"Subjects, the plot and every trace: {out / 'report.html'}"
    for part in findings.verdict, findings.confidence, findings.threshold, findings.notes:
        for sentence in part(summaries):
            console.print(printable(sentence), soft_wrap=True)
    console.print(printable(page), soft_wrap=True)
    if evaluated.is_failure:
        raise typer.Exit(1)
