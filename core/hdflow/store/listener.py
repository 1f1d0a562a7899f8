"""Hears one process's channel, on a connection of its own."""

import asyncio
from collections.abc import Callable

from redis.exceptions import RedisError

from hdflow.store.link import Link

RETRY_S = 0.25
PING_INTERVAL_S = 5


class Listener:
    def __init__(self, link: Link, channel: str) -> None:
        self._link = link
        self._channel = channel
        self._hearing: asyncio.Task[None] | None = None
        self.restarts = 0

    def start_over(self) -> None:
        """For when the primary may have moved. A subscription to its replica would give no sign of that."""
        self.restarts += 1
        if self._hearing:
            self._hearing.cancel()

    async def listen(self, on_message: Callable[[bytes], None], on_gap: Callable[[], None]) -> None:
        while True:
            hearing = self._hearing = asyncio.create_task(self._hear(on_message, on_gap))
            try:
                await asyncio.wait([hearing])
            finally:
                hearing.cancel()
                await asyncio.wait([hearing])
            if not hearing.cancelled():
                hearing.result()

    async def _hear(self, on_message: Callable[[bytes], None], on_gap: Callable[[], None]) -> None:
        connection = None
        try:
            async with asyncio.timeout(self._link.timeout_s):
                connection = await self._link.connect()
                await connection.send_command("SUBSCRIBE", self._channel)
            pinged = False
            while (message := await connection.read_response(timeout=PING_INTERVAL_S)) or not pinged:
                pinged = message is None
                if message is None:
                    await connection.send_command("PING")
                elif message[0] == b"message":
                    on_message(message[2])
                elif message[0] == b"subscribe":
                    on_gap()
        except (RedisError, TimeoutError):
            await asyncio.sleep(RETRY_S)
        finally:
            if connection:
                await connection.disconnect(nowait=True)
