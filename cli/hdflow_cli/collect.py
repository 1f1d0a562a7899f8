"""`hdflow collect`: training pairs, from the way in which a teacher solves problems."""

import asyncio
import os
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.input_flags import with_inputs
from hdflow_cli.row_flags import request_options
from hdflow_cli.terminal import printable

if TYPE_CHECKING:
    from hdflow_lab.collection.sifting import Fate


@with_inputs
def collect(
    out: Annotated[Path, Option(metavar="DIR", help="Where the pairs go. Give it again to resume.")],
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="FILE|BENCHMARK|RUN|ARCHIVE...",
            help="Problems to solve (files, folders of `hdflow synth`, or benchmarks such as gsm8k:train), "
            "and folders of `hdflow eval` or --archive-dir, whose traces are read.",
        ),
    ] = None,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="Take this preset's rows, and of an archive only their jobs.")
    ] = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", envvar="HDFLOW_URL", help="The service, whose model is the teacher.")
    ] = None,
    api_key: Annotated[str | None, Option(metavar="KEY", envvar="HDFLOW_API_KEY", help="The service's key.")] = None,
    mode: Annotated[
        str | None, Option("--mode", metavar="MODE", help="The one that the student will use. Else hybrid.")
    ] = None,
    student: Annotated[
        str | None, Option(metavar="NAME", help="The model to be tuned, for its prompts. Else the teacher's are kept.")
    ] = None,
    prompts_dir: Annotated[
        Path | None, Option(metavar="DIR", exists=True, file_okay=False, help="The workers' own, if they have one.")
    ] = None,
    validation: Annotated[float, Option(metavar="SHARE", min=0, max=0.5, help="Of the problems, held out.")] = 0.05,
    min_confidence: Annotated[
        float | None, Option(metavar="P", min=0, max=1, help="Keep only jobs that were this sure of their answers.")
    ] = None,
    slow_to_fast: Annotated[
        bool, Option("--slow-to-fast", help="Also pair a slow job's first prompt with its short, verified solution.")
    ] = False,
    no_answers: Annotated[
        bool, Option("--no-answers", help="Forget the answers of the problems to solve, and go by verification.")
    ] = False,
    unverified: Annotated[
        bool, Option("--unverified", help="Keep each first solution, right or wrong, to see what verification adds.")
    ] = False,
    most_pairs: Annotated[int | None, Option(metavar="N", min=1, help="To train on, spread evenly.")] = None,
    keep_unmarked: Annotated[
        bool, Option("--keep-unmarked", help="In an archive from before jobs had marks: no evaluation wrote to it.")
    ] = False,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Take at most this many from each source.")] = None,
    data_dir: Annotated[Path | None, Option(metavar="DIR", help="Benchmark data, in place of downloads.")] = None,
    with_check: Annotated[bool, Option("--with-check", help="Send checks, to replace the model's verdicts.")] = False,
    option: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A request's option.")] = None,
    max_tokens: Annotated[int | None, Option(metavar="N", min=1, help="Generated tokens for a problem.")] = None,
    timeout: Annotated[float | None, Option(metavar="S", help="Seconds for a problem, queueing included.")] = None,
    concurrency: Annotated[int, Option(metavar="N", min=1, max=1024, help="Problems at once.")] = 16,
    retry_errors: Annotated[bool, Option("--retry-errors", help="Solve again where the job failed.")] = False,
    seed: Annotated[int, Option(metavar="N", help="For the sample, and for the service's sampling.")] = 0,
    sandbox_url: Annotated[str | None, Option(metavar="URL", help="Grade in this sandbox, and start none.")] = None,
    *,
    shared: dict[str, Any],
) -> None:
    """Solve problems with a teacher, and keep its verified work as training pairs."""
    with needs("synth"):
        from hdflow.client import DEFAULT_URL
        from hdflow_lab.collection import pairs
        from hdflow_lab.collection.archives import archive_files
        from hdflow_lab.collection.preset import PresetWork
        from hdflow_lab.collection.rows import Choice
        from hdflow_lab.collection.solving import Assignment
        from hdflow_lab.collection.sources import load
        from hdflow_lab.collection.splits import SPLITS
        from hdflow_lab.collection.student import Student
        from hdflow_lab.errors import LabError
        from hdflow_lab.evaluation.commands import Service
        from hdflow_lab.evaluation.folder import is_run_folder
        from hdflow_lab.evaluation.stored import Settings
        from hdflow_lab.sandbox import Sandbox
        from hdflow_lab.steps import Steps

    if unverified and (preset or slow_to_fast or min_confidence is not None):
        raise CommandError("--unverified takes no --preset, --slow-to-fast or --min-confidence, which all verify.")
    if not (sources := sources or []) and not preset:
        raise CommandError("Name problems, a run or an archive, or give --preset.")
    runs = [Path(source) for source in sources if is_run_folder(Path(source))]
    archived = {source: archive_files(Path(source)) for source in sources}
    unsolved = [source for source in sources if Path(source) not in runs and not archived[source]]
    options = request_options(option)
    settings = Settings(
        seed=seed, with_check=with_check, max_tokens=max_tokens, timeout_s=timeout, options=options, **shared
    )
    choice = Choice(validation, min_confidence, slow_to_fast, unverified, most_pairs, keep_unmarked)
    sandbox = Sandbox(sandbox_url, os.environ.get("HDFLOW_SANDBOX_TOKEN"))
    steps = Steps(concurrency)
    try:
        problems = load(unsolved, data_dir, sample, seed, shared)
        if no_answers:
            problems = [replace(problem, answer=None, other_answers=()) for problem in problems]
        service = Service(url or DEFAULT_URL, api_key, [mode or (f"@{preset}" if preset else "hybrid")])
        assignment = Assignment(problems, service, settings, retry_errors) if problems else None
        archives = list(dict.fromkeys(file for files in archived.values() for file in files))
        work = partial(PresetWork.read, preset, service.url, api_key, min_confidence, steps) if preset else None
        found, taught = pairs.Sources(assignment, runs, archives, work), Student(student, prompts_dir, sandbox)
        tally = asyncio.run(pairs.collect(found, taught, choice, out, sandbox, steps))
    except (LabError, OSError) as error:
        raise CommandError(printable(str(error))) from error
    if preset:
        _show(tally.preset_rows, "rows of the preset")
    if sources:
        _show(tally.calls, f"calls in {tally.traces:,} traces")
    if slow_to_fast:
        typer.echo(f"{tally.slow_to_fast:>9,}  added: slow job's short solution, under a quick prompt")
    if tally.failed_jobs:
        typer.echo(f"{tally.failed_jobs:,} of the jobs failed. --retry-errors solves their problems again.")
    if not tally.pairs["train"]:
        raise CommandError("No pair was kept for training.")
    for split in SPLITS:
        typer.echo(f"Wrote {tally.pairs[split]:,} pairs to {out / split}.jsonl.")


def _show(fates: "Counter[Fate]", of_what: str) -> None:
    typer.echo(f"{fates.total():>9,}  {of_what}")
    for fate, count in sorted(fates.items(), key=lambda item: (not item[0].is_kept, -item[1])):
        typer.echo(f"{count:>9,}  {fate}")
