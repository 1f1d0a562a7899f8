"""Works through a step of a long command, and shows how far it is."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from hdflow_lab.pool import for_each

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

LINES_IN_A_LOG = 20


def log_console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Steps:
    def __init__(self, concurrency: int) -> None:
        self.console = log_console()
        self._concurrency = concurrency

    async def map(self, name: str, work: Callable[[Item], Awaitable[Outcome]], items: Sequence[Item]) -> list[Outcome]:
        """The outcomes are in the order of the items, whichever ended first."""
        outcomes: dict[int, Outcome] = {}
        columns = TextColumn(name), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
        progress = Progress(*columns, console=self.console, refresh_per_second=2, disable=not self.console.is_terminal)
        bar = progress.add_task(name, total=len(items))

        async def work_on(at: int) -> None:
            outcomes[at] = await work(items[at])
            progress.advance(bar)
            if progress.disable and len(outcomes) * LINES_IN_A_LOG % len(items) < LINES_IN_A_LOG:
                self.console.print(f"{name} {len(outcomes)}/{len(items)}")

        if progress.disable:
            self.console.print(f"{name} 0/{len(items)}")
        with progress:
            await for_each(range(len(items)), work_on, self._concurrency)
        return [outcomes[at] for at in range(len(items))]
