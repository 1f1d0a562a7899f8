"""Has any other OpenAI-compatible server solve the same problems."""

import asyncio
import time
from typing import Any

import openai
from openai.types.chat import ChatCompletion
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from hdflow.events import Call
from hdflow.result import Error, Reply, Result, Timing, Tokens, Usage
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.peer_request import chat_for, constrained_answer
from hdflow_lab.evaluation.replies import answer_in
from hdflow_lab.evaluation.stored import ModeInfo, PeerSettings, Record
from hdflow_lab.inputs import Inputs
from hdflow_lab.problems import Problem
from hdflow_worker import without_thinking

RATE_LIMIT_TRIES = 12

# The package does not check a reply, so one of another shape fails as it is read.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class PeerClient:
    """It sends only the key that it is given, and no account of OpenAI's that the environment names."""

    def __init__(self, url: str, api_key: str | None) -> None:
        timeout = openai.Timeout(None, connect=30)
        self._openai = openai.AsyncOpenAI(base_url=url, api_key=api_key or "none", timeout=timeout, max_retries=0)
        unsent = ["OpenAI-Organization", "OpenAI-Project", *([] if api_key else ["Authorization"])]
        self._headers = dict.fromkeys(unsent, openai.omit)

    async def aclose(self) -> None:
        await self._openai.close()

    async def first_model(self) -> str | None:
        try:
            return (await self._openai.models.list(extra_headers=self._headers, timeout=30)).data[0].id
        except (openai.APIError, *_MALFORMED):
            return None

    # The package's own retries would also hide the peer's failures, which are part of its score.
    @retry(
        retry=retry_if_exception_type(openai.RateLimitError),
        stop=stop_after_attempt(RATE_LIMIT_TRIES),
        wait=wait_random_exponential(max=60),
        reraise=True,
    )
    async def complete(self, body: dict[str, Any]) -> ChatCompletion:
        return await self._openai.post(
            "/chat/completions", cast_to=ChatCompletion, body=body, options={"headers": self._headers}
        )


class PeerSolver:
    def __init__(self, client: PeerClient, url: str, name: str, settings: PeerSettings, shared: Inputs) -> None:
        self.name, self.url = name, url
        self._client, self._settings, self._shared = client, settings, shared

    def info(self, planned: int) -> ModeInfo:
        return ModeInfo(url=self.url, planned=planned, peer=self._settings)

    async def solve(self, problem: Problem, attempt: str) -> Record:
        inputs = {**self._shared, **problem.inputs}
        body = self._settings.fields | {"model": self._settings.model} | chat_for(problem, inputs)
        record = Record(problem=problem.id, result=Result(id="", status="failed", mode="direct"))
        started = time.monotonic()
        outcome = await self._complete(body)
        result, duration_s = record.result, time.monotonic() - started
        result.timing = Timing(queued_s=0, total_s=duration_s)
        if isinstance(outcome, Error):
            result.error = outcome
            return record
        reply, tokens = outcome
        text = reply.content or ""
        result.usage = Usage()
        result.usage.charge("peer", tokens)
        step = {"trial": "peer", "stage": "peer", "call": 1, "key": "", "finish_reason": reply.finish_reason}
        record.events = [Call(**step, messages=body["messages"], reply=text, usage=tokens, duration_s=duration_s)]
        # How some proxies report that their engine failed.
        if "completion_tokens" in tokens.model_fields_set and not tokens.completion_tokens:
            result.error = _error("engine_error", f"The reply has 0 generated tokens: {text[:300]}")
        elif problem.tools:
            result.status, result.reply = "succeeded", reply
        else:
            result.status = "succeeded"
            result.answer = constrained_answer(without_thinking(text), inputs) or answer_in(text, problem)
        return record

    async def _complete(self, body: dict[str, Any]) -> tuple[Reply, Tokens] | Error:
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                return _read(await self._client.complete(body))
        except TimeoutError:
            return _error("deadline_exceeded", f"No reply came within {self._settings.timeout_s:g} s.")
        except openai.APIConnectionError as error:
            # By name, since the package's versions differ in their HTTP library.
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout"):
                raise LabError(f"Cannot reach {self.url}: {error.__cause__!r}") from error
            return _error("engine_error", f"The connection broke: {error.__cause__!r}")
        except openai.APIStatusError as error:
            answered = f"{self.url} answered {error.status_code}: {error.response.text[:300]}"
            if error.status_code in (401, 403, 404, 405):
                raise LabError(answered) from error
            return _error("engine_rejected" if error.response.is_client_error else "engine_error", answered)
        except _MALFORMED as error:
            return _error("engine_error", f"{self.url} answered with no chat completion: {error!r:.300}")


def _read(completion: ChatCompletion) -> tuple[Reply, Tokens]:
    choice, usage = completion.choices[0], completion.usage
    calls = [call.to_dict(warnings=False) for call in choice.message.tool_calls or []] or None
    reply = Reply(content=choice.message.content or "", tool_calls=calls, finish_reason=choice.finish_reason or "stop")
    return reply, Tokens.model_validate(usage.to_dict(exclude_none=True, warnings=False) if usage else {})


def _error(code: str, message: str) -> Error:
    return Error(message=message, type="server_error", code=code)
