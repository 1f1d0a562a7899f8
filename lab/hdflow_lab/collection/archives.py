"""Reads what workers keep with `--archive-dir`."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from hdflow.job import Message
from hdflow_lab.collection.sifting import is_plain_text
from hdflow_lab.errors import LabError
from hdflow_worker import ARCHIVE_FILES, ArchivedJob

VERSION = 1


class _Stamp(BaseModel):
    version: int


def archive_files(source: Path) -> list[Path]:
    """An archive's files, oldest first. The source may be one of them, or hold a folder for each worker."""
    if source.is_file():
        return [source] if source.match(ARCHIVE_FILES) else []
    return sorted((*source.glob(ARCHIVE_FILES), *source.glob(f"*/{ARCHIVE_FILES}")), key=lambda path: path.name)


def jobs_in(file: Path, warn: Callable[[str], None]) -> Iterator[ArchivedJob]:
    """A worker may be writing to the file, may have been killed as it did, or may delete it."""
    number = 0
    try:
        with gzip.open(file) as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if (version := _Stamp.model_validate_json(line).version) > VERSION:
                        raise LabError(f"{file} has format {version}. This hdflow reads up to {VERSION}: upgrade it.")
                    yield ArchivedJob.model_validate_json(line)
                except ValidationError:
                    warn(f"Warning: {file}, line {number} is not a job, and is left out.")
    except FileNotFoundError:
        warn(f"Warning: {file} was deleted while the archive was being read.")
    except (EOFError, gzip.BadGzipFile, zlib.error):
        warn(f"Warning: {file} breaks off after {number:,} jobs.")


def as_prompt(job: ArchivedJob) -> list[Message] | None:
    """What the caller asked, unless that cannot be understood without its files, schema or tests."""
    if job.files or job.request.keys() & {"answer_schema", "tests"}:
        return None
    turns = job.messages or [{"role": "user", "content": job.problem}]
    return turns if is_plain_text(turns) else None
