"""The embedders and versions that a worker has in memory. Each is loaded when a job first needs it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any

from hdflow.store import Shelf, until_answered

if TYPE_CHECKING:  # They need the extra `learn`, and memory that a worker with no such preset should not spend.
    from hdflow.learning.embedder import Embedder
    from hdflow.learning.fitted import Fitted

MOST_BYTES = 512 * 2**20
"""Past this, the versions that were used longest ago are dropped."""
RETRY_AFTER_S = 30
# A quantised model's vectors differ a little between processors.
SAME_EMBEDDER = 0.9

Key = tuple[str, ...]

log = logging.getLogger("hdflow.worker")


class Library:
    def __init__(self) -> None:
        self._loaded: dict[Key, asyncio.Task[Any]] = {}
        """In the order of their last use."""
        self._sizes: dict[Key, int] = {}
        """Those of the versions."""

    async def open(self, shelf: Shelf, id: str, embedder_name: str) -> "tuple[Embedder, Fitted]":
        """Raises `ValueError`, with a message for the caller."""
        embedder: Embedder = await self._once((embedder_name,), partial(self._load_embedder, embedder_name))
        fitted: Fitted = await self._once((shelf.name, id), partial(self._load_version, shelf, id))
        if fitted.probe.shape != embedder.probe.shape or fitted.probe @ embedder.probe < SAME_EMBEDDER:
            raise ValueError("It was fitted with another embedder than the workers have.")
        return embedder, fitted

    async def _once(self, key: Key, load: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        if (loading := self._loaded.pop(key, None)) is None:
            loading = asyncio.create_task(load())
            loading.add_done_callback(partial(self._retry_later_if_failed, key))
        self._loaded[key] = loading
        return await asyncio.shield(loading)

    def _retry_later_if_failed(self, key: Key, loading: asyncio.Task[Any]) -> None:
        if loading.cancelled() or loading.exception():
            loading.get_loop().call_later(RETRY_AFTER_S, self._loaded.pop, key)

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
            raise ValueError("Its data has been replaced or deleted.")
        fitted = await asyncio.to_thread(Fitted.from_bytes, data)
        while self._sizes and fitted.size_bytes + sum(self._sizes.values()) > MOST_BYTES:
            oldest = next(key for key in self._loaded if key in self._sizes)
            del self._loaded[oldest], self._sizes[oldest]
        self._sizes[shelf.name, id] = fitted.size_bytes
        return fitted
