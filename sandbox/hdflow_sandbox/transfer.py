"""Puts a request's files in a program's folder, and takes back those that it left in its outbox."""

import base64
import os
import stat
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from hdflow_sandbox.protocol import MAX_FILE_BYTES, MAX_FILES, OUTBOX
from hdflow_sandbox.schema import File


def deliver(files: list[File], folder: Path) -> None:
    for file in files:
        (folder / file.name).write_bytes(file.data)


def collect(folder: Path) -> list[File]:
    """Raises `ValueError` past a limit. No link is followed, since the server can read more than a program may."""
    with ExitStack() as stack:
        try:
            outbox = os.open(folder / OUTBOX, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except OSError:
            return []
        stack.callback(os.close, outbox)
        names = [entry.name for entry in islice(stack.enter_context(os.scandir(outbox)), MAX_FILES + 1)]
        if len(names) > MAX_FILES:
            raise ValueError(f"it may hold {MAX_FILES} files")
        files, room = [], MAX_FILE_BYTES
        for name in sorted(names):
            data = _read(name, outbox, room + 1)
            if (room := room - len(data)) < 0:
                raise ValueError(f"it may hold {MAX_FILE_BYTES:,} bytes")
            files.append(File(name=name, content=base64.b64encode(data).decode(), encoding="base64"))
        return files


def _read(name: str, folder_fd: int, most_bytes: int) -> bytes:
    try:
        fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder_fd)
    except OSError as error:
        raise ValueError(f"{name!r} cannot be opened: {error.strerror}") from None
    try:
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            raise ValueError(f"{name!r} is not a plain file")
        return os.read(fd, most_bytes)
    finally:
        os.close(fd)
