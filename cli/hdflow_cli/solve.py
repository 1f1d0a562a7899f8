"""`hdflow solve`: one problem, with live progress."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from hdflow.request import Options, SolveRequest
from hdflow_cli.errors import CommandError
from hdflow_cli.flags import flag_name, with_flags
from hdflow_cli.input_flags import with_inputs
from hdflow_cli.settings import EngineSettings, SandboxChoice

UNQUOTED_FLAGS = {"tests": "--tests", "metadata": "--metadata"}
"""By field. Their values may be too long to repeat in an error."""


@with_inputs
@with_flags({"Without --url": [EngineSettings, SandboxChoice]})
def solve(
    problem: Annotated[str | None, typer.Argument(help="The problem. Without one, or with -, standard input.")] = None,
    *,
    mode: Annotated[str | None, typer.Option(help="auto (the default), direct, fast, slow, hybrid or eop.")] = None,
    url: Annotated[str | None, typer.Option(envvar="HDFLOW_URL", help="A running service.")] = None,
    api_key: Annotated[str | None, typer.Option(envvar="HDFLOW_API_KEY", help="Its API key.")] = None,
    check: Annotated[Path | None, typer.Option(help="A Python file that defines check(answer) -> bool.")] = None,
    tests: Annotated[Path | None, typer.Option(help="A Python file of asserts. The answer is then code.")] = None,
    thinking: Annotated[str | None, typer.Option(help="The model's own thinking: auto, on or off.")] = None,
    temperature: Annotated[float | None, typer.Option(help="In place of the model's own: 0 to 2.")] = None,
    top_p: Annotated[float | None, typer.Option(help="In place of the model's own: 0 to 1.")] = None,
    min_confidence: Annotated[float | None, typer.Option(help="Go on until the answer is this sure: 0 to 1.")] = None,
    preset: Annotated[str | None, typer.Option(help="One of the service's presets.")] = None,
    metadata: Annotated[list[str] | None, typer.Option(help="NAME=VALUE, returned with it. Repeatable.")] = None,
    effort: Annotated[str | None, typer.Option(help="low, medium or high.")] = None,
    max_tokens: Annotated[int | None, typer.Option(help="Generated tokens over all calls.")] = None,
    timeout_s: Annotated[float | None, typer.Option(help="Seconds until the deadline.")] = None,
    seed: Annotated[int | None, typer.Option(help="Makes sampling repeatable.")] = None,
    option: Annotated[list[str] | None, typer.Option(help="A mode's option, such as trials=5. Repeatable.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON, and no progress.")] = False,
    shared: dict[str, Any],
    **flags: Any,
) -> None:
    """Solve one problem, with live progress. Without --url, a local stack is started for it."""
    if url and (given := [name for name, value in flags.items() if value is not None]):
        raise CommandError(f"{flag_name(given[0])} is for a local stack, but --url or HDFLOW_URL names a running one.")
    options = {
        name.lower().replace("-", "_"): value for name, value in _by_name("--option", option, "trials=5").items()
    }
    request = _request(
        problem=_read_problem(problem),
        mode=mode,
        check=check and _read_text(check),
        tests=tests and _read_text(tests),
        thinking=thinking,
        temperature=temperature,
        top_p=top_p,
        min_confidence=min_confidence,
        model=preset,
        metadata=_by_name("--metadata", metadata, "ticket=17") or None,
        effort=effort,
        max_tokens=max_tokens,
        timeout_s=timeout_s,
        seed=seed,
        options=options or None,
        **shared,
    )
    from hdflow_cli import solving

    if url:
        stopped_by = solving.at_service(request, url, api_key, as_json)
    else:
        stopped_by = solving.on_local_stack(request, flags, as_json)
    if stopped_by:
        typer.echo("Cancelled.", err=True)
        raise typer.Exit(128 + stopped_by)


def _read_problem(problem: str | None) -> str:
    if problem is None and sys.stdin.isatty():
        raise CommandError('Give a problem, as in: hdflow solve "What is 17 * 23?"')
    return _text(sys.stdin.buffer.read(), "Standard input") if problem in (None, "-") else str(problem)


def _read_text(file: Path) -> str:
    try:
        return _text(file.read_bytes(), str(file))
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.") from None


def _text(data: bytes, source: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise CommandError(f"{source} is not UTF-8 text: see byte {error.start}.") from None


def _by_name(flag: str, pairs: list[str] | None, example: str) -> dict[str, str]:
    values = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise CommandError(f"{flag} is {pair!r}: it should be NAME=VALUE, such as {example}.")
        values[name.strip()] = value.strip()
    return values


def _request(**fields: Any) -> SolveRequest:
    """Checked here too, so that a slip does not have to wait for a model to load."""
    try:
        return SolveRequest(**fields)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        name, *inner = map(str, error["loc"])
        message = error["msg"].removeprefix("Value error, ")
        if name == "problem":
            raise CommandError(f"The problem is not usable: {message}") from None
        if flag := UNQUOTED_FLAGS.get(name):
            raise CommandError(f"{flag} is not usable: {message}") from None
        if error["type"] == "extra_forbidden":
            message = f"the options are {', '.join(Options.model_fields)}"
        source = f"--option {inner[0]}" if inner else flag_name(name)
        raise CommandError(f"{source} is {error['input']!r}: {message}") from None
