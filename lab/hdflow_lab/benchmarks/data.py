"""Publishers' files: from a folder of the user's, or downloaded once from a pinned address. Always checked by hash."""

import csv
import hashlib
import json
import os
import tarfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import httpx
import platformdirs

from hdflow_lab.errors import LabError

MAX_DOWNLOAD_BYTES = 64 * 2**20
DOWNLOADS_AT_ONCE = 8


@dataclass(frozen=True)
class Pin:
    sha256: str
    url: str
    """Of a file, or of the folder that holds an archive's members."""


def _pins() -> dict[str, Pin]:
    lines = resources.files(__package__).joinpath("files.tsv").read_text().splitlines()
    return {row["path"]: Pin(row["sha256"], row["url"]) for row in csv.DictReader(lines, delimiter="\t")}


class Data:
    def __init__(self, folder: Path | None = None, pins: dict[str, Pin] | None = None) -> None:
        self.folder = folder
        """The user's own copy. With one, nothing is downloaded."""
        self._pins = pins or _pins()
        self._root = folder or platformdirs.user_cache_path("hdflow") / "benchmarks"

    def names(self, prefix: str) -> list[str]:
        return [name for name in self._pins if name.startswith(prefix)]

    def read(self, name: str) -> bytes:
        pin = self._pins[name]
        path = self._root / name
        if path.is_file() and hashlib.sha256(content := path.read_bytes()).hexdigest() == pin.sha256:
            return content
        if self.folder:
            fault = "is not the pinned version" if path.is_file() else "is missing"
            raise LabError(f"{path} {fault}. It is {pin.url}, with the SHA-256 {pin.sha256}.")
        content = _download(pin.url)
        if (found := hashlib.sha256(content).hexdigest()) != pin.sha256:
            raise LabError(f"{pin.url} has the SHA-256 {found}, not the pinned {pin.sha256}.")
        _save(path, content)
        return content

    def members(self, archive: str, names: Sequence[str]) -> dict[str, bytes]:
        """Many small files under one pin: in the archive, unpacked beside it, or downloaded to there one by one."""
        pin, path = self._pins[archive], self._root / archive
        files = _unpacked(path, names) if path.is_file() else self._loose(pin, path.parent, names)
        if digest_of([files.get(name, b"") for name in names]) != pin.sha256:
            advice = f"which are under {pin.url}" if self.folder else "so delete them to download them again"
            raise LabError(f"The files in {path.parent} are not the pinned ones, {advice}.")
        return files

    def _loose(self, pin: Pin, folder: Path, names: Sequence[str]) -> dict[str, bytes]:
        missing = [name for name in names if not (folder / name).is_file()]
        if missing and self.folder:
            raise LabError(f"{folder / missing[0]} is missing. It is {pin.url}{missing[0]}.")
        with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
            list(pool.map(lambda name: _save(folder / name, _download(pin.url + name)), missing))
        return {name: (folder / name).read_bytes() for name in names}

    def json(self, name: str) -> Any:
        return json.loads(self.read(name))

    def json_lines(self, name: str) -> list[Any]:
        return [json.loads(line) for line in self.read(name).splitlines()]


def digest_of(contents: Sequence[bytes]) -> str:
    """The pin of an archive's members, which does not depend on how they were packed."""
    return hashlib.sha256(b"".join(hashlib.sha256(content).digest() for content in contents)).hexdigest()


def _unpacked(path: Path, names: Sequence[str]) -> dict[str, bytes]:
    wanted = set(names)
    try:
        with tarfile.open(path) as archive:
            members = (member for member in archive if member.name in wanted and member.size <= MAX_DOWNLOAD_BYTES)
            return {member.name: file.read() for member in members if (file := archive.extractfile(member))}
    except (EOFError, tarfile.TarError) as error:
        raise LabError(f"{path} cannot be unpacked: {error}") from error


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(path)


def _download(url: str) -> bytes:
    content = bytearray()
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=60) as response:
            for chunk in response.raise_for_status().iter_bytes():
                content += chunk
                if len(content) > MAX_DOWNLOAD_BYTES:
                    raise LabError(f"{url} is over the limit of {MAX_DOWNLOAD_BYTES:,} bytes.")
    except httpx.HTTPError as error:
        raise LabError(f"Cannot download {url}: {error}\nWithout a network, give --data-dir.") from error
    return bytes(content)
