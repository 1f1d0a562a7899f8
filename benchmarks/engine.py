"""Generation through the whole embedded service, against the same llama.cpp called directly.

    python benchmarks/engine.py [--model NAME] [--tokens 128] [--rounds 5]

The service streams every token through worker, Redis and gateway, and the bare engine sends one reply at the end, so
this is the service's worst case. They take turns within one run, on one engine, so a change in the machine's load
falls on both. Exits with 1 below the pass mark.
"""

import argparse
import secrets
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from tempfile import TemporaryDirectory

import httpx

from hdflow import AsyncClient
from hdflow.events import Ended
from hdflow_cli.local.plan import planned
from hdflow_cli.local.stack import Stack
from hdflow_cli.settings import DEFAULT_MODELS

PROMPT = "Write a long story about a lighthouse keeper, in at least ten chapters."
LEAST_RATIO = 0.9


async def tokens_per_s(generate: Callable[[], Awaitable[int]]) -> float:
    started_at = time.perf_counter()
    return await generate() / (time.perf_counter() - started_at)


async def compare(client: AsyncClient, engine: httpx.AsyncClient, tokens: int, rounds: int) -> float:
    async def bare() -> int:
        body = {"messages": [{"role": "user", "content": PROMPT}], "max_tokens": tokens, "temperature": 0}
        response = await engine.post("/v1/chat/completions", json=body)
        return int(response.raise_for_status().json()["usage"]["completion_tokens"])

    async def served() -> int:
        events = client.stream(PROMPT, mode="direct", max_tokens=tokens, seed=0)
        [result] = [event.result async for event in events if isinstance(event, Ended)]
        return result.usage.completion_tokens

    # The first calls read the prompt into the engine's cache.
    print(f"generated tokens: {await bare()} bare, {await served()} served")
    print("round  bare tokens/s  served tokens/s  ratio")
    ratios = []
    for number in range(1, rounds + 1):
        rates = {way: await tokens_per_s(way) for way in ((bare, served) if number % 2 else (served, bare))}
        ratios.append(rates[served] / rates[bare])
        print(f"{number:5}  {rates[bare]:13.1f}  {rates[served]:15.1f}  {ratios[-1]:5.2f}")
    return statistics.median(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default=DEFAULT_MODELS["llama.cpp"])
    parser.add_argument("--engine-args")
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    ratios = []

    async def measure() -> None:
        assert plan.engine
        await stack.until_ready()
        headers = {"Authorization": f"Bearer {plan.engine.api_key}"}
        async with (
            AsyncClient(stack.url, key) as client,
            httpx.AsyncClient(base_url=plan.engine.url, headers=headers, timeout=None) as engine,
        ):
            ratios.append(await compare(client, engine, arguments.tokens, arguments.rounds))

    key = secrets.token_urlsafe()
    with TemporaryDirectory() as folder:
        own = {"data_dir": folder, "host": "127.0.0.1", "port": 0, "api_keys": key}
        with planned(vars(arguments) | own, private=True) as plan:
            stack = Stack(plan)
            if signal := stack.run(measure):
                sys.exit(128 + signal)
    print(f"median ratio: {ratios[0]:.2f} (pass mark: at least {LEAST_RATIO})")
    sys.exit(ratios[0] < LEAST_RATIO)


if __name__ == "__main__":
    main()
