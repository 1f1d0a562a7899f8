"""The flags that `hdflow eval` and `hdflow batch` share: where a file has its fields, and how its rows are solved."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hdflow_cli.errors import CommandError
from hdflow_cli.terminal import printable

if TYPE_CHECKING:
    from hdflow_lab.rows import Layout

PROBLEMS, SERVICE = "Problems", "Solving"


def flag(panel: str, help: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, **more)


Columns = Annotated[
    list[str] | None, flag(PROBLEMS, "A column under another heading, such as problem=Question.", "FIELD=HEADING")
]
Sheet = Annotated[str | None, flag(PROBLEMS, "The sheet of an xlsx file, if several have problems.", "NAME")]
Url = Annotated[str | None, flag(SERVICE, "The service. Else HDFLOW_URL, or this machine's.", "URL", "--url")]
Options = Annotated[list[str] | None, flag(SERVICE, "A request's option, such as trials=5.", "NAME=VALUE")]
Effort = Annotated[str | None, flag(SERVICE, "A preset budget.", "low|medium|high")]
Thinking = Annotated[str | None, flag(SERVICE, "The model's own thinking.", "auto|on|off")]
MinConfidence = Annotated[float | None, flag(SERVICE, "Go on until an answer is this sure.", "0..1", min=0, max=1)]
MaxTokens = Annotated[int | None, flag(SERVICE, "Generated tokens for a problem.", "N", min=1)]
Timeout = Annotated[float | None, flag(SERVICE, "Seconds for a problem, queueing included.", "S", min=0)]
Concurrency = Annotated[int, flag(SERVICE, "Problems at once.", "N", min=1, max=1024)]
RetryErrors = Annotated[bool, flag(SERVICE, "Run failed problems again.", None, "--retry-errors")]


def layout(columns: list[str] | None, sheet: str | None, fields: Collection[str]) -> "Layout":
    from hdflow_lab.rows import Layout

    headings = {name.strip().lower(): heading for name, heading in _pairs(columns).items()}
    if unknown := headings.keys() - fields:
        raise CommandError(
            f"--column takes FIELD=HEADING, and {printable(min(unknown))} is not one of {', '.join(fields)}."
        )
    return Layout(headings, sheet)


def request_options(flags: list[str] | None) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in typed_pairs(flags).items()}


def typed_pairs(flags: list[str] | None) -> dict[str, Any]:
    from hdflow_lab.evaluation.variants import typed

    return {name: typed(value) for name, value in _pairs(flags).items()}


def _pairs(flags: list[str] | None) -> dict[str, str]:
    pairs = {}
    for given in flags or ():
        name, equals, value = given.partition("=")
        if not (name and equals):
            raise CommandError(f"{printable(given)} is not NAME=VALUE.")
        pairs[name] = value
    return pairs
