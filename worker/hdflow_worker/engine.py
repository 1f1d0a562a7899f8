"""The client for an OpenAI-compatible engine."""

import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from hdflow.errors import JobError, Outage
from hdflow.result import Tokens
from hdflow_worker.connections import FAILED, PROBE, named, session
from hdflow_worker.reasoning.runtime.ports import Chunk, Transient

ASSUMED_CONTEXT_LENGTH = 8192
ASSUMED_BYTES_PER_TOKEN = 3
# An engine on a CPU is silent for minutes while it reads a batch of prompts.
SILENCE_TIMEOUT_S = 900
TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum model length|max_model_len", re.IGNORECASE)


@dataclass(frozen=True)
class Served:
    """What the engine says of its model."""

    name: str
    context_length: int
    streaming: dict[str, Any]
    """The request fields that make this engine stream, and count tokens as it goes if it can."""


class Engine:
    def __init__(
        self, url: str, model: str | None = None, api_key: str | None = None, context_length: int | None = None
    ) -> None:
        self._url = url.rstrip("/")
        self._root = self._url.removesuffix("/v1")
        self._model = model
        self._context_length = context_length
        self._served: Served | None = None
        self._http = session(url, api_key, SILENCE_TIMEOUT_S)

    async def aclose(self) -> None:
        await self._http.close()

    async def unready(self) -> str | None:
        try:
            self._served = await self._discover()
        except Outage as outage:
            return str(outage)
        return None

    async def context_length(self) -> int:
        return (await self._serving()).context_length

    async def count_tokens(self, text: str) -> int:
        """Exact where the engine has `/tokenize`, whose field is `prompt` in vLLM and `content` in llama.cpp."""
        body = {"model": (await self._serving()).name, "prompt": text, "content": text}
        try:
            async with self._http.post(f"{self._root}/tokenize", json=body, raise_for_status=True) as response:
                return len(from_json(await response.read())["tokens"])
        except (*FAILED, ValueError, KeyError):
            return len(text.encode()) // ASSUMED_BYTES_PER_TOKEN

    async def stream(self, stage: str, request: dict[str, Any]) -> AsyncGenerator[Chunk, None]:
        served = await self._serving()
        body = {**request, "model": served.name, **served.streaming}
        finished = False
        try:
            async with self._http.post(
                f"{self._url}/chat/completions", json=body, headers={"X-HDFlow-Stage": stage}
            ) as response:
                if not response.ok:
                    raise _refusal(response.status, await response.read())
                async for line in response.content:
                    if line.startswith(b"data:") and (data := line[5:].strip()) not in (b"", b"[DONE]"):
                        chunk = _chunk(data)
                        finished = finished or chunk.finish_reason is not None
                        yield chunk
        except (*FAILED, ValueError) as error:
            raise Transient("engine_error", f"The call to the engine failed: {named(error)}.") from error
        if not finished:
            raise Transient("engine_error", "The engine's reply was cut off.")

    async def _serving(self) -> Served:
        self._served = self._served or await self._discover()
        return self._served

    async def _discover(self) -> Served:
        try:
            async with self._http.get(f"{self._url}/models", timeout=PROBE) as response:
                if not response.ok:
                    raise Outage("engine_error", f"The engine answers {response.status} when asked for its models.")
                cards = {card["id"]: card for card in from_json(await response.read())["data"]}
            first = next(iter(cards))
        except FAILED as error:
            raise Outage("engine_error", f"The engine cannot be reached: {named(error)}.") from error
        except (ValueError, KeyError, TypeError, StopIteration) as error:
            raise Outage("engine_error", "The engine lists no model. Does its URL end in /v1?") from error
        name = self._model or first
        # Some engines answer to names that they do not list.
        card = cards.get(name, cards[first])
        streaming: dict[str, Any] = {"stream": True, "stream_options": {"include_usage": True}}
        if card.get("owned_by") == "llamacpp":
            streaming["timings_per_token"] = True
        elif "max_model_len" in card:
            streaming["stream_options"]["continuous_usage_stats"] = True
        stated = card.get("max_model_len") or card.get("context_length") or (card.get("meta") or {}).get("n_ctx")
        return Served(name, self._context_length or stated or ASSUMED_CONTEXT_LENGTH, streaming)


def _refusal(status: int, data: bytes) -> JobError:
    body = data.decode(errors="replace")
    message = f"The engine answered {status}: {body[:1000]}"
    if status in (400, 413, 422):
        if TOO_LONG.search(body):
            return JobError("context_length_exceeded", message, "problem")
        return JobError("engine_rejected", message)
    retryable = status in (408, 429) or status >= 500
    return (Transient if retryable else JobError)("engine_error", message)


def _chunk(data: bytes) -> Chunk:
    body = from_json(data)
    if error := body.get("error"):
        code = error.get("code") if isinstance(error, dict) else None
        raise _refusal(code if isinstance(code, int) else 500, data)
    choice = (body.get("choices") or [{}])[0]
    delta = choice.get("delta") or {}
    return Chunk(
        text=delta.get("content") or "",
        reasoning=delta.get("reasoning") or delta.get("reasoning_content") or "",
        tool_calls=delta.get("tool_calls") or None,
        finish_reason=choice.get("finish_reason"),
        usage=_usage(body),
    )


def _usage(body: dict[str, Any]) -> Tokens | None:
    if usage := body.get("usage"):
        return Tokens(
            prompt_tokens=usage.get("prompt_tokens") or 0,
            completion_tokens=usage.get("completion_tokens") or 0,
            cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        )
    if timings := body.get("timings"):
        cached = timings.get("cache_n", 0)
        return Tokens(
            prompt_tokens=cached + timings["prompt_n"], completion_tokens=timings["predicted_n"], cached_tokens=cached
        )
    return None
