"""Jobs run while gateways, workers, the sandbox and the engine are killed, paused and restarted, and Redis fails over.

    python benchmarks/faults.py [--jobs 20000] [--seed 0]

The roles are real processes, and the model is the tests' scripted engine. Redis is a primary, two replicas and three
Sentinels on three network namespaces. Its primary is in turn split from the other two, cut off from everything, killed,
paused and stopped, each time until the Sentinels have replaced it. The seed fixes each job and each process's order of
faults, though not how they fall together. Exits with 1 unless every accepted job succeeded, with the right answer and
exactly one result, and each fault of Redis happened.
"""

import argparse
import asyncio
import itertools
import json
import logging
import random
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import aiohttp
import redis
import rig
from machines import Machine, Machines, enter_own_network

from hdflow.store import keys
from tests.support import Process, Reply, ScriptedEngine

GATEWAYS, WORKERS = 2, 3
JOB_TIMEOUT_S = 1800
# Workers die here so often that by chance alone a job can lose the five that would mark it as their killer.
SETTINGS = {"max_tries": 20, "lease_s": 3, "concurrency": 32, "drain_s": 0.3, "shutdown_s": 1, "result_ttl_s": 86400}
# Long enough, at times, to outlast a lease and Redis's socket time-out.
FAULT_S = (0.1, 7)
# Moves the record that each ending leaves to a list that no gateway empties.
KEEP_ENDINGS = f"while redis.call('RPOPLPUSH', '{keys.TALLIES}', 'endings') do end"


@contextmanager
def suffering(fault: str, target: Process | ScriptedEngine) -> Iterator[None]:
    getattr(target, fault)()
    yield
    target.resume() if fault == "pause" else target.start()


REDIS_FAULTS: dict[str, Callable[[Machine], AbstractContextManager[None]]] = {
    "split from its replicas": Machine.split_off,
    "cut off": Machine.cut_off,
    "kill": lambda machine: suffering("kill", machine.redis),
    "pause": lambda machine: suffering("pause", machine.redis),
    "stop": lambda machine: suffering("stop", machine.redis),
}


class Cluster:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.engine = stack.enter_context(ScriptedEngine())
        self.engine.script(
            default=lambda request: Reply(
                f"FINAL ANSWER: {re.search(r'Repeat ([0-9]+)!', request.prompt)[1]}", delay_s=0.05
            ),
            verify=Reply("FINAL ASSESSMENT: YES", delay_s=0.05),
        )
        self.machines = Machines(folder, stack)
        self.processes: dict[str, Process] = {}
        settings = {"redis_url": self.machines.url, "model_url": self.engine.url, **SETTINGS}
        for role, count in (("sandbox", 1), ("gateway", GATEWAYS), ("worker", WORKERS)):
            for name in (f"{role}-{number}" for number in range(count)):
                log = stack.enter_context((folder / f"{name}.log").open("ab"))
                self.processes[name] = stack.enter_context(rig.role(role, log, **settings))
                settings["sandbox_url"] = self.processes["sandbox-0"].url
        self.gateways = [process.url for name, process in self.processes.items() if name.startswith("gateway")]

    @property
    def store(self) -> redis.Redis:
        return self.machines.primary.redis.client


class Run:
    def __init__(self, cluster: Cluster, args: argparse.Namespace) -> None:
        self.cluster, self.args = cluster, args
        self.faults: Counter = Counter()
        self.problems: list[str] = []
        self.accepted: dict[int, set[str]] = {number: set() for number in range(args.jobs)}
        """Each id that a gateway gave for a request."""
        self._done = asyncio.Event()

    async def results(self) -> list[dict]:
        async with rig.session(None) as http, asyncio.TaskGroup() as group:
            group.create_task(self._keep_endings())
            group.create_task(self._disturb_redis())
            for name in (*self.cluster.processes, "engine"):
                group.create_task(self._disturb(name))
            results = await rig.in_turn(lambda number: self._call(http, number), self.accepted, self.args.callers)
            self._done.set()
        return results

    async def _disturb(self, name: str) -> None:
        """Does one thing after another to one process, and leaves it running."""
        rng = random.Random(f"{self.args.seed} {name}")
        while not await self._ends_within(rng.uniform(0.1, 1.9) * self.args.calm_s):
            fault = "stop" if name == "engine" else rng.choice(["kill", "pause", "stop"])
            self.faults[f"{name.partition('-')[0]} {fault}"] += 1
            with ExitStack() as ailing:
                target = self.cluster.processes.get(name, self.cluster.engine)
                await asyncio.to_thread(ailing.enter_context, suffering(fault, target))
                await self._ends_within(rng.uniform(*FAULT_S))
                await asyncio.to_thread(ailing.close)

    async def _disturb_redis(self) -> None:
        rng, machines = random.Random(f"{self.args.seed} redis"), self.cluster.machines
        for name, fault in itertools.cycle(REDIS_FAULTS.items()):
            if await self._ends_within(rng.uniform(0.5, 1.5) * self.args.redis_calm_s):
                return
            self.faults[f"failover: primary {name}"] += 1
            with ExitStack() as ailing:
                await asyncio.to_thread(ailing.enter_context, fault(machines.primary))
                await asyncio.to_thread(machines.until_replaced)
                await self._ends_within(rng.uniform(*FAULT_S))
                await asyncio.to_thread(ailing.close)
            await asyncio.to_thread(machines.until_whole)

    async def _keep_endings(self) -> None:
        while not await self._ends_within(0.5):
            with suppress(redis.RedisError):
                await asyncio.to_thread(self.cluster.store.eval, KEEP_ENDINGS, 0)

    async def _ends_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._done.wait(), seconds)
        return self._done.is_set()

    async def _call(self, http: aiohttp.ClientSession, number: int) -> dict:
        """Sees one job through as a careful application does: it retries with its key, and resumes a stream."""
        rng = random.Random(f"{self.args.seed} {number}")
        delivery = rng.choice([{}, {"stream": True}, {"background": True}])
        checked = {"mode": "hybrid", "check": f"def check(answer):\n    return answer == '{number}'"}
        [way] = rng.choices([{"mode": "direct"}, {"mode": "fast"}, {"mode": "hybrid"}, checked], [8, 8, 3, 1])
        body = {"problem": f"Repeat {number}!", "timeout_s": JOB_TIMEOUT_S, **delivery, **way}
        if number % 1000 == 0:
            print(f"job {number} begins, after {self.faults.total()} faults", file=sys.stderr)
        events, last_event = None, 0
        while True:
            gateway = rng.choice(self.cluster.gateways)
            if events:
                headers = {"Last-Event-ID": str(last_event)}
                request = http.get(gateway + events, headers=headers, raise_for_status=False)
            else:
                headers = {"Idempotency-Key": str(number)}
                request = http.post(f"{gateway}/solve", json=body, headers=headers, raise_for_status=False)
            with suppress(aiohttp.ClientError):
                async with request as response:
                    if response.ok:
                        self.accepted[number].add(response.headers["x-hdflow-id"])
                    if response.status == 202 or response.content_type == "text/event-stream":
                        events = f"/solve/{response.headers['x-hdflow-id']}/events"
                    elif response.status != 503:
                        return await response.json()
                    if response.status == 202:
                        continue
                    while response.ok and (frame := await response.content.readuntil(b"\n\n")).endswith(b"\n\n"):
                        event = dict(line.split(": ", 1) for line in frame.decode().strip().splitlines())
                        if event.get("event") == "result":
                            return json.loads(event["data"])["result"]
                        if "id" in event:
                            if int(event["id"]) <= last_event:
                                self.problems.append(f"job {number}: event {event['id']} came after {last_event}")
                            last_event = int(event["id"])
            await asyncio.sleep(0.2)


async def audit(run: Run, results: list[dict]) -> Counter:
    """Compares what the callers were told with what the last primary holds."""
    cluster, problems, counts = run.cluster, run.problems, Counter()
    cluster.store.eval(KEEP_ENDINGS, 0)
    endings = Counter(json.loads(tally)["id"] for tally in cluster.store.lrange("endings", 0, -1))

    async def examine(number: int) -> None:
        result = results[number]
        counts["accepted"] += len(run.accepted[number])
        if (result.get("status"), result.get("answer")) != ("succeeded", str(number)):
            return problems.append(f"job {number} came to {result}")
        async with http.get(f"{cluster.gateways[0]}/solve/{result['id']}/trace", raise_for_status=False) as response:
            if not response.ok:
                return problems.append(f"job {number} cannot be read: {await response.text()}")
            events = (await response.json())["events"]
        calls = [event for event in events if event["type"] == "call"]
        finished = [call["key"] for call in calls if call["finish_reason"] != "aborted"]
        promises = {
            "was accepted once": run.accepted[number] == {result["id"]},
            "ended once": endings[result["id"]] == 1,
            "stored what its caller was told": events[-1].get("result") == result,
            "repeated no stored call": len(finished) == len(set(finished)),
            "counted its calls": sum(c["usage"]["total_tokens"] for c in calls) == result["usage"]["total_tokens"],
        }
        problems.extend(f"job {number}: not true that it {promise}" for promise, kept in promises.items() if not kept)
        counts["succeeded"] += 1
        counts["with exactly one result"] += promises["ended once"]
        counts["started more than once"] += sum(event["type"] == "started" for event in events) > 1
        counts["model calls in the traces"] += len(finished)
        return None

    rig.until_ok(f"{cluster.gateways[0]}/readyz")
    async with rig.session(None) as http:
        await rig.in_turn(examine, run.accepted, run.args.callers)
    counts["model calls that the engine finished"] = sum(request.finished for request in cluster.engine.requests)
    if (stored := len(cluster.store.keys(f"{keys.JOB}*"))) != len(results):
        problems.append(f"{len(results)} requests made {stored} jobs")
    if left := [
        key for key in (keys.PLACES, keys.LEASES, keys.PARKED, keys.DUE, keys.OPEN) if cluster.store.exists(key)
    ]:
        problems.append(f"not empty at the end: {left}")
    if spared := [name for name in REDIS_FAULTS if not run.faults[f"failover: primary {name}"]]:
        problems.append(f"the run was too short for these faults of Redis: {spared}")
    return counts


def main() -> int:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--callers", type=int, default=96, help="jobs that are open at once")
    parser.add_argument("--calm-s", type=float, default=120, help="the mean time between one process's faults")
    parser.add_argument("--redis-calm-s", type=float, default=20, help="the mean time between Redis's")
    args = parser.parse_args()
    enter_own_network()
    logging.disable(logging.CRITICAL)  # The engine's server would report each connection that a kill cuts.

    folder = Path(tempfile.mkdtemp(prefix="hdflow-faults-"))
    with ExitStack() as stack:
        run = Run(Cluster(folder, stack), args)
        began = time.monotonic()
        results = asyncio.run(run.results())
        print(f"{args.jobs} jobs and {run.faults.total()} faults in {time.monotonic() - began:.0f} s, seed {args.seed}")
        counts = asyncio.run(audit(run, results))
    for name, count in (*sorted(run.faults.items()), *counts.items()):
        print(f"{count:7} {name}")
    print(*run.problems, f"{len(run.problems)} problems. The logs are in {folder}.", sep="\n")
    return 1 if run.problems else 0


if __name__ == "__main__":
    sys.exit(main())
