"""Gives vLLM a copy in safetensors of a model whose pickled weights it cannot read."""

import fcntl
import os
import shutil
import sys
from pathlib import Path

from .pickles import Refused, needs_conversion, write_safetensors
from .source import Source

PICKLES = (".bin", ".pt")
TRAINING_STATE = ("training_args", "optimizer", "scheduler", "scaler")
NOT_COPIED = (*PICKLES, ".pth", ".index.json", ".gguf", ".h5", ".msgpack", ".onnx")


def converted(source: Source, cache_dir: Path) -> Path | None:
    """The copy's folder, which is made once and appears whole or not at all. None for a model that needs no copy."""
    target = cache_dir / f"{source.name.replace('/', '--')}-{source.revision[:12]}-safetensors"
    if target.is_dir():
        return target
    if any(name.endswith(".safetensors") for name in source.files):
        return None
    names = [name for name in source.files if name.endswith(PICKLES) and not name.startswith(TRAINING_STATE)]
    try:
        shards = [source.fetch(name) for name in names]
        if not any(map(needs_conversion, shards)):
            return None
        cache_dir.mkdir(parents=True, exist_ok=True)
        with Path(f"{target}.lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not target.is_dir():
                print(f"Converting {source.name} to safetensors, once, into {target}", file=sys.stderr, flush=True)
                _write(source, shards, target)
    except Exception as error:  # Also the disk's errors, and those of the hub's own HTTP library.
        raise Refused(f"Cannot convert {source.name} for vLLM: {error}") from error
    return target


def _write(source: Source, shards: list[Path], target: Path) -> None:
    # One fixed name, so that a process that is killed again and again does not fill the disk.
    partial = Path(f"{target}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        for shard in shards:
            write_safetensors(shard, partial / f"{shard.stem}.safetensors")
        for name in source.files:
            if not name.endswith(NOT_COPIED):
                shutil.copyfile(source.fetch(name), partial / name)
        for file in partial.iterdir():
            with file.open("r+b") as stream:
                os.fsync(stream)
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
