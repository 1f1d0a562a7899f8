"""A model's files, in a folder or on the Hugging Face Hub."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Source:
    name: str
    revision: str
    """Changes when a file does."""
    files: list[str]
    """Those at the top, where vLLM looks."""
    fetch: Callable[[str], Path]

    def chat_template(self) -> str:
        with suppress(Exception):  # vLLM meets the same missing or damaged file, and reports it.
            if "chat_template.jinja" in self.files:
                return self.fetch("chat_template.jinja").read_text("utf-8")
            return str(json.loads(self.fetch("tokenizer_config.json").read_bytes())["chat_template"])
        return ""


def find_source(model: str, revision: str | None, download_dir: str | None) -> Source | None:
    """None where there is nothing to look into. vLLM knows more kinds of address, and explains a wrong one."""
    if (folder := Path(model)).is_dir():
        stats = [(name, (stat := (folder / name).stat()).st_size, stat.st_mtime_ns) for name in _files_in(folder)]
        fingerprint = hashlib.sha256(repr((folder.resolve(), stats)).encode()).hexdigest()
        return Source(folder.resolve().name, fingerprint, _files_in(folder), folder.joinpath)
    try:
        from huggingface_hub import hf_hub_download, model_info

        # Without a network, this is the revision that was downloaded last.
        snapshot = Path(hf_hub_download(model, "config.json", revision=revision, cache_dir=download_dir)).parent
    except Exception:
        return None

    def fetch(name: str) -> Path:
        return Path(hf_hub_download(model, name, revision=snapshot.name, cache_dir=download_dir))

    try:
        files = [file.rfilename for file in model_info(model, revision=snapshot.name).siblings or []]
    except Exception:
        files = _files_in(snapshot)
    return Source(model, snapshot.name, [name for name in files if "/" not in name], fetch)


def _files_in(folder: Path) -> list[str]:
    return sorted(file.name for file in folder.iterdir() if file.is_file())
