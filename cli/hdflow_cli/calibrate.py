"""`hdflow calibrate`: a policy, fitted to a model's trials."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.replay import LargerModel, refuse_overwriting
from hdflow_cli.terminal import printable


def calibrate(
    file: Annotated[Path, Argument(metavar="FILE", help="Trials, as JSON Lines, perhaps gzipped.")],
    out: Annotated[Path, Option(metavar="POLICY", help="Where the policy goes, for the worker's --policy.")],
    larger_model: LargerModel = None,
) -> None:
    """Fit a policy to a model's trials, and show how far its confidence can be trusted."""
    with needs("eval"):
        from hdflow_lab.calibration.cases import cases_of, models_in
        from hdflow_lab.calibration.fitting import fit
        from hdflow_lab.calibration.report import report
        from hdflow_lab.calibration.trial_file import read_trials
        from hdflow_lab.errors import LabError
        from hdflow_lab.journal import replace

    refuse_overwriting(out, file)
    try:
        problems = read_trials(file, with_gold=True)
        models = models_in(problems, larger_model)
        cases = cases_of(problems, models)
        replace(out, [fit(cases, models, out.stem).to_json()])
    except (LabError, OSError) as error:
        raise CommandError(printable(str(error))) from error
    for line in report(cases, models):
        typer.echo(printable(line))
    typer.echo(printable(f"\nWrote {out}, a policy for {' up to '.join(filter(None, models))}."))
