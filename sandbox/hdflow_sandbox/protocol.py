"""What the server and the warm parent say to each other: one JSON object a message, over Unix sockets.

The parent is started with a `Config` and answers `Hello` on the control socket. For each program the server sends
an `Order` there, with five descriptors: a line of the program's own, its code, stdin, stdout and stderr. On that line
the child says `Started` once it is confined, and the parent says `Exited`. Hanging up the line kills the child, and
hanging up the control socket ends the parent.
"""

import json
from dataclasses import asdict, dataclass
from typing import Literal

KernelFeature = Literal["landlock", "seccomp"]

MAX_MESSAGE_BYTES = 65_536
EXIT_OUT_OF_MEMORY = 112
MIB = 2**20

OUTBOX = ".outbox"
"""The folder whose files come back with a program's result."""
MAX_FILES = 32
MAX_FILE_BYTES = 11 * MIB
"""For the files of a request together, and for those of an outbox. As base64 they fit a request's body."""


@dataclass(frozen=True)
class Message:
    def encode(self) -> bytes:
        return json.dumps(asdict(self)).encode()


@dataclass(frozen=True)
class Config(Message):
    control_fd: int
    scratch_root: str
    preload: list[str]
    memory_mb: int
    write_mb: int


@dataclass(frozen=True)
class Hello(Message):
    missing: dict[KernelFeature, str]
    """Each protection that does not work here, and why."""
    error: str | None = None
    """Why the parent gave up, if it did."""


@dataclass(frozen=True)
class Order(Message):
    scratch: str
    timeout_s: float


@dataclass(frozen=True)
class Started(Message):
    pid: int


@dataclass(frozen=True)
class Exited(Message):
    code: int
    """The exit status, or minus the signal."""
