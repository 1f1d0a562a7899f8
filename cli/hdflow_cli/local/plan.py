"""All that comes before anything is started. What is quick to check comes first, and the model's download last."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.request import getproxies_environment

from hdflow import logs
from hdflow.settings import GatewaySettings, WorkerSettings
from hdflow_cli.errors import CommandError
from hdflow_cli.flags import Flags, load
from hdflow_cli.local.data_folder import DataFolder, claim
from hdflow_cli.local.display import Display
from hdflow_cli.local.engines import LocalEngine, prepare_engine
from hdflow_cli.local.sandboxes import Container, check_platform, plan_container
from hdflow_cli.models.tuned import profile_of_base
from hdflow_cli.preflight import check_role
from hdflow_cli.server import allow_many_connections, listen
from hdflow_cli.settings import EngineSettings, SandboxChoice, StackSettings
from hdflow_sandbox.settings import SandboxSettings

INNER = {"host": "127.0.0.1", "port": 0}
"""--host and --port are the gateway's."""


@dataclass
class Plan:
    stack: StackSettings
    model: EngineSettings
    choice: SandboxChoice
    gateway: GatewaySettings
    worker: WorkerSettings
    sandbox: SandboxSettings
    listener: socket.socket
    data: DataFolder
    container: Container | None
    engine: LocalEngine | None
    display: Display


@contextmanager
def planned(flags: Flags, *, private: bool = False) -> Iterator[Plan]:
    """A `private` stack serves one command. It shares no queue with another, and starts quietly."""
    stack = load(StackSettings, flags, **({"redis_url": None} if private else {}))
    model, choice, gateway = load(EngineSettings, flags), load(SandboxChoice, flags), load(GatewaySettings, flags)
    worker, sandbox = load(WorkerSettings, flags, **INNER), load(SandboxSettings, flags, **INNER)
    if not (worker.profile or model.model_url):
        worker.profile = profile_of_base(model.started_model)
    check_role(gateway)
    check_role(worker)
    check_platform(choice)
    container = plan_container(choice) if choice.sandbox == "docker" else None
    allow_many_connections()
    _keep_loopback_off_proxies()

    display = Display(quiet=private)
    if not stack.redis_url:
        _check_pools(worker.pool, gateway.catalog.pools, display)
    with listen(gateway.host, gateway.port) as listener, claim(stack.data_dir, listener.getsockname()[1]) as data:
        display.part("data", str(data.path))
        display.part("model", model.model or "the engine's first" if model.model_url else model.started_model)
        engine = None if model.model_url else prepare_engine(model)
        logs.configure(stack.log_level)
        yield Plan(stack, model, choice, gateway, worker, sandbox, listener, data, container, engine, display)


def _check_pools(served: str, reached: set[str], display: Display) -> None:
    """The embedded queue has only this stack's worker, so a job for another pool waits until its deadline."""
    unserved = ", ".join(sorted(reached - {served}))
    if served not in reached:
        raise CommandError(
            f"No request would reach the pool {served}: they all go to {unserved}. Make --pool and --presets agree."
        )
    if unserved:
        display.note(f"No worker here serves {unserved}. For more pools, give --redis-url and run `hdflow worker`.")


def _keep_loopback_off_proxies() -> None:
    """Someone who needs a proxy to reach the hub would otherwise have the roles call each other through it."""
    proxies = getproxies_environment()
    if proxies.keys() & {"http", "all"} and proxies.get("no") != "*":
        os.environ["no_proxy"] = ",".join(filter(None, [proxies.get("no"), "127.0.0.1"]))
