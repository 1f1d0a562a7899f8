"""Where grading evaluates a model's text."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from typing import Self

from hdflow.errors import JobError
from hdflow.files import File
from hdflow_lab.errors import LabError
from hdflow_sandbox.errors import Unavailable
from hdflow_sandbox.runner import Runner
from hdflow_sandbox.schema import MAX_CHARACTERS, RunRequest
from hdflow_sandbox.settings import SandboxSettings
from hdflow_worker import JUDGE, Run, SandboxClient

TIMEOUT_S = 30
SYMBOLIC = "hdflow_lab.grading.symbolic"

_COMPARE = f"""
import json, sys
import {SYMBOLIC} as symbolic
print("loaded", flush=True)
comparison, gold, answer = json.load(sys.stdin)
print(getattr(symbolic, comparison)(gold, answer))
"""

_Run = Callable[[str, str, float, Sequence[File]], Awaitable[Run]]


class Sandbox:
    """The service's own sandbox, started inside this process when first needed. With a `url`, that one instead."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._url, self._token = url, token
        self._stack = AsyncExitStack()
        self._starting = asyncio.Lock()
        self._run: _Run | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def run(self, code: str, stdin: str = "", timeout_s: float = TIMEOUT_S, files: Sequence[File] = ()) -> Run:
        if (size := max(len(code), len(stdin))) > MAX_CHARACTERS:
            fault = f"it has {size:,} characters; the limit is {MAX_CHARACTERS:,}"
            return Run(status="error", stdout="", stderr=fault, duration_s=0)
        try:
            async with self._starting:
                self._run = self._run or await self._start()
            return await self._run(code, stdin, min(timeout_s, TIMEOUT_S), files)
        except (Unavailable, JobError) as error:
            raise LabError(f"Grading needs a sandbox, here or at --sandbox-url. {error}") from error

    async def unready(self) -> None:
        """It starts when it is needed."""

    async def compare(self, comparison: str, gold: str, answer: str) -> bool:
        """Calls a function of `grading.symbolic`. An answer that it cannot read, or not in time, is wrong."""
        run = await self.run(_COMPARE, json.dumps([comparison, gold, answer]))
        if not run.stdout.startswith("loaded"):
            raise LabError(f"The sandbox cannot load the graders. It needs the extra `eval`. {_last_line(run)}")
        return run.status == "ok" and run.stdout == "loaded\nTrue\n"

    async def passes(self, check: str, answer: str) -> bool:
        return await self._check(check, answer) is None

    async def fault(self, check: str) -> str | None:
        """Why a check cannot be loaded, or None if it can."""
        return await self._check(check, None)

    async def _check(self, check: str, answer: str | None) -> str | None:
        """Runs a check just as the worker does, so that the two cannot disagree."""
        password = secrets.token_hex()
        run = await self.run(JUDGE, json.dumps([check, answer, password]))
        return None if run.status == "ok" and run.stdout.endswith(f"{password}\n") else _last_line(run)

    async def _start(self) -> _Run:
        if self._url:
            client = SandboxClient(self._url, self._token)
            self._stack.push_async_callback(client.aclose)
            return client.run
        settings = SandboxSettings(
            host="127.0.0.1", preload=[SYMBOLIC], sandbox_max_timeout_s=TIMEOUT_S, sandbox_max_output_bytes=2**20
        )
        runner = Runner(settings)
        await self._stack.enter_async_context(runner.started())

        async def run(code: str, stdin: str, timeout_s: float, files: Sequence[File]) -> Run:
            fields = {"code": code, "stdin": stdin, "timeout_s": timeout_s, "files": [dict(file) for file in files]}
            result = await runner.run(RunRequest.model_validate(fields), owner="")
            return Run(**result.model_dump())

        return run


def _last_line(run: Run) -> str:
    """With the judge's note of where a check failed, which stands below its error."""
    return run.stderr.strip().replace("\n(line ", " (line ").rpartition("\n")[2][:300]
