"""What the service's benchmarks share: its roles as real processes on loopback, and the mock engine."""

import argparse
import asyncio
import secrets
import subprocess
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

import aiohttp
import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from hdflow_cli.flags import variable_name
from tests.support import Process, RedisServer, eventually, free_port

KEY = f"sk-{secrets.token_hex()}"


class Service(NamedTuple):
    gateway: Process
    redis: RedisServer
    worker: Process
    sandbox: Process


@contextmanager
def service(engine_url: str, python: str = sys.executable, **settings: object) -> Iterator[Service]:
    """One of each role with these settings. The gateway asks for `KEY`, and Redis keeps its append-only file."""
    with TemporaryDirectory() as folder, RedisServer(folder) as redis, role("sandbox", python=python) as sandbox:
        settings |= {"model_url": engine_url, "redis_url": redis.url, "sandbox_url": sandbox.url}
        settings |= {"api_keys": KEY, "drain_s": 0, "shutdown_s": 0}
        with role("gateway", python=python, **settings) as gateway, role("worker", python=python, **settings) as worker:
            until_ok(f"{gateway.url}/readyz")
            until_ok(f"{worker.url}/readyz")
            yield Service(gateway, redis, worker, sandbox)


def role(
    name: str, log: IO[bytes] | int = subprocess.DEVNULL, python: str = sys.executable, **settings: object
) -> Process:
    port, env = free_port(), {variable_name(setting): value for setting, value in settings.items()}
    return Process([python, "-m", "hdflow_cli", name, "--port", port], port, env, log)


@contextmanager
def mock_engine(token_s: float = 0, slots: int | None = None, tokens: int | None = None) -> Iterator[str]:
    port = free_port()
    command = [sys.executable, Path(__file__).with_name("mock_engine.py"), port, "--token-s", token_s]
    command += ["--slots", slots] if slots else []
    command += ["--tokens", tokens] if tokens else []
    with Process(command, port, output=None) as process:
        yield f"{process.url}/v1"


def until_ok(url: str) -> None:
    with httpx.Client(timeout=60, trust_env=False) as http:
        eventually(lambda: http.get(url).is_success)


def session(key: str | None, wait_s: float = 900) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        headers={"Authorization": f"Bearer {key}"} if key else None,
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
        timeout=aiohttp.ClientTimeout(sock_read=wait_s),
        raise_for_status=True,
    )


async def in_turn(call: Callable[[Any], Awaitable[Any]], items: Iterable[Any], callers: int) -> list[Any]:
    """Calls for each item, with so many calls open at once."""
    turns = asyncio.Semaphore(callers)

    async def one(item: Any) -> Any:
        async with turns:
            return await call(item)

    return await asyncio.gather(*map(one, items))


def cpu_s(*processes: Process) -> float:
    """The processor time that they and their children have used."""
    parents = [psutil.Process(process.child.pid) for process in processes]
    return sum(sum(each.cpu_times()[:4]) for parent in parents for each in (parent, *parent.children(recursive=True)))


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def python_of(checkout: str) -> str:
    """The Python that runs another checkout's code, for `--beside`."""
    if not (python := Path(checkout, ".venv/bin/python")).exists():
        raise argparse.ArgumentTypeError(f"{python} does not exist. Run `make test` in that checkout first.")
    return str(python.absolute())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, each row as it comes."""
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
