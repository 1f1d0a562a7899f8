"""What a local stack shows as it starts and stops, on standard error."""

from contextlib import AbstractContextManager, suppress
from typing import Any

from rich.console import Console
from rich.text import Text

from hdflow.job import DEFAULT_POOL
from hdflow.settings import WorkerSettings
from hdflow.settings.presets import Presets
from hdflow_cli.terminal import printable

THINKS = {"never": "does not think", "on_request": "thinks on request", "always": "always thinks"}


class Display:
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)

    def part(self, name: str, detail: str) -> None:
        self._print(Text.assemble((f"  {name:<8} ", "dim"), printable(detail)))

    def note(self, text: str) -> None:
        self._print(Text(printable(text), "yellow"))

    def waiting(self, text: str) -> AbstractContextManager[object]:
        return self._console.status(Text(text))

    def choices(self, served: dict[str, Any], worker: WorkerSettings, presets: Presets) -> None:
        """`served` is the worker's `GET /model`."""
        profile = f"{served['profile']} with {worker.profile_file}" if worker.profile_file else served["profile"]
        details = {
            "profile": f"{profile}: {THINKS[served['thinking']]}, {served['context_length']:,} tokens of context",
            "policy": served["policy"],
            "larger": served["larger_model"],
            "pool": worker.pool != DEFAULT_POOL and worker.pool,
            "presets": ", ".join(f"{name} (default)" if name == presets.default else name for name in presets.presets),
            "archive": worker.archive_dir and f"{worker.archive_dir}, up to {worker.archive_mb:,} MB of callers' text",
        }
        for name, detail in details.items():
            if detail:
                self.part(name, detail)
        for warning in served["warnings"]:
            self.note(warning)

    def ready(self, url: str, keyed: bool, hybrid_tuned: bool) -> None:
        flags = " --api-key KEY" * keyed + " --mode hybrid" * hybrid_tuned
        self._print(Text.assemble("\n", ("Ready", "bold green"), " at ", (url, "bold")))
        self._print(Text(f'Open it in a browser, or try: hdflow solve "What is 17 * 23?" --url {url}{flags}', "dim"))
        if hybrid_tuned:
            self._print(Text('This model was tuned for the mode hybrid. Call it as "model": "hdflow-hybrid".', "dim"))

    def _print(self, text: Text) -> None:
        if not self._quiet:
            with suppress(OSError):  # The terminal may have hung up, which must not get in the way of stopping.
                self._console.print(text)
