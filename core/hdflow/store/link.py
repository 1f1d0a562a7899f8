"""Finds the Redis that takes writes: at an address, through Sentinels, or by a cluster's redirections."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from redis.asyncio.connection import AbstractConnection, Connection, parse_url
from redis.exceptions import ConnectionError, RedisError

TIMEOUT_S = 5
SENTINEL_TIMEOUT_S = 1
REDIS_PORT, SENTINEL_PORT = 6379, 26379

Address = tuple[str, int]


class Link:
    """Takes redis-py's URLs, and also several hosts, `+sentinel` with a service's name, and `replicas`."""

    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition("://")
        scheme, by_sentinel, _ = scheme.partition("+sentinel")
        location, _, query = rest.partition("?")
        authority, _, path = location.partition("/")
        login, at, hosts = authority.rpartition("@")
        self._service = ""
        if by_sentinel:
            self._service, _, path = path.partition("/")
            if not self._service:
                raise ValueError("A Sentinel address names its service, as in redis+sentinel://HOST,HOST/SERVICE.")
        options: dict[str, Any] = dict(parse_url(f"{scheme}://{login}{at}/{path}?{query}"))
        self.replicas = int(options.pop("replicas", 0))
        """How many replicas must have a write before it counts."""
        self.timeout_s: float = options.pop("socket_timeout", TIMEOUT_S)
        self._kind: type[AbstractConnection] = options.pop("connection_class", Connection)
        self._sentinel_login = {"db": 0} | {
            name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")
        }
        self._options: dict[str, Any] = {"protocol": 2, "socket_timeout": None} | options
        port = SENTINEL_PORT if by_sentinel else REDIS_PORT
        listed = [] if scheme == "unix" else [_address(host, port) for host in hosts.split(",")]
        self._sentinels = listed if by_sentinel else []
        self._nodes = deque([] if by_sentinel else listed)
        """The first is the one in use."""

    @property
    def has_sentinels(self) -> bool:
        return bool(self._sentinels)

    async def connect(self) -> AbstractConnection:
        if self._sentinels:
            await self.ask_sentinels()
            if not self._nodes:
                raise ConnectionError(f"No Sentinel answered with a primary for {self._service}.")
        return await self._connect(self._nodes[0] if self._nodes else None)

    def try_next(self) -> None:
        self._nodes.rotate(-1)

    def move_to(self, host: str, port: int) -> None:
        """A node with no name of its own is on the host that spoke of it."""
        node = (host or self._nodes[0][0], port)
        self._nodes = deque([node, *(other for other in self._nodes if other != node)])

    async def ask_sentinels(self) -> bool:
        """True if the primary has changed. A Sentinel that is cut off has an older epoch, and so is outvoted."""
        answers = [answer for answer in await asyncio.gather(*map(self._ask, self._sentinels)) if answer]
        if not answers or (primary := max(answers)[1]) in self._nodes:
            return False
        self._nodes = deque([primary])
        return True

    async def _ask(self, sentinel: Address) -> tuple[int, Address] | None:
        with suppress(RedisError, TimeoutError):
            async with asyncio.timeout(SENTINEL_TIMEOUT_S):
                connection = await self._connect(sentinel, **self._sentinel_login)
                try:
                    questions = [("SENTINEL", what, self._service) for what in ("MASTER", "GET-MASTER-ADDR-BY-NAME")]
                    await connection.send_packed_command(connection.pack_commands(questions))
                    state, (host, port) = await connection.read_response(), await connection.read_response()
                finally:
                    await connection.disconnect(nowait=True)
            return int(state[state.index(b"config-epoch") + 1]), (host.decode(), int(port))
        return None

    async def _connect(self, address: Address | None, **login: Any) -> AbstractConnection:
        where: dict[str, Any] = {"host": address[0], "port": address[1]} if address else {}
        connection = self._kind(**self._options | where | login)
        try:
            await connection.connect()  # type: ignore[no-untyped-call]
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        return connection


def _address(host: str, default_port: int) -> Address:
    parts = urlsplit(f"//{host.strip()}")
    return parts.hostname or "localhost", parts.port or default_port
