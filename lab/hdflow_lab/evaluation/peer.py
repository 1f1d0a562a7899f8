"""Has any other OpenAI-compatible server solve the same problems."""

import asyncio
import re
import time
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_random_exponential

from hdflow.events import Call
from hdflow.result import Error, Result, Timing, Tokens, Usage
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.stored import PeerSettings, Record
from hdflow_lab.problems import Problem
from hdflow_worker import extract, without_thinking

REQUEST = 'Work it out step by step. Then end your reply with "FINAL ANSWER:" and the answer.'
RATE_LIMIT_TRIES = 12


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def answer_in(reply: str) -> str | None:
    """The marked answer. A reply that marks none is not at fault for that: its last sentence stands for it."""
    lines = [line.strip() for line in without_thinking(reply).splitlines() if re.search(r"\w", line)]
    return extract(reply) or (re.split(r"(?<=[a-z\d][.!]) +(?=[A-Z][a-z]*,? )", lines[-1])[-1] if lines else None)


class PeerSolver:
    def __init__(self, http: httpx.AsyncClient, url: str, name: str, settings: PeerSettings) -> None:
        self.name, self.url = name, url
        self.peer: PeerSettings | None = settings
        self._http, self._settings = http, settings

    async def solve(self, problem: Problem, attempt: str) -> Record:
        messages = [{"role": "user", "content": f"{problem.problem}\n\n{REQUEST}"}]
        record = Record(problem=problem.id, result=Result(id="", status="failed", mode="direct"))
        started = time.monotonic()
        reply = await self._complete({**self._settings.fields, "model": self._settings.model, "messages": messages})
        result, duration_s = record.result, time.monotonic() - started
        result.timing = Timing(queued_s=0, total_s=duration_s)
        if isinstance(reply, Error):
            result.error = reply
            return record
        choice, usage = reply.choices[0], reply.usage or _Usage()
        text = choice.message.content or ""
        tokens = Tokens(prompt_tokens=usage.prompt_tokens or 0, completion_tokens=usage.completion_tokens or 0)
        result.usage = Usage()
        result.usage.charge("peer", tokens)
        step = {"trial": "peer", "stage": "peer", "call": 1, "key": "", "finish_reason": choice.finish_reason or "stop"}
        record.events = [Call(**step, messages=messages, reply=text, usage=tokens, duration_s=duration_s)]
        if usage.completion_tokens == 0:  # How some proxies report that their engine failed.
            result.error = _error("engine_error", f"The reply has 0 generated tokens: {text[:300]}")
        else:
            result.status, result.answer = "succeeded", answer_in(text)
        return record

    async def _complete(self, body: dict[str, Any]) -> _Completion | Error:
        retrying = AsyncRetrying(
            retry=retry_if_result(lambda response: response.status_code == 429),
            stop=stop_after_attempt(RATE_LIMIT_TRIES),
            wait=wait_random_exponential(max=60),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                response: httpx.Response = await retrying(self._http.post, "chat/completions", json=body)
        except TimeoutError:
            return _error("deadline_exceeded", f"No reply came within {self._settings.timeout_s:g} s.")
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise LabError(f"Cannot reach {self.url}: {error!r}") from error
        except httpx.HTTPError as error:
            return _error("engine_error", f"The connection broke: {error!r}")
        answered = f"{self.url} answered {response.status_code}: {response.text[:300]}"
        if response.status_code in (401, 403, 404, 405):
            raise LabError(answered)
        try:
            return _Completion.model_validate_json(response.raise_for_status().content)
        except (httpx.HTTPStatusError, ValidationError):
            return _error("engine_rejected" if response.is_client_error else "engine_error", answered)


def _error(code: str, message: str) -> Error:
    return Error(message=message, type="server_error", code=code)
