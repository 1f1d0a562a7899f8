"""The embedders and versions that a worker has in memory. Each is loaded when a job first needs it."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from hdflow.store import Shelf, until_answered

if TYPE_CHECKING:  # They need the extra `learn`, and memory that a worker with no such preset should not spend.
    from hdflow.learning.embedder import Embedder
    from hdflow.learning.fitted import Fitted

MOST_BYTES = 512 * 2**20
"""Past this, the versions that were used longest ago are dropped."""
RETRY_AFTER_S = 10
# A quantised model's vectors differ a little between processors.
SAME_EMBEDDER = 0.9

log = logging.getLogger("hdflow.worker")


@dataclass
class _Loading:
    task: asyncio.Task[Any]
    size_bytes: int = 0
    began: float = field(default_factory=time.monotonic)

    @property
    def is_due_again(self) -> bool:
        has_failed = self.task.done() and (self.task.cancelled() or self.task.exception() is not None)
        return has_failed and time.monotonic() - self.began > RETRY_AFTER_S


class Library:
    def __init__(self) -> None:
        self._loaded: dict[tuple[str, ...], _Loading] = {}
        """In the order of their last use."""

    async def open(self, shelf: Shelf, id: str, embedder_name: str) -> "tuple[Embedder, Fitted]":
        """Raises `ValueError`, with a message for the caller."""
        embedder: Embedder = await self._once((embedder_name,), partial(self._load_embedder, embedder_name))
        fitted: Fitted = await self._once((shelf.name, id), partial(self._load_version, shelf, id))
        if fitted.probe.shape != embedder.probe.shape or fitted.probe @ embedder.probe < SAME_EMBEDDER:
            raise ValueError("It was fitted with another embedder than the workers have.")
        return embedder, fitted

    async def _once(self, key: tuple[str, ...], load: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        loading = self._loaded.pop(key, None)
        if loading is None or loading.is_due_again:
            loading = _Loading(asyncio.create_task(load()))
        self._loaded[key] = loading
        return await asyncio.shield(loading.task)

    async def _load_embedder(self, name: str) -> "Embedder":
        def load() -> "Embedder":
            from hdflow.learning.embedder import Embedder

            return Embedder(name)

        try:
            return await asyncio.to_thread(load)
        except ImportError as error:
            log.error("A preset needs the extra `learn`: %s", error)
            raise ValueError("The workers lack the extra `learn`.") from error
        except ValueError as error:
            log.error("%s", error)
            raise ValueError("The workers cannot load its embedder, and their log says why.") from error

    async def _load_version(self, shelf: Shelf, id: str) -> "Fitted":
        from hdflow.learning.fitted import Fitted

        if (data := await until_answered(partial(shelf.data, id))) is None:
            self._loaded.pop((shelf.name, id), None)
            raise ValueError("Its data has been replaced or deleted.")
        fitted = await asyncio.to_thread(Fitted.from_bytes, data)
        self._loaded[shelf.name, id].size_bytes = fitted.size_bytes
        others = [key for key, each in self._loaded.items() if each.size_bytes and key != (shelf.name, id)]
        while others and sum(each.size_bytes for each in self._loaded.values()) > MOST_BYTES:
            del self._loaded[others.pop(0)]
        return fitted
