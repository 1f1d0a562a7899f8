"""The jobs whose callers have gone."""

import asyncio
from collections import deque

from hdflow.store import RETRY_S, GatewayStore, Unavailable

MOST_ABANDONED = 10_000


class Abandoned:
    """Cancels the jobs whose callers have gone, as soon as Redis can be reached."""

    def __init__(self, store: GatewayStore) -> None:
        self._store = store
        self._jobs: deque[tuple[str, str]] = deque(maxlen=MOST_ABANDONED)
        self._added = asyncio.Event()

    def add(self, id: str, tenant: str) -> None:
        self._jobs.append((id, tenant))
        self._added.set()

    async def keep_cancelling(self) -> None:
        while await self._added.wait():
            self._added.clear()
            while not await self.cancel():
                await asyncio.sleep(RETRY_S)

    async def cancel(self) -> bool:
        """False if Redis is unavailable."""
        try:
            while self._jobs:
                job = self._jobs[0]
                await self._store.cancel(*job)
                if self._jobs[0] is job:
                    self._jobs.popleft()
        except Unavailable:
            return False
        return True
