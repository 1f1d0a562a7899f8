"""What reasoning needs of a model and a sandbox."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel, Field

from hdflow.errors import JobError
from hdflow.events import RunStatus
from hdflow.files import File
from hdflow.result import Tokens


class Transient(JobError):
    """A call failed in a way that trying again may mend."""

    def __init__(self, code: str, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(code, message)
        self.retry_after_s = retry_after_s
        """Set where the service is only busy: how long to leave it alone."""


@dataclass(slots=True)
class Chunk:
    """A piece of a streamed reply."""

    text: str = ""
    reasoning: str = ""
    tool_calls: list[dict[str, Any]] | None = None
    finish_reason: str | None = None
    usage: Tokens | None = None
    """The call's tokens so far."""


class Run(BaseModel):
    """What a program did."""

    status: RunStatus
    stdout: str
    stderr: str
    truncated: bool = False
    duration_s: float
    files: list[File] = Field(default_factory=list)


class Service(Protocol):
    async def unready(self) -> str | None:
        """Why it cannot take work, or None if it can."""


class Model(Service, Protocol):
    async def context_length(self) -> int: ...

    async def count_tokens(self, text: str) -> int: ...

    def stream(self, stage: str, request: dict[str, Any]) -> AsyncGenerator[Chunk, None]:
        """Streams a chat completion. Closing the generator aborts it."""


class Sandbox(Service, Protocol):
    async def run(self, code: str, stdin: str, timeout_s: float, files: Sequence[File] = ()) -> Run: ...
