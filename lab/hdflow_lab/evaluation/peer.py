"""Has any other OpenAI-compatible server solve the same problems."""

import asyncio
import json
import time
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_random_exponential

from hdflow.events import Call
from hdflow.result import Error, Reply, Result, Timing, Tokens, Usage
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.replies import answer_in
from hdflow_lab.evaluation.stored import ModeInfo, PeerSettings, Record
from hdflow_lab.problems import Problem

REQUEST = 'Work it out step by step. Then end your reply with "FINAL ANSWER:" and the answer.'
RATE_LIMIT_TRIES = 12


class _Message(BaseModel):
    content: str | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class PeerSolver:
    def __init__(self, http: httpx.AsyncClient, url: str, name: str, settings: PeerSettings) -> None:
        self.name, self.url = name, url
        self._http, self._settings = http, settings

    def info(self, planned: int) -> ModeInfo:
        return ModeInfo(url=self.url, planned=planned, peer=self._settings)

    async def solve(self, problem: Problem, attempt: str) -> Record:
        content = problem.problem if problem.tools or problem.tests else f"{problem.problem}\n\n{REQUEST}"
        messages = [{"role": "user", "content": content}]
        body = self._settings.fields | {"model": self._settings.model, "messages": messages}
        record = Record(problem=problem.id, result=Result(id="", status="failed", mode="direct"))
        started = time.monotonic()
        reply = await self._complete(body | {"tools": json.loads(problem.tools)} if problem.tools else body)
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
        finish_reason = choice.finish_reason or "stop"
        step = {"trial": "peer", "stage": "peer", "call": 1, "key": "", "finish_reason": finish_reason}
        record.events = [Call(**step, messages=messages, reply=text, usage=tokens, duration_s=duration_s)]
        if usage.completion_tokens == 0:  # How some proxies report that their engine failed.
            result.error = _error("engine_error", f"The reply has 0 generated tokens: {text[:300]}")
        elif problem.tools:
            result.status = "succeeded"
            result.reply = Reply(content=text, tool_calls=choice.message.tool_calls, finish_reason=finish_reason)
        else:
            result.status, result.answer = "succeeded", answer_in(text, problem)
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
