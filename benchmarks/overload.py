"""How much of its capacity the service keeps when jobs arrive faster than it can do them.

    python benchmarks/overload.py [--seconds 30] [--loads 0.9 1.5 10] [--job-s 2] [--concurrency N]

The mock engine runs 4 jobs a second, and each job has `timeout_s` 5. They arrive evenly, at each multiple of that rate
in turn, each time at a new service. The worker takes as many jobs as the engine runs, or with `--concurrency` more, so
that they queue in the engine. Useful work is the successes, over those that the engine could have had by the last
ending. Exits with 1 if that is under the pass mark, a refusal lacks Retry-After, or a job is refused below capacity.
"""

import argparse
import asyncio
import statistics
import sys
import time
from typing import NamedTuple

import rig

CAPACITY, TIMEOUT_S, TOKENS = 4, 5, 10
LEAST_USEFUL = 0.9


class Ending(NamedTuple):
    status: int
    took_s: float
    has_retry_after: bool
    was_accepted: bool
    tokens: int


async def offer(url: str, rate: float, seconds: float) -> list[Ending]:
    async def ask(after_s: float) -> Ending:
        await asyncio.sleep(after_s)
        began = time.perf_counter()
        async with http.post(f"{url}/solve", json=job, raise_for_status=False) as response:
            body = await response.json()
        tokens = body.get("usage", {}).get("completion_tokens", 0)
        status = 504 if body.get("stopped_by") == "deadline" else response.status
        return Ending(status, time.perf_counter() - began, "Retry-After" in response.headers, "id" in body, tokens)

    job = {"problem": "What is 6 times 7?", "mode": "direct", "max_tokens": TOKENS, "timeout_s": TIMEOUT_S}
    async with rig.session(rig.KEY) as http:
        return await asyncio.gather(*(ask(number / rate) for number in range(round(rate * seconds))))


def passes(load: float, args: argparse.Namespace) -> bool:
    slots, rate = round(CAPACITY * args.job_s), load * CAPACITY
    with (
        rig.mock_engine(args.job_s / TOKENS, slots) as engine_url,
        rig.service(engine_url, concurrency=args.concurrency or slots) as service,
    ):
        endings = asyncio.run(offer(service.gateway.url, rate, args.seconds))
    good = [each for each in endings if each.status == 200]
    refused = [each for each in endings if not each.was_accepted]
    last_s = max(number / rate + each.took_s for number, each in enumerate(endings))
    useful = len(good) / min(len(endings), CAPACITY * last_s)
    wasted = 1 - sum(each.tokens for each in good) / sum(each.tokens for each in endings)
    dropped = sum(each.status == 503 and each.was_accepted for each in endings)
    refusal_ms = 1000 * statistics.median([each.took_s for each in refused] or [0])
    late = len(endings) - len(good) - len(refused) - dropped
    counts = f"{len(endings):8} {len(good):10} {len(refused):8} {dropped:8} {late:5}"
    print(f"{load:5g} {counts} {useful:7.0%} {wasted:14.1%} {refusal_ms:11.1f}", flush=True)
    says_when = all(each.has_retry_after for each in endings if each.status in (429, 503))
    return useful >= LEAST_USEFUL and says_when and (load >= 1 or not refused)


def main() -> int:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--loads", type=float, nargs="+", default=[0.9, 1.5, 10], help="multiples of the capacity")
    parser.add_argument("--job-s", type=float, default=2, help="the engine's time for one job")
    parser.add_argument("--concurrency", type=int, help="the worker's; by default, the engine's slots")
    args = parser.parse_args()
    print(" load  arrived  succeeded  refused  dropped  late  useful  tokens wasted  refusal ms")
    met = [passes(load, args) for load in args.loads]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
