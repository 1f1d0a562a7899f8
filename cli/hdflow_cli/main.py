"""The `hdflow` command. Each command's file imports heavy packages only when it runs, so that `--help` is quick."""

from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hdflow_cli import batch, calibrate, collect, learn, replay, roles, serve, solve, synth, tune, verdict
from hdflow_cli.errors import CommandError
from hdflow_cli.eval import evaluate


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except CommandError as error:
            typer.echo(f"{typer.style('error:', fg='red', bold=True)} {error}", err=True)
            raise typer.Exit(1) from error


app = typer.Typer(name="hdflow", cls=Commands, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hdflow-serve {version('hdflow-serve')}")
        raise typer.Exit


@app.callback()
def hdflow(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    """Makes small open models solve hard problems, and spends tokens only where they are needed."""


# Commands, in the order in which `--help` lists them.
app.command()(serve.serve)
app.command()(solve.solve)
app.command("eval")(evaluate)
app.command()(batch.batch)
app.command()(learn.learn)
app.command()(calibrate.calibrate)
app.command()(replay.replay)
app.command(rich_help_panel="Making a model")(synth.synth)
app.command(rich_help_panel="Making a model")(collect.collect)
app.command(rich_help_panel="Making a model")(tune.tune)
app.command(rich_help_panel="Making a model")(verdict.verdict)
app.command(rich_help_panel="One role")(roles.gateway)
app.command(rich_help_panel="One role")(roles.worker)
app.command(rich_help_panel="One role")(roles.sandbox)
