"""An engine's generated tokens a second through one worker, against the same engine driven directly.

    python benchmarks/throughput.py [--model-url http://127.0.0.1:8080/v1] [--callers 24] [--seconds 160]

The engine is vLLM, with nothing else to do; without --model-url, a mock stands in for it. Each caller sends its next
request when its last is answered. Every run has the same number of requests and the same lengths of reply, and no two
prompts begin alike, so none gains from the prefix cache. The runs go directly, through the service twice, and directly
again, so that a drift in the machine's speed falls on both. The service is in mode `direct`, and streams every token
from the engine, while a direct caller takes its reply in one piece. Exits with 1 below the pass mark.
"""

import argparse
import asyncio
import os
import secrets
import sys
import time
from contextlib import nullcontext
from typing import NamedTuple

import rig

LEAST_RATIO = 0.9
MOCK_TOKEN_S = 0.02


class Way(NamedTuple):
    url: str
    key: str | None
    model: str


class Run(NamedTuple):
    tokens: int
    seconds: float


async def drive(way: Way, lengths: list[int], callers: int) -> Run:
    async def ask(length: int) -> int:
        messages = [{"role": "user", "content": f"{secrets.randbelow(10**6):06}: tell a story."}]
        body = {"model": way.model, "messages": messages, "max_tokens": length, "ignore_eos": True, "temperature": 0}
        async with http.post(f"{way.url}/chat/completions", json=body) as response:
            return (await response.json())["usage"]["completion_tokens"]

    async with rig.session(way.key) as http:
        began = time.perf_counter()
        return Run(sum(await rig.in_turn(ask, lengths, callers)), time.perf_counter() - began)


async def compare(engine_url: str, service_url: str, args: argparse.Namespace) -> float:
    async with rig.session(args.model_api_key) as http, http.get(f"{engine_url}/models") as response:
        model = (await response.json())["data"][0]["id"]
    ways = {
        "directly": Way(engine_url, args.model_api_key, model),
        "served": Way(service_url, rig.KEY, "hdflow-direct"),
    }

    # Replies of unlike lengths end at unlike times, so that a slow refill shows.
    wave = [args.tokens * (3 * args.callers + 2 * number) // (4 * args.callers) for number in range(args.callers)]
    await drive(ways["served"], [1] * args.callers, args.callers)
    wave_s = (await drive(ways["directly"], wave, args.callers)).seconds
    lengths = wave * max(2, round((args.seconds - wave_s) / 4 / wave_s))

    print(f"{model}: {len(lengths)} requests in each run, {args.callers} at once")
    print(f"{'':9} {'tokens':>7} {'seconds':>8} {'tokens/s':>9}")
    runs: dict[str, list[Run]] = {name: [] for name in ways}
    for name in ("directly", "served", "served", "directly"):
        runs[name].append(run := await drive(ways[name], lengths, args.callers))
        print(f"{name:9} {run.tokens:7} {run.seconds:8.1f} {run.tokens / run.seconds:9.1f}", flush=True)
    rates = {name: sum(run.tokens for run in each) / sum(run.seconds for run in each) for name, each in runs.items()}
    return rates["served"] / rates["directly"]


def main() -> int:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("--model-url", help="it ends in /v1")
    parser.add_argument("--model-api-key", default=os.environ.get("HDFLOW_MODEL_API_KEY", ""))
    parser.add_argument("--callers", type=int, default=24, help="requests that are open at once")
    parser.add_argument("--tokens", type=int, default=32, help="the mean length of a reply, at least 2")
    parser.add_argument("--seconds", type=float, default=160, help="about how long all the runs take together")
    args = parser.parse_args()
    settings = {"concurrency": args.callers, "max_open_jobs": args.callers, "model_api_key": args.model_api_key}
    engine = nullcontext(args.model_url.rstrip("/")) if args.model_url else rig.mock_engine(MOCK_TOKEN_S)
    with engine as engine_url, rig.service(engine_url, **settings) as service:
        ratio = asyncio.run(compare(engine_url, f"{service.gateway.url}/v1", args))
    print(f"through one worker: {ratio:.2f} of the engine's own tokens a second (pass mark: at least {LEAST_RATIO})")
    return 0 if ratio >= LEAST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
