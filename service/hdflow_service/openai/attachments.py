"""OpenAI's file parts, as the files of a job."""

from collections.abc import Iterable
from itertools import count, islice
from pathlib import PurePosixPath
from typing import Any, Self
from urllib.parse import unquote_to_bytes

from pydantic import ValidationError, model_validator

from hdflow.files import MOST_FILES, File
from hdflow_service.openai.fields import Lenient


def inline_only(part: Any) -> Any:
    """No files are stored here, and none are fetched."""
    for name in ("file_id", "file_url"):
        if isinstance(part, dict) and part.get(name):
            raise ValueError(f"{name} is not supported, so the part must hold the data itself")
    return part


class Attachment(Lenient):
    filename: str
    """A bare name, by which programs open it."""
    file_data: str
    """Base64, or a `data:` URL."""

    @model_validator(mode="before")
    @classmethod
    def _is_inline(cls, fields: Any) -> Any:
        return inline_only(fields)

    @model_validator(mode="after")
    def _is_a_file(self) -> Self:
        self.as_file()
        return self

    def as_file(self) -> File:
        """Raises `ValueError`."""
        try:
            return self._read()
        except ValidationError as error:
            fault = error.errors()[0]
            subject = "filename " if fault["loc"] else ""
            raise ValueError(subject + fault["msg"].removeprefix("Value error, ")) from None

    def _read(self) -> File:
        if not self.file_data.startswith("data:"):
            return File(name=self.filename, content=self.file_data, encoding="base64")
        media_type, comma, content = self.file_data.partition(",")
        if not comma:
            raise ValueError("file_data must have a comma after its media type")
        if media_type.lower().endswith(";base64"):
            return File(name=self.filename, content=content, encoding="base64")
        return File.of(self.filename, unquote_to_bytes(content))


def gathered(files: Iterable[File]) -> list[File]:
    """A file that is sent again counts once. Some clients give every file the same name, so others are numbered."""
    by_name: dict[str, File] = {}
    distinct = {(file.name, file.content, file.encoding): file for file in files}
    # One past the limit is enough to have the request refused.
    for file in islice(distinct.values(), MOST_FILES + 1):
        path = PurePosixPath(file.name)
        numbered = (f"{path.stem}-{number}{path.suffix}" for number in count(2))
        name = file.name if file.name not in by_name else next(each for each in numbered if each not in by_name)
        by_name[name] = file.model_copy(update={"name": name})
    return list(by_name.values())
