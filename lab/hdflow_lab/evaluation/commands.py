"""What `hdflow eval` does, from its arguments to its figures."""

from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack, aclosing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import httpx
from pydantic import ValidationError

from hdflow import SolveRequest
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.outcomes import load_runs
from hdflow_lab.evaluation.published import Publication
from hdflow_lab.evaluation.runner import Runner, require_sound_checks
from hdflow_lab.evaluation.solvers import ServiceSolver, Solver, Submitter
from hdflow_lab.evaluation.stored import PeerSettings, Settings
from hdflow_lab.evaluation.summary import Summary
from hdflow_lab.evaluation.thresholds import PRECISION
from hdflow_lab.evaluation.variants import Variant
from hdflow_lab.grading.dates import has_unclear_order
from hdflow_lab.problems import Problem, digest
from hdflow_lab.report.files import write_report
from hdflow_lab.report.groundwork import Groundwork
from hdflow_lab.sandbox import Sandbox
from hdflow_lab.steps import log_console

PEER_TIMEOUT_S = 1800


@dataclass(frozen=True)
class Service:
    """Modes of hdflow-serve."""

    url: str
    api_key: str | None
    modes: Sequence[str]
    """As `Variant` reads them."""
    only_answers: bool = False
    purpose: str | None = None
    """Why its jobs are held out from training and from a preset's examples, if they are."""

    async def solvers(self, settings: Settings, stack: AsyncExitStack) -> list[Solver]:
        variants = list(map(Variant.parse, self.modes))
        if len({variant.name for variant in variants}) < len(variants):
            raise LabError("Each mode needs a name of its own.")
        try:
            for variant in variants:
                SolveRequest(problem="?", **settings.request(variant.request))
        except ValidationError as error:
            fault = error.errors()[0]
            raise LabError(f"{'.'.join(map(str, fault['loc']))} is {fault['input']!r}: {fault['msg']}.") from error
        url = _shown(self.url)
        client = await stack.enter_async_context(Submitter(self.url, self.api_key))
        return [ServiceSolver(client, url, variant, settings, self.only_answers, self.purpose) for variant in variants]


@dataclass(frozen=True)
class Peer:
    """Another OpenAI-compatible server."""

    url: str
    api_key: str | None
    model: str | None = None
    name: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)

    async def solvers(self, settings: Settings, stack: AsyncExitStack) -> list[Solver]:
        # Imported late, since `openai` takes a second to load and most runs have no peer.
        from hdflow_lab.evaluation.peer import PeerClient, PeerSolver

        url = _shown(self.url)
        client = await stack.enter_async_context(aclosing(PeerClient(self.url, self.api_key)))
        if not (model := self.model or await client.first_model()):
            raise LabError(f"{url}/models names no model. Check the URL and the key, or give --openai-model.")
        fields = ({"max_tokens": settings.max_tokens} if settings.max_tokens else {}) | self.fields
        inputs = digest(settings.inputs) if settings.inputs else None
        peer = PeerSettings(model=model, fields=fields, timeout_s=settings.timeout_s or PEER_TIMEOUT_S, inputs=inputs)
        return [PeerSolver(client, url, self.name or model, peer, settings.inputs)]


class Evaluated(NamedTuple):
    summaries: dict[str, Summary]
    is_failure: bool
    """Whether every job failed, in a mode that was just run or in all that were reported on."""


async def evaluate(
    problems: Sequence[Problem],
    target: Service | Peer,
    settings: Settings,
    out: Path,
    sandbox: Sandbox,
    *,
    concurrency: int,
    retry_errors: bool = False,
    common: bool = False,
    publish: Path | None = None,
    precision: float = PRECISION,
) -> Evaluated:
    """Runs, or resumes, and then reports on all that the folder holds."""
    async with sandbox, AsyncExitStack() as stack:
        solvers = await target.solvers(settings, stack)
        await require_sound_checks(problems, sandbox)
        if unclear := next(filter(has_unclear_order, problems), None):
            log_console().print(
                f"Note: {unclear.origin}: the answer {unclear.answer} may have its day or its month first, so only "
                "that spelling counts as right. Write such dates as 2026-03-31."
            )
        folder = RunFolder(out)
        with folder.writing(), TemporaryFile(dir=out) as spool:
            if publication := publish and Publication(publish, folder, sandbox):
                publication.restore()
            ahead = Groundwork(folder, sandbox, spool)
            runner = Runner(folder, sandbox, log_console(), concurrency, retry_errors, publication or None, ahead.add)
            await runner.run(problems, settings, solvers)
            runs = await load_runs([folder], sandbox, common=common, known=ahead.outcomes)
            summaries = write_report(runs, out, precision, ahead.trace)
            return Evaluated(summaries, any(summaries[solver.name].has_only_failures for solver in solvers))


async def report(
    paths: Sequence[Path],
    out: Path,
    sandbox: Sandbox,
    *,
    modes: Sequence[str] = (),
    first: int | None = None,
    regrade: bool = False,
    common: bool = False,
    publish: Path | None = None,
    precision: float = PRECISION,
) -> Evaluated:
    """Reports on saved runs, with no model."""
    folders = [RunFolder(path) for path in paths]
    async with sandbox:
        with ExitStack() as locks:
            for folder in folders if regrade else ():
                locks.enter_context(folder.writing())
                folder.forget_grades()
            if publish:
                await Publication(publish, folders[0], sandbox).write()
            summaries = write_report(await load_runs(folders, sandbox, modes, common, first), out, precision)
            return Evaluated(summaries, all(summary.has_only_failures for summary in summaries.values()))


def _shown(url: str) -> str:
    """The URL without a password, for messages and for the folder."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise LabError(f"{url!r} is not a URL: {error}") from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise LabError(f"{url!r} is not a URL such as http://127.0.0.1:8000.")
    return str(parsed.copy_with(userinfo=b"", query=None)).rstrip("/")
