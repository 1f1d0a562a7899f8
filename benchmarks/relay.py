"""The streamed tokens a second that one worker relays, against a bare aiohttp loop that only parses the chunks.

    python benchmarks/relay.py [--streams 32] [--tokens 8000] [--rounds 3]

The mock engine writes each token apart, as a GPU does, and then each reply at once, as a worker that has fallen behind
finds it. The mock shares the machine, so a rate is for a second of the reader's own processor time.
Exits with 1 if the worker has under half of the loop's rate.
"""

import argparse
import asyncio
import json
import statistics
import sys
import time

import aiohttp
import rig
from mock_engine import tokens

LEAST_RATIO = 0.5
PACES = {"token by token": 1e-9, "all at once": 0}
QUESTION = {"messages": [{"role": "user", "content": "Count."}], "stream": True}
AS_A_WORKER_ASKS = {"stream_options": {"include_usage": True, "continuous_usage_stats": True}}


async def read(http: aiohttp.ClientSession, url: str, body: dict[str, object]) -> str:
    pieces = []
    async with http.post(f"{url}/chat/completions", json=body) as response:
        async for line in response.content:
            if line.startswith(b"data: {"):
                pieces += [choice["delta"].get("content") or "" for choice in json.loads(line[6:])["choices"]]
    return "".join(pieces)


async def rates(engine_url: str, service: rig.Service, args: argparse.Namespace) -> tuple[float, float]:
    """The bare loop's and the worker's."""

    async def read_all(url: str, fields: dict[str, object]) -> None:
        body = QUESTION | fields | {"max_tokens": args.tokens}
        texts = await asyncio.gather(*(read(http, url, body) for _ in range(args.streams)))
        assert set(texts) == {"".join(tokens(args.tokens))}, "a reply did not arrive whole"

    async with rig.session(rig.KEY) as http:
        started = time.process_time()
        await read_all(engine_url, AS_A_WORKER_ASKS)
        bare_s, started = time.process_time() - started, rig.cpu_s(service.worker)
        await read_all(f"{service.gateway.url}/v1", {"model": "hdflow-direct"})
        worker_s = rig.cpu_s(service.worker) - started
    return args.streams * args.tokens / bare_s, args.streams * args.tokens / worker_s


def main() -> int:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("--streams", type=int, default=32)
    parser.add_argument("--tokens", type=int, default=8000, help="in each reply")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    room = {"concurrency": 2 * args.streams, "max_open_jobs": 2 * args.streams}
    print(f"{'tokens a second':16} {'bare loop':>10} {'worker':>10} {'ratio':>6}")
    ratios = []
    for pace, token_s in PACES.items():
        with rig.mock_engine(token_s) as engine_url, rig.service(engine_url, **room) as service:
            rounds = [asyncio.run(rates(engine_url, service, args)) for _ in range(args.rounds)]
        bare, worker = map(statistics.median, zip(*rounds, strict=True))
        ratios.append(statistics.median(ours / theirs for theirs, ours in rounds))
        print(f"{pace:16} {bare:10,.0f} {worker:10,.0f} {ratios[-1]:6.2f}")
    return 0 if min(ratios) >= LEAST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
