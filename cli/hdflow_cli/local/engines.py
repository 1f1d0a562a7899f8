"""The command lines of the engines that a local stack can start."""

import os
import secrets
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import install_hint, needs
from hdflow_cli.local.children import Child
from hdflow_cli.server import free_port
from hdflow_cli.settings import EngineSettings
from hdflow_cli.vllm_launcher.arguments import serve_arguments
from hdflow_cli.vllm_launcher.pickles import Refused

LLAMA_CONTEXT_LENGTH = 8192


@dataclass
class LocalEngine:
    child: Child
    url: str
    """Without `/v1`."""
    api_key: str
    """Without one, any web page could call the engine: both allow every origin."""
    slots: int | None = None
    """The most calls at once, where that is few."""


def prepare_engine(settings: EngineSettings) -> LocalEngine:
    """Downloads and converts the model if that is needed, with progress bars."""
    api_key = settings.model_api_key or secrets.token_urlsafe()
    cache_dir = settings.cache_dir or user_cache_path("hdflow") / "models"
    return (_vllm if settings.engine == "vllm" else _llama_cpp)(settings, api_key, cache_dir)


def _llama_cpp(settings: EngineSettings, api_key: str, cache_dir: Path) -> LocalEngine:
    with needs("local"):
        if not find_spec("xllamacpp"):  # Only the child loads it.
            raise ImportError("Without --model-url, hdflow runs the model on llama.cpp, which is not installed")
        from hdflow_cli.models.find import find_gguf

    file = find_gguf(settings.started_model, settings.quantization, cache_dir)
    port = free_port()
    fields = {
        "model.path": file,
        "model_alias": Path(settings.started_model).absolute().name,
        "port": port,
        "ui": False,
        # Each slot has a context of its own. In a shared one, an overflow fails every call that is running.
        "n_parallel": settings.slots,
        "n_ctx": settings.slots * (settings.context_length or LLAMA_CONTEXT_LENGTH),
        # Other calls, and cancellations, wait while one batch of a prompt is read.
        "n_batch": 256,
        # Prefixes that were pushed out of a slot, for the job's next stage. The default is 8 GiB.
        "cache_ram_mib": 1024,
    }
    arguments = [f"{name}={value}" for name, value in fields.items()]
    command = [sys.executable, "-P", "-m", "hdflow_cli.local.llama_server", *arguments, *settings.engine_args]
    # OpenMP's threads spin 300,000 times for one that lost its core, as to the gateway or a program in the sandbox.
    spins = os.environ.get("GOMP_SPINCOUNT", "1000")
    child = Child("engine", command, {"LLAMA_API_KEY": api_key, "GOMP_SPINCOUNT": spins})
    return LocalEngine(child, f"http://127.0.0.1:{port}", api_key, settings.slots)


def _vllm(settings: EngineSettings, api_key: str, cache_dir: Path) -> LocalEngine:
    # The extra puts vllm beside hdflow, in an environment that need not be on PATH.
    vllm = shutil.which("vllm", path=os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")]))
    if not vllm:
        raise CommandError(f"There is no vllm on PATH. {install_hint('gpu')}")
    try:
        model, *flags = serve_arguments(settings.started_model, settings.engine_args, cache_dir, settings.adapters)
    except Refused as error:
        raise CommandError(str(error)) from None
    port = free_port()
    command = [vllm, "serve", model, "--host", "127.0.0.1", "--port", str(port), *flags]
    command += ["--enable-prefix-caching", "--enable-prompt-tokens-details"]
    if settings.context_length:
        command += ["--max-model-len", str(settings.context_length)]
    child = Child("engine", [*command, *settings.engine_args], {"VLLM_API_KEY": api_key})
    return LocalEngine(child, f"http://127.0.0.1:{port}", api_key)
