"""Runs trials side by side."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any

from hdflow_worker.reasoning.runtime.budget import OutOfTokens


async def run_until(
    is_settled: Callable[[], bool], trials: Iterable[Coroutine[Any, Any, object] | None], width: int
) -> None:
    """Keeps `width` trials going until they run out or the matter is settled, and cancels those in flight.

    `trials` is read one at a time, so a generator can choose each trial from the outcome of earlier ones. It yields
    None to wait for those in flight.
    """
    waiting = iter(trials)
    running: set[asyncio.Task[object]] = set()
    out_of_tokens = False
    try:
        while not is_settled():
            while not out_of_tokens and len(running) < width and (trial := next(waiting, None)):
                running.add(asyncio.create_task(trial))
            if not running:
                if out_of_tokens:
                    raise OutOfTokens
                return
            ended, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for task in ended:
                running.remove(task)
                try:
                    task.result()
                except OutOfTokens:
                    # The others may be past their last call, with an answer to come.
                    out_of_tokens = True
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
