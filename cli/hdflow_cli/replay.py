"""`hdflow replay`: what a policy would have answered and spent, from recorded trials."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.terminal import printable

LargerModel = Annotated[str | None, Option(metavar="NAME", help="Which of the file's two models is the larger.")]


def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="Trials, as JSON Lines, perhaps gzipped.")],
    out: Annotated[Path, Option(metavar="ROWS", help="Where each answer, confidence and cost goes, as JSON Lines.")],
    policy: Annotated[
        Path | None, Option("--policy", metavar="POLICY", help="From `hdflow calibrate`. Else a worker's default.")
    ] = None,
    effort: Annotated[
        Literal["low", "medium", "high"], Option(case_sensitive=False, help="What a right answer is worth.")
    ] = "medium",
    min_confidence: Annotated[float, Option(metavar="P", min=0, max=1, help="Go on until answers reach it.")] = 0,
    larger_model: LargerModel = None,
) -> None:
    """Run a policy over recorded trials, with no model."""
    with needs("eval"):
        from hdflow_lab.calibration import rows
        from hdflow_lab.calibration.cases import cases_of
        from hdflow_lab.calibration.replay import replay as replay_case
        from hdflow_lab.calibration.trial_file import read_trials
        from hdflow_lab.errors import LabError
        from hdflow_lab.folders import refuse_folder
        from hdflow_lab.journal import replace
        from hdflow_worker import read_policy

    refuse_overwriting(out, file, policy)
    try:
        refuse_folder(file, "a file of trials, which `hdflow calibrate --url` makes")
        problems = [each for each in read_trials(file, with_gold=False) if each.trials or not each.scores]
        chosen = read_policy(policy) if policy else rows.default_policy(problems, larger_model)
        models = rows.models_for(chosen, problems, larger_model)
        replays = [(case, replay_case(chosen, case, effort, min_confidence)) for case in cases_of(problems, models)]
        replace(out, (rows.row(case, replayed, models) for case, replayed in replays))
    except (LabError, OSError, ValueError) as error:
        raise CommandError(printable(str(error))) from error
    for rules, model in zip((chosen.small, chosen.larger), models, strict=True):
        if model and not rules.suits(model):
            typer.echo(printable(f"warning: the policy was fitted to {rules.model}, not to {model}."), err=True)
    tokens = sum(replayed.tokens for _, replayed in replays) / len(replays)
    typer.echo(
        printable(f"Replayed {len(replays):,} problems with the policy {chosen.name}: {tokens:,.0f} tokens each.")
    )
    if min_confidence:
        short = sum((replayed.confidence or 0) < min_confidence for _, replayed in replays)
        typer.echo(f"{short:,} of them ({short / len(replays):.1%}) fall short of a confidence of {min_confidence}.")
    if models.larger:
        passed_up = sum(replayed.is_passed_up for _, replayed in replays)
        typer.echo(printable(f"{passed_up:,} went from {models.small} up to {models.larger}."))
    typer.echo(f"Wrote {out}.")


def refuse_overwriting(out: Path, *inputs: Path | None) -> None:
    if out.is_dir():
        raise CommandError(f"--out must name a file, and {out} is a folder.")
    if any(path and path.resolve() == out.resolve() for path in inputs):
        raise CommandError(f"--out would overwrite {out}, which is an input.")
