"""Reads what workers keep with `--archive-dir`."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from hdflow.held_out import is_held_out
from hdflow.job import Chat
from hdflow_lab.collection.rows import Asked, Solved, known_request
from hdflow_lab.collection.sifting import Fate
from hdflow_lab.errors import LabError
from hdflow_worker import ARCHIVE_FILES, ArchivedJob

VERSION = 2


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


def solved_in_archives(files: Sequence[Path], keep_unmarked: bool, warn: Callable[[str], None]) -> Iterator[Solved]:
    """A problem that has measured a model is barred in every job, also where a caller asked it."""
    bars: dict[str, Fate] = {}
    read: set[str] = set()
    for job in (job for file in files for job in jobs_in(file, warn)):
        if is_held_out(job.request.get("metadata", {})) or "survey" in job.request.get("options", {}):
            bars[_asked(job).key] = Fate.HELD_OUT
        elif _may_be_evaluation(job) and not keep_unmarked:
            bars.setdefault(_asked(job).key, Fate.UNMARKED)
        else:
            read.add(job.result.id)
    for job in (job for file in files for job in jobs_in(file, warn)):
        asked = _asked(job)
        # A job that was written between the two readings has not been looked at.
        if asked.key in bars or job.result.id in read:
            chat = Chat(messages=job.messages, response_format=job.response_format) if job.messages else None
            is_whole = not (job.files or (chat and job.version == 1))
            request = known_request(job.request | {"problem": job.problem}) if is_whole else None
            preset = job.result.preset or job.request.get("model")
            yield Solved(asked, request, job.result, job.events, chat=chat, barred=bars.get(asked.key), preset=preset)


def _may_be_evaluation(job: ArchivedJob) -> bool:
    """Before jobs had a mark, `eval` sent each with a seed and in the background. So did `batch` and `collect`."""
    return job.version == 1 and {"seed", "background"} <= job.request.keys()


def _asked(job: ArchivedJob) -> Asked:
    return Asked(job.problem, job.request.get("documents"), f"job {job.result.id}", job.result.mode)
