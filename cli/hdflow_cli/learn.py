"""`hdflow learn`: teaches a preset, and looks after its rows and versions."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.row_flags import SERVICE, Columns, Concurrency, Sheet, Url, flag, layout
from hdflow_cli.terminal import printable

if TYPE_CHECKING:
    from hdflow.presets import PresetClient
    from hdflow_lab.rows import Layout

INSTEAD = "Instead of learning"


def learn(
    preset: Annotated[str, typer.Argument(metavar="PRESET", help="A preset with `learn: true` or a `precision`.")],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Rows to add: CSV, xlsx or JSON, with problem and answer.")
    ] = None,
    column: Columns = None,
    sheet: Sheet = None,
    url: Url = None,
    api_key: Annotated[str | None, flag(SERVICE, "Its key. Else HDFLOW_API_KEY.", "KEY")] = None,
    concurrency: Concurrency = 16,
    sandbox_url: Annotated[str | None, flag(SERVICE, "Grade in this sandbox, and start none.", "URL")] = None,
    restore: Annotated[int | None, flag(INSTEAD, "Put an earlier version back in use.", "VERSION", min=1)] = None,
    export: Annotated[Path | None, flag(INSTEAD, "Write every row, as JSON Lines.", "FILE")] = None,
    delete: Annotated[list[str] | None, flag(INSTEAD, "Delete a row.", "ID")] = None,
    delete_all: Annotated[bool, flag(INSTEAD, "Delete every row and version.", None, "--delete-all")] = False,
) -> None:
    """Fit a preset to its labelled rows, certify a threshold, and publish that as a new version."""
    from hdflow.client import DEFAULT_URL

    url, api_key = url or os.environ.get("HDFLOW_URL") or DEFAULT_URL, api_key or os.environ.get("HDFLOW_API_KEY")
    url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/v1")
    if sum(map(bool, (file, restore, export, delete, delete_all))) > 1:
        raise CommandError("Give only one of FILE, --restore, --export, --delete and --delete-all.")
    if (column or sheet) and not file:
        raise CommandError("--column and --sheet are for a FILE.")

    async def act(service: "PresetClient") -> None:
        if restore:
            reason = (await service.restore(restore)).reason
            _say(f"Version {restore} of {preset} is in use. {reason or ''}")
        elif export:
            with needs("learn"):
                from hdflow_lab.learning import files
            _say(f"Wrote {await files.export(service, export):,} rows to {export}.")
        elif delete_all:
            await service.delete_all()
            _say(f"Deleted every row and version of {preset}.")
        elif delete:
            for id in delete:
                await service.delete(id)
                _say(f"Deleted {id}.")
        else:
            with needs("learn"):
                from hdflow_lab.problem_file import FIELDS
            await _learn(service, file, layout(column, sheet, FIELDS), url, api_key, concurrency, sandbox_url)

    asyncio.run(_at_service(act, preset, url, api_key))


async def _at_service(
    act: "Callable[[PresetClient], Awaitable[None]]", preset: str, url: str, api_key: str | None
) -> None:
    import httpx

    from hdflow import APIError
    from hdflow.presets import PresetClient
    from hdflow_lab.errors import LabError

    try:
        async with PresetClient(preset, url, api_key) as service:
            await act(service)
    except* (APIError, LabError, OSError, CommandError, httpx.HTTPError, httpx.InvalidURL) as failures:
        failure = failures.exceptions[0]
        message = str(failure)
        if isinstance(failure, httpx.HTTPError | httpx.InvalidURL):
            message = f"No answer from {url}: {message}. Give the same command to go on."
        elif isinstance(failure, APIError) and failure.status_code == 401:
            message += " Give --api-key, or set HDFLOW_API_KEY."
        raise CommandError(printable(message)) from None


async def _learn(
    service: "PresetClient",
    file: Path | None,
    columns: "Layout",
    url: str,
    api_key: str | None,
    concurrency: int,
    sandbox_url: str | None,
) -> None:
    with needs("learn"):
        from hdflow import AsyncClient
        from hdflow_lab.learning import publishing
        from hdflow_lab.learning.files import read_examples
        from hdflow_lab.learning.marking import Marker
        from hdflow_lab.learning.progress import progress_of
        from hdflow_lab.learning.report import report
        from hdflow_lab.sandbox import Sandbox
        from hdflow_lab.steps import Steps

    preset, steps = await service.status(), Steps(concurrency)
    if not (preset.learn or preset.precision):
        raise CommandError(f"The preset {preset.name} needs `learn: true` or a `precision`, in the presets file.")
    if not preset.may_publish:
        raise CommandError(f"This key's account is not among the `publishers` of {preset.name}.")
    if file:
        examples = read_examples(file, columns, preset)
        await service.add(examples)
        steps.console.print(printable(f"Stored {len(examples):,} rows of {file}"))
    with progress_of(url, api_key, preset.name) as progress:
        sandbox = Sandbox(sandbox_url, os.environ.get("HDFLOW_SANDBOX_TOKEN"))
        async with AsyncClient(url, api_key) as client, sandbox:
            outcome = await publishing.learn(service, Marker(preset, client, sandbox, steps, progress))
    for line in report(outcome, preset):
        _say(line)
    if outcome.end == "worse":
        raise CommandError(
            f"It is worse than version {preset.version} on the same held-out rows. The new rows are kept, "
            "and --export shows them: correct or delete those that are wrong."
        )


def _say(line: str) -> None:
    typer.echo(printable(line.rstrip()))
