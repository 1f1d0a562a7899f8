"""Three machines, each a network namespace with a Redis and a Sentinel, and this process's namespace as their router.

Needs Linux, with `unshare`, `nsenter` and `ip`. No packet can leave these namespaces.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import redis
import rig  # noqa: F401  # Makes `tests` importable.
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support import Process, eventually
from tests.support.servers import redis_binary

SERVICE = "hdflow"
REDIS_PORT, SENTINEL_PORT = 6379, 26379
DOWN_AFTER_MS = 2000
_INSIDE = "HDFLOW_BENCHMARK_IS_UNSHARED"


def enter_own_network() -> None:
    """Starts this program again in a network namespace of its own."""
    if _INSIDE not in os.environ:
        user = ["--map-root-user"] if os.geteuid() else []
        os.execvpe("unshare", ["unshare", "--net", *user, sys.executable, *sys.argv], os.environ | {_INSIDE: "1"})
    _ip("link set lo up")
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


class Server(Process):
    """A Redis or a Sentinel, which keeps what it learns of the others in its configuration file."""

    def __init__(self, enter: list[str], host: str, port: int, folder: Path, lines: list[str], *flags: str) -> None:
        common = [f"bind {host}", f"port {port}", f"dir {folder}", "protected-mode no", f"logfile {port}.log"]
        (path := folder / f"{port}.conf").write_text("\n".join([*common, *lines, ""]))
        super().__init__([*enter, redis_binary(), path, *flags], port)
        self.host = host
        self.client = redis.Redis(host, port, decode_responses=True, socket_timeout=5, retry=Retry(NoBackoff(), 0))

    def answers(self) -> bool:
        with suppress(OSError), socket.create_connection((self.host, self.port), timeout=1):
            return True
        return False


class Machine:
    def __init__(self, number: int, folder: Path, stack: ExitStack) -> None:
        self.host, self._link, router = f"10.0.{number}.2", f"machine{number}", f"10.0.{number}.1"
        holder = stack.enter_context(subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE))
        eventually(lambda: not Path(f"/proc/{holder.pid}/ns/net").samefile("/proc/self/ns/net"))
        self._enter = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        _ip(f"link add {self._link} up type veth peer name eth0 netns {holder.pid}")
        _ip(f"address add {router}/24 dev {self._link}")
        for command in ("link set lo up", "link set eth0 up", f"address add {self.host}/24 dev eth0"):
            _ip(command, self._enter)
        _ip(f"route add default via {router}", self._enter)

        (folder := folder / self._link).mkdir()
        first = f"10.0.0.2 {REDIS_PORT}"
        lines = ['save ""', "appendonly yes", "repl-diskless-sync-delay 0", "repl-backlog-size 64mb"]
        lines += [f"replicaof {first}"] if number else []
        self.redis = stack.enter_context(Server(self._enter, self.host, REDIS_PORT, folder, lines))
        watching = {"monitor": f"{first} 2", "down-after-milliseconds": DOWN_AFTER_MS, "failover-timeout": 10_000}
        lines = [f"sentinel {name} {SERVICE} {value}" for name, value in watching.items()]
        self.sentinel = stack.enter_context(Server(self._enter, self.host, SENTINEL_PORT, folder, lines, "--sentinel"))

    @contextmanager
    def split_off(self) -> Iterator[None]:
        """Drops its packets to the other machines. The service still reaches it, so there can be two primaries."""
        _ip(f"rule add iif {self._link} blackhole")
        yield
        _ip(f"rule del iif {self._link} blackhole")

    @contextmanager
    def cut_off(self) -> Iterator[None]:
        """Drops all that it sends, as if it had lost power."""
        _ip("rule add priority 1 blackhole", self._enter)
        yield
        _ip("rule del priority 1 blackhole", self._enter)


class Machines:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.all = [Machine(number, folder, stack) for number in range(3)]
        self.url = f"redis+sentinel://{','.join(machine.host for machine in self.all)}/{SERVICE}?replicas=1"
        self.primary = self.all[0]
        self.until_whole()

    def until_replaced(self) -> None:
        """Waits until the other machines' Sentinels have promoted one of them, and its neighbour follows it."""
        others = [machine for machine in self.all if machine is not self.primary]
        self.primary = eventually(lambda: _agreed_primary(others), 300)

    def until_whole(self) -> None:
        self.primary = eventually(lambda: _agreed_primary(self.all), 300)


def _agreed_primary(machines: list[Machine]) -> Machine | None:
    with suppress(redis.RedisError):
        views = [machine.sentinel.client.sentinel_master(SERVICE) for machine in machines]
        named = {view["ip"] for view in views}
        primary = next((machine for machine in machines if named == {machine.host}), None)
        if primary and all(view["num-other-sentinels"] == view["num-slaves"] == 2 for view in views):
            states = [machine.redis.client.info("replication") for machine in machines if machine is not primary]
            if all(
                (each.get("master_host"), each.get("master_link_status")) == (primary.host, "up") for each in states
            ):
                return primary
    return None


def _ip(command: str, enter: list[str] | None = None) -> None:
    subprocess.run([*(enter or []), "ip", *command.split()], check=True)
