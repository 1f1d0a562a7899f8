"""A gateway's memory while it holds many streams open, each of which is being written to.

    python benchmarks/streams.py [--streams 1000] [--tokens 30]

Each is a chat completion in mode `direct`, from a mock engine that writes a token a second. Exits with 1 unless all
were open at once, each had its whole text, and the gateway's resident memory stayed under the pass mark.
"""

import argparse
import asyncio
import json
import sys
from collections import Counter

import aiohttp
import psutil
import rig
from mock_engine import tokens

from hdflow_cli.server import allow_many_connections

MOST_MB = 300
TOKEN_S = 1


async def read_stream(http: aiohttp.ClientSession, url: str, count: int, streams: Counter) -> None:
    """A stream counts as open from its first token."""
    body = {"model": "hdflow-direct", "messages": [{"role": "user", "content": "Count."}], "max_tokens": count}
    text = ""
    async with http.post(url, json=body | {"stream": True}) as response:
        async for line in response.content:
            if line.startswith(b"data: {") and (piece := json.loads(line[6:])["choices"][0]["delta"].get("content")):
                streams["open"] += not text
                streams["most open"] = max(streams["most open"], streams["open"])
                text += piece
    streams["open"] -= 1
    streams["whole"] += text == "".join(tokens(count))


async def hold(service: rig.Service, args: argparse.Namespace) -> tuple[Counter, dict[str, list[float]]]:
    """The counts of streams, and each role's memory in MB, ten times a second."""
    streams: Counter = Counter()
    processes = {name: psutil.Process(getattr(service, name).child.pid) for name in ("gateway", "worker", "redis")}
    memory: dict[str, list[float]] = {name: [] for name in processes}
    url = f"{service.gateway.url}/v1/chat/completions"
    async with rig.session(rig.KEY) as http:
        reading = asyncio.gather(*(read_stream(http, url, args.tokens, streams) for _ in range(args.streams)))
        while not reading.done():
            for name, process in processes.items():
                memory[name].append(process.memory_info().rss / 1e6)
            await asyncio.sleep(0.1)
        await reading
    return streams, memory


def main() -> int:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--tokens", type=int, default=30, help="in each reply")
    args = parser.parse_args()
    allow_many_connections()
    room = {"concurrency": args.streams, "max_open_jobs": args.streams}
    with rig.mock_engine(TOKEN_S) as engine_url, rig.service(engine_url, **room) as service:
        streams, memory = asyncio.run(hold(service, args))

    print(f"{'MB':8} {'at rest':>8} {'at most':>8}")
    for name, samples in memory.items():
        print(f"{name:8} {samples[0]:8.0f} {max(samples):8.0f}")
    print(f"of {args.streams} streams, {streams['most open']} were open at once, and {streams['whole']} were whole")
    most_mb = max(memory["gateway"])
    print(f"gateway: {most_mb:.0f} MB, {most_mb / MOST_MB:.2f} of the pass mark of {MOST_MB} MB")
    return 0 if most_mb < MOST_MB and streams["most open"] == streams["whole"] == args.streams else 1


if __name__ == "__main__":
    sys.exit(main())
