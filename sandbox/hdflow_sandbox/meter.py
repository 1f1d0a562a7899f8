"""Measures a running program against the limits that the kernel cannot keep by itself."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hdflow_sandbox import scratch
from hdflow_sandbox.protocol import MIB
from hdflow_sandbox.schema import Status

INTERVAL_S = 0.05
MAX_THREADS = 64
MAX_FILES = 1000


class Stop(NamedTuple):
    status: Status
    reason: str


def out_of_time(timeout_s: float) -> Stop:
    return Stop("timeout", f"The program was stopped at its time limit of {timeout_s:g} s.")


def wrote_too_much(write_mb: int) -> Stop:
    return Stop("error", f"The program was stopped for writing more than {write_mb} MiB of output and files.")


class Meter:
    """A program is charged for the time that it computes or sleeps, but not for its wait for a busy CPU or disk."""

    def __init__(self, pid: int, folder: Path, timeout_s: float, write_mb: int, given_bytes: int = 0) -> None:
        self._proc = Path(f"/proc/{pid}")
        self._folder = folder
        self._timeout_s = timeout_s
        self._write_mb = write_mb
        self._given_bytes = given_bytes
        self._checked_at = time.monotonic()
        # However busy the machine is, the caller gets an answer.
        self._deadline = self._checked_at + 4 * timeout_s + 5
        self._cpu_s = 0.0
        self._charged_s = 0.0

    def pause_s(self) -> float:
        """How long until the next check."""
        return min(INTERVAL_S, max(self._timeout_s - self._charged_s, INTERVAL_S / 5))

    def check(self) -> Stop | None:
        """Why the program must be stopped, if it must. This reads the disk, so call it in a thread."""
        if time.monotonic() > self._deadline:
            return out_of_time(self._timeout_s)
        try:
            # proc_pid_stat(5), counted from after the name, which may hold any character.
            fields = (self._proc / "stat").read_bytes().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        self._charge(state=fields[0], cpu_s=(int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"))
        if self._charged_s >= self._timeout_s:
            return out_of_time(self._timeout_s)
        if int(fields[17]) > MAX_THREADS:
            return Stop("error", f"The program was stopped for running more than {MAX_THREADS} threads.")
        return self._check_files()

    def _charge(self, state: bytes, cpu_s: float) -> None:
        now = time.monotonic()
        asleep_s = 0 if state in (b"R", b"D") else now - self._checked_at
        self._charged_s += max(cpu_s - self._cpu_s, asleep_s)
        self._checked_at, self._cpu_s = now, cpu_s

    def _check_files(self) -> Stop | None:
        try:
            sizes = scratch.sizes(self._folder, at_most=MAX_FILES + 1)
        except OSError as error:
            return Stop("error", f"The program was stopped for a folder that cannot be measured: {error.strerror}.")
        if len(sizes) > MAX_FILES:
            return Stop("error", f"The program was stopped for making more than {MAX_FILES:,} files.")
        if max(sum(sizes) - self._given_bytes, self._written_bytes()) > self._write_mb * MIB:
            return wrote_too_much(self._write_mb)
        return None

    def _written_bytes(self) -> int:
        """Counts output and files without a name too. It is 0 where the kernel does not tell."""
        with suppress(OSError):
            if written := re.search(r"wchar: (\d+)", (self._proc / "io").read_text()):
                return int(written[1])
        return 0
