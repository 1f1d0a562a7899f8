"""Keeps ended jobs as gzipped JSON Lines, for `hdflow collect`. Nothing that goes wrong here reaches a job."""

import asyncio
import gzip
import logging
import os
import secrets
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from prometheus_client import Counter
from pydantic import BaseModel

from hdflow.events import Event
from hdflow.job import Job, Message
from hdflow.result import Result

ARCHIVE_FILES = "jobs-*.jsonl.gz"
FILES_IN_A_FULL_ARCHIVE = 16
LARGEST_FILE_BYTES = 64 * 10**6
MOST_WAITING = 256
CLOSING_S = 5
COMPLAINT_EVERY_S = 60

ARCHIVED = Counter("hdflow_archived_jobs", "Ended jobs that the archive kept or dropped.", ["outcome"])

log = logging.getLogger("hdflow.worker")


class ArchivedJob(BaseModel):
    """One line."""

    version: int = 2
    """In 1, the jobs of `hdflow eval` have no mark."""
    accepted_at: float
    """Unix time."""
    problem: str
    request: dict[str, Any] = {}
    """Its other fields, such as `check`, where they differ from the defaults."""
    messages: list[Message] | None = None
    """The conversation, if the job came as a chat completion."""
    response_format: dict[str, Any] | None = None
    files: list[str] = []
    """Their names. Their contents are not kept."""
    result: Result
    events: list[Event]


class Archive:
    """Workers may share a folder: each appends to a file of its own, and any of them deletes the oldest."""

    def __init__(self, folder: Path, most_mb: int) -> None:
        self._folder = folder
        self._most_bytes = most_mb * 10**6
        self._file_bytes = min(self._most_bytes // FILES_IN_A_FULL_ARCHIVE, LARGEST_FILE_BYTES)
        self._file: Path | None = None
        self._places = threading.Semaphore(MOST_WAITING)
        self._writer = ThreadPoolExecutor(1, "archive")
        self._quiet_until = 0.0
        for outcome in ("kept", "dropped"):
            ARCHIVED.labels(outcome)

    def keep(self, job: Job, result: Result, events: Sequence[Event]) -> None:
        """Returns at once, and leaves the writing to a thread."""
        if not job.may_be_kept:
            return
        if not self._places.acquire(blocking=False):
            self._drop(f"{MOST_WAITING} jobs are waiting for the disk")
            return
        entry = ArchivedJob.model_construct(
            accepted_at=job.accepted_at,
            problem=job.request.problem,
            request=job.request.model_dump(exclude={"problem", "files"}, exclude_defaults=True),
            messages=job.chat.messages if job.chat else None,
            response_format=job.chat.response_format if job.chat else None,
            files=[file.name for file in job.request.files],
            result=result,
            events=list(events),
        )
        self._writer.submit(self._write, entry)

    async def aclose(self) -> None:
        """Gives what is waiting a little time to be written."""
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(self._writer.submit(lambda: None)), CLOSING_S)
        self._writer.shutdown(wait=False, cancel_futures=True)

    def _write(self, entry: ArchivedJob) -> None:
        try:
            # Each job is a gzip member of its own, so the file can be read at any moment, and after a kill.
            self._append(gzip.compress(entry.model_dump_json().encode() + b"\n", compresslevel=6))
            ARCHIVED.labels("kept").inc()
        except (OSError, ValueError) as error:
            self._drop(str(error))
        finally:
            self._places.release()

    def _append(self, member: bytes) -> None:
        if len(member) > self._most_bytes:
            raise ValueError("the job is larger than the whole archive may be")
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        sizes = self._make_room(len(member))
        # It stays None if the write fails, so that no job ever follows a torn one.
        path, self._file = self._file, None
        if path not in sizes or path is None or sizes[path] + len(member) > self._file_bytes:
            started = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
            path = self._folder / ARCHIVE_FILES.replace("*", f"{started}-{secrets.token_hex(4)}")
        try:
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
                file.write(member)
        except OSError:
            if path in sizes:
                os.truncate(path, sizes[path])
            else:
                path.unlink(missing_ok=True)
            raise
        self._file = path

    def _make_room(self, needed_bytes: int) -> dict[Path, int]:
        """Deletes the files that were written to longest ago, and returns the sizes of the rest."""
        found = {}
        for path in self._folder.glob(ARCHIVE_FILES):
            with suppress(FileNotFoundError):
                found[path] = path.stat()
        sizes = {path: stat.st_size for path, stat in found.items()}
        excess = sum(sizes.values()) + needed_bytes - self._most_bytes
        for path in sorted(found, key=lambda path: found[path].st_mtime_ns):
            if excess <= 0:
                break
            path.unlink(missing_ok=True)
            excess -= sizes.pop(path)
        return sizes

    def _drop(self, why: str) -> None:
        ARCHIVED.labels("dropped").inc()
        if (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + COMPLAINT_EVERY_S
            log.warning("Jobs are left out of the archive: %s", why)
