"""The bodies of `POST /run`."""

import base64
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from hdflow_sandbox.protocol import MAX_FILE_BYTES, MAX_FILES

MAX_NAME_BYTES = 255
MAX_CHARACTERS = 2_000_000
DEFAULT_TIMEOUT_S = 10.0

Status = Literal["ok", "error", "timeout", "memory"]


class File(BaseModel):
    """A file in a program's working folder."""

    model_config = ConfigDict(extra="forbid")

    name: str
    content: str
    encoding: Literal["utf-8", "base64"] = "utf-8"

    @cached_property
    def data(self) -> bytes:
        return base64.b64decode(self.content, validate=True) if self.encoding == "base64" else self.content.encode()

    @model_validator(mode="after")
    def _has_a_bare_name(self) -> Self:
        name = self.name
        if "/" in name or "\\" in name or not name.strip(". ") or not name.isprintable():
            raise ValueError(f"{name[:100]!r} must be a file's name, with no path")
        if len(name.encode()) > MAX_NAME_BYTES:
            raise ValueError(f"a name may have {MAX_NAME_BYTES} bytes")
        return self


class RunRequest(BaseModel):
    """A program. A null field counts as absent, and a misspelt one is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    code: str
    stdin: str = ""
    timeout_s: float | None = Field(None, gt=0)
    files: list[File] = Field(default_factory=list, max_length=MAX_FILES, fail_fast=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}

    @field_validator("code", "stdin")
    @classmethod
    def _not_too_long(cls, text: str) -> str:
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"the limit is {MAX_CHARACTERS:,} characters, got {len(text):,}")
        return text

    @field_validator("files")
    @classmethod
    def _fit_one_folder(cls, files: list[File]) -> list[File]:
        if len({file.name for file in files}) < len(files):
            raise ValueError("each file needs a name of its own")
        if (size := sum(len(file.data) for file in files)) > MAX_FILE_BYTES:
            raise ValueError(f"the limit is {MAX_FILE_BYTES:,} bytes in all, got {size:,}")
        return files


class RunResult(BaseModel):
    """What became of a program."""

    status: Status
    stdout: str
    stderr: str
    """What the program wrote there, then its traceback or the reason why it was stopped."""
    truncated: bool
    """Whether the middle of `stdout` or `stderr` was left out."""
    duration_s: float
    """Wall time from the program's start to its end, without the wait for its turn."""
    files: list[File] = Field(default_factory=list, exclude_if=lambda files: not files)
    """What a program that succeeded left in its outbox."""
