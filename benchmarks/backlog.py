"""The time for each job, with a queue of one length and of ten times that, on an engine that answers at once.

    python benchmarks/backlog.py [--jobs 1000]

The worker is paused while background jobs in mode `direct` are queued, and then works them all off. The short queue
is timed before the long one and after it. Exits with 1 if a job of the long queue is past the pass mark.
"""

import asyncio
import statistics
import sys
import time
from contextlib import aclosing
from typing import NamedTuple

import rig

from hdflow.store import Store
from tests.support import metric

MOST_GROWTH = 1.25
CALLERS = 32
WARM_UP_JOBS = 100
JOB = {"problem": "What is 6 times 7?", "mode": "direct", "max_tokens": 16, "background": True}


class PerJob(NamedTuple):
    submit_ms: float
    run_ms: float
    cpu_ms: float


async def fill_and_empty(service: rig.Service, jobs: int) -> PerJob:
    async def submit(_: int) -> None:
        async with http.post(f"{service.gateway.url}/solve", json=JOB) as response:
            await response.read()

    async with rig.session(rig.KEY) as http, aclosing(Store(service.redis.url)) as store:
        began, cpu_before_s = time.perf_counter(), rig.cpu_s(*service)
        service.worker.pause()
        await rig.in_turn(submit, range(jobs), CALLERS)
        filled = time.perf_counter()
        service.worker.resume()
        # The one job that Redis offered to the paused worker may have to wait for a sweep.
        while (left := sum(await store.backlog())) > 1:
            await asyncio.sleep(0.01)
        emptied, cpu_s = time.perf_counter(), rig.cpu_s(*service) - cpu_before_s
        while sum(await store.backlog()):
            await asyncio.sleep(0.01)
    return PerJob(1000 * (filled - began) / jobs, 1000 * (emptied - filled) / (jobs - left), 1000 * cpu_s / jobs)


def main() -> int:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1000, help="in the short queue")
    short = parser.parse_args().jobs
    lengths = (WARM_UP_JOBS, short, 10 * short, short)
    room = {"max_open_jobs": max(lengths), "max_queue_depth": max(lengths)}
    with rig.mock_engine() as engine_url, rig.service(engine_url, **room) as service:
        _, before, long, after = (asyncio.run(fill_and_empty(service, jobs)) for jobs in lengths)
        succeeded = metric(service.gateway.url, "hdflow_requests_total", status="succeeded")

    print(f"{'queued':>7} {'submit ms':>10} {'run ms':>7} {'CPU ms':>7}")
    for jobs, each in zip(lengths[1:], (before, long, after), strict=True):
        print(f"{jobs:7} {each.submit_ms:10.2f} {each.run_ms:7.2f} {each.cpu_ms:7.2f}")
    print(f"{succeeded:.0f} of {sum(lengths)} jobs succeeded")
    growth = (long.submit_ms + long.run_ms) / statistics.mean(each.submit_ms + each.run_ms for each in (before, after))
    print(f"time for each job with ten times the queue: {growth:.2f} times as long (pass mark: at most {MOST_GROWTH})")
    return 0 if growth <= MOST_GROWTH and succeeded == sum(lengths) else 1


if __name__ == "__main__":
    sys.exit(main())
