"""An engine that answers as vLLM does and does no work, so that what is measured through it is overhead.

    python benchmarks/mock_engine.py PORT [--token-s 0] [--slots N]

A reply has `max_tokens` tokens, of which the last is the answer.
"""

import argparse
import asyncio
import functools
import json
from typing import Any

import uvicorn
from starlette.types import Receive, Scope, Send

MODEL = "mock"
ANSWER = "forty-two"
PROMPT_TOKENS = 20
MODELS = {"object": "list", "data": [{"id": MODEL, "object": "model", "owned_by": "vllm", "max_model_len": 2**20}]}


def tokens(count: int) -> list[str]:
    return [*(f" word{number}" for number in range(count - 1)), f"\nFINAL ANSWER: {ANSWER}"]


def reply(kind: str, choices: list[dict[str, Any]], counted: int | None) -> bytes:
    body = {"id": "chatcmpl-0", "object": kind, "created": 0, "model": MODEL, "choices": choices}
    if counted is not None:
        body["usage"] = {
            "prompt_tokens": PROMPT_TOKENS,
            "completion_tokens": counted,
            "total_tokens": PROMPT_TOKENS + counted,
        }
    return json.dumps(body).encode()


@functools.cache
def whole(count: int) -> bytes:
    message = {"role": "assistant", "content": "".join(tokens(count))}
    return reply("chat.completion", [{"index": 0, "message": message, "finish_reason": "stop"}], count)


@functools.cache
def events(count: int, include_usage: bool = False, continuous_usage_stats: bool = False) -> list[bytes]:
    def event(choices: list[dict[str, Any]], counted: int | None) -> bytes:
        return b"data: %b\n\n" % reply("chat.completion.chunk", choices, counted)

    deltas = [{"role": "assistant", "content": ""}, *({"content": token} for token in tokens(count))]
    parts = [
        event(
            [{"index": 0, "delta": delta, "finish_reason": "stop" if number == count else None}],
            number if continuous_usage_stats else None,
        )
        for number, delta in enumerate(deltas)
    ]
    parts[-1] += (event([], count) if include_usage else b"") + b"data: [DONE]\n\n"
    return parts


async def serve(token_s: float, slots: asyncio.Semaphore | None, scope: Scope, receive: Receive, send: Send) -> None:
    async def answer(content_type: bytes, parts: list[bytes]) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", content_type)]})
        for part in parts[:-1]:
            await send({"type": "http.response.body", "body": part, "more_body": True})
            await asyncio.sleep(token_s)
        await send({"type": "http.response.body", "body": parts[-1]})

    if scope["method"] == "GET":
        return await answer(b"application/json", [json.dumps(MODELS).encode()])
    body = b""
    while (message := await receive()).get("more_body"):
        body += message["body"]
    if message["type"] == "http.disconnect":
        return None
    request = json.loads(body + message["body"])
    count = request["max_tokens"]

    async def generate() -> None:
        if request.get("stream"):
            parts = events(count, **request.get("stream_options", {}))
            return await answer(b"text/event-stream", parts if token_s else [b"".join(parts)])
        await asyncio.sleep(count * token_s)
        return await answer(b"application/json", [whole(count)])

    async def generate_in_turn(slots: asyncio.Semaphore) -> None:
        async with slots:
            await generate()

    if slots is None:
        return await generate()
    generating = asyncio.create_task(generate_in_turn(slots))
    await receive()  # Returns when the reply has been sent, or the caller has left.
    generating.cancel()
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("port", type=int)
    parser.add_argument("--token-s", type=float, default=0, help="the time for each token")
    parser.add_argument("--slots", type=int, help="replies at once; other requests wait their turn")
    args = parser.parse_args()
    app = functools.partial(serve, args.token_s, args.slots and asyncio.Semaphore(args.slots))
    uvicorn.run(app, port=args.port, interface="asgi3", lifespan="off", log_level="error", timeout_graceful_shutdown=1)


if __name__ == "__main__":
    main()
