"""The files that come with a problem."""

import base64
import binascii
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

MOST_FILES = 10
MOST_FILE_BYTES = 8 * 2**20
"""For all of a job's files together, decoded."""
LONGEST_NAME_BYTES = 200


class File(BaseModel):
    """A file that the job's programs can open by its name."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    name: str = Field(min_length=1)
    """A bare name, such as `sales.csv`."""
    content: str
    encoding: Literal["utf-8", "base64"] = "utf-8"
    """`base64` where the content is bytes."""

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        return cls(name=name, content=base64.b64encode(data).decode(), encoding="base64")

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        """The file at this path, under the last part of it. Raises `OSError`, or `ValueError` if it is too large."""
        with Path(path).open("rb") as file:
            data = file.read(MOST_FILE_BYTES + 1)
        if len(data) > MOST_FILE_BYTES:
            raise ValueError(f"{path} has more than {MOST_FILE_BYTES} bytes, which is the limit for a job's files")
        return cls.of(Path(path).name, data)

    def data(self) -> bytes:
        if self.encoding == "base64":
            return base64.b64decode("".join(self.content.split()), validate=True)
        return self.content.encode()

    @field_validator("name")
    @classmethod
    def _is_bare(cls, name: str) -> str:
        if "/" in name or "\\" in name or not name.strip(". "):
            raise ValueError("must be a file's name, with no path")
        if not name.isprintable() or len(name.encode()) > LONGEST_NAME_BYTES:
            raise ValueError(f"must be at most {LONGEST_NAME_BYTES} bytes of printable characters")
        return name

    @model_validator(mode="after")
    def _decodes(self) -> Self:
        try:
            self.data()
        except (binascii.Error, ValueError):
            raise ValueError(f"the content of {self.name} must be {self.encoding}") from None
        return self


def _fit_one_folder(files: list[File]) -> list[File]:
    if repeated := [name for name, count in Counter(file.name for file in files).items() if count > 1]:
        raise ValueError(f"each file needs a name of its own, and {repeated[0]} is there twice")
    if (size := sum(len(file.data()) for file in files)) > MOST_FILE_BYTES:
        raise ValueError(f"the files may have {MOST_FILE_BYTES} bytes in all, and have {size}")
    return files


Files = Annotated[list[File], Field(max_length=MOST_FILES, fail_fast=True), AfterValidator(_fit_one_folder)]
