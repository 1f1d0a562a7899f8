"""Calls the store's Lua script. Calls that are made together share one round trip."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from hiredis import pack_command
from pydantic_core import to_json
from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from hdflow.job import DEFAULT_POOL
from hdflow.store import keys
from hdflow.store.link import Link

_KEY_NAMES = {
    name: key.removeprefix(keys.PLAIN)
    for name, key in vars(keys).items()
    if isinstance(key, str) and key.startswith(keys.PLAIN) and key not in (keys.PLAIN, keys.SLOTTED, keys.CHANNEL)
}
_PARTS = ("shared", "queues", "overload", "capacity", "gateway", "reading", "worker", "sweep", "shelves", "main")
SOURCE = "\n".join(
    [f"local PREFIX, DEFAULT_POOL = ARGV[1], '{DEFAULT_POOL}'"]
    + [f"local {name} = PREFIX .. '{key}'" for name, key in _KEY_NAMES.items()]
    + [f"local {queue.name} = '{queue}'" for queue in keys.Queue]
    + [f"local SHELF_PARTS = {{{', '.join(map(repr, keys.SHELF_PARTS))}}}"]
    + [(files("hdflow.store") / f"{part}.lua").read_text() for part in _PARTS]
)
SHA = hashlib.sha1(SOURCE.encode(), usedforsecurity=False).hexdigest()

# Enough to learn in turn that the link is stale, that there are slots, where ours is, and that it has no script.
TRIES = 6
REPLICATION_TIMEOUT_MS = 2000
_NOT_THE_PRIMARY = (exceptions.ReadOnlyError, exceptions.ClusterDownError)


class Unavailable(Exception):
    """Redis gave no answer, or an error. The operation may or may not have happened."""


class _Call(NamedTuple):
    keys: Sequence[str]
    arguments: tuple[str | bytes, ...]


_TOUCH = _Call((), ("touch", "{}"))


class Script:
    def __init__(self, link: Link, on_reconnect: Callable[[], None]) -> None:
        self._link = link
        self._on_reconnect = on_reconnect
        self._connection: AbstractConnection | None = None
        self._was_cut = False
        self._lacks_replicas = False
        self._prefix = keys.PLAIN
        self._waiting: list[tuple[_Call, asyncio.Future[Any]]] = []
        self._pump: asyncio.Task[None] | None = None

    async def __call__(self, operation: str, own_keys: Sequence[str] = (), /, *texts: bytes, **named: object) -> Any:
        """Runs an operation, which may touch `own_keys` and the shared ones.

        Calls run in the order in which they are made, and are not undone by a cancel.
        """
        arguments = to_json({name: value for name, value in named.items() if value is not None})
        pending = asyncio.get_running_loop().create_future()
        self._waiting.append((_Call(own_keys, (operation, arguments, *texts)), pending))
        if self._pump is None or self._pump.done():
            self._pump = asyncio.create_task(self._send_waiting())
        reply = await pending
        if isinstance(reply, Exception):
            raise Unavailable(f"Redis is unavailable: {str(reply) or 'it gave no answer in time.'}") from reply
        return reply

    async def aclose(self) -> None:
        if self._pump:
            await self._pump
        await self.disconnect()

    async def disconnect(self) -> None:
        connection, self._connection, self._was_cut = self._connection, None, True
        if connection:
            await connection.disconnect(nowait=True)

    async def _send_waiting(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                async with asyncio.timeout(self._link.timeout_s):
                    replies = await self._send([call for call, _ in batch], TRIES)
            except Exception as error:
                await self._try_elsewhere()
                # Those who came meanwhile would only wait out the same fault again.
                batch, self._waiting = batch + self._waiting, []
                replies = [error] * len(batch)
            for (_, pending), reply in zip(batch, replies, strict=True):
                if not pending.cancelled():
                    pending.set_result(reply)

    async def _send(self, calls: list[_Call], tries: int) -> list[Any]:
        """Sends again those that another connection, another prefix or loading the script may help."""
        try:
            replies = await self._exchange(calls)
        except exceptions.ConnectionError as error:
            replies = [error] * len(calls)
        failed = [index for index, reply in enumerate(replies) if isinstance(reply, Exception)]
        if not failed and self._was_cut:
            self._was_cut = False
            self._on_reconnect()
        if failed and await self._mend(replies[failed[0]]) and tries > 1:
            for index, reply in zip(failed, await self._send([calls[i] for i in failed], tries - 1), strict=True):
                replies[index] = reply
        return replies

    async def _mend(self, error: Exception) -> bool:
        if isinstance(error, exceptions.NoScriptError):
            await self._round_trip([("SCRIPT", "LOAD", SOURCE)])
        elif isinstance(error, exceptions.ClusterCrossSlotError):
            self._prefix = keys.SLOTTED
        elif isinstance(error, exceptions.MovedError):
            self._link.move_to(error.host, error.port)
            await self.disconnect()
        elif isinstance(error, (exceptions.ConnectionError, *_NOT_THE_PRIMARY)):
            await self._try_elsewhere()
        else:
            return False
        return True

    async def _try_elsewhere(self) -> None:
        self._link.try_next()
        await self.disconnect()

    async def _exchange(self, calls: list[_Call]) -> list[Any]:
        if not self._link.replicas:
            return await self._round_trip([self._command(call) for call in calls])
        # Calls that would count as failed must not go on queueing and leasing jobs.
        if self._lacks_replicas and isinstance(fault := (await self._replicated([_TOUCH]))[0], Exception):
            return [fault] * len(calls)
        return await self._replicated(calls)

    async def _replicated(self, calls: list[_Call]) -> list[Any]:
        replicas, commands = self._link.replicas, [self._command(call) for call in (*calls, _TOUCH)]
        *replies, _, confirmed = await self._round_trip([*commands, ("WAIT", replicas, REPLICATION_TIMEOUT_MS)])
        self._lacks_replicas = not isinstance(confirmed, int) or confirmed < replicas
        if not self._lacks_replicas:
            return replies
        doubt = exceptions.RedisError(f"the address asks that {replicas} replicas confirm each write, and fewer did.")
        return [reply if isinstance(reply, Exception) else doubt for reply in replies]

    def _command(self, call: _Call) -> tuple[Any, ...]:
        declared = [*keys.SHARED, *call.keys]
        if self._prefix != keys.PLAIN:
            declared = [
                key if key.startswith(self._prefix) else key.replace(keys.PLAIN, self._prefix, 1) for key in declared
            ]
        return ("EVALSHA", SHA, len(declared), *declared, self._prefix, *call.arguments)

    async def _round_trip(self, commands: list[tuple[Any, ...]]) -> list[Any]:
        connection = self._connection = self._connection or await self._link.connect()
        # redis-py's own packing for asyncio is in Python, and takes longer than the script does.
        await connection.send_packed_command([pack_command(command) for command in commands])
        replies = []
        for _ in commands:
            try:
                replies.append(await connection.read_response())
            except exceptions.ResponseError as error:
                replies.append(error)
        return replies
