"""The time to a chat completion's first token through the service, against the same engine called directly.

    python benchmarks/first_token.py [--rounds 200]

Gateway, worker and Redis are real processes on loopback, and the model is the tests' scripted engine. Each time runs
from sending the request to reading the first chunk that has text, so it includes the queue. The ways take turns within
one run, so a change in the machine's load falls on all. Exits with 1 if a median is more than 20 ms after the engine's.
"""

import json
import statistics
import sys
import time

import httpx
import rig
from httpx_sse import connect_sse

from tests.support import Reply, ScriptedEngine

MOST_MS = 20
WARM_UP_ROUNDS = 3
FIRST_TOKEN = "Six"
# It goes on for 120 ms after the first token, so a service that held the reply back would fail.
REPLY = Reply(f"{FIRST_TOKEN} sevens are 42.\nFINAL ANSWER: 42", delay_s=0.02)


def first_token_ms(http: httpx.Client, url: str, model: str) -> float:
    body = {"model": model, "messages": [{"role": "user", "content": "What is 6 times 7?"}], "stream": True}
    started_at = time.perf_counter()
    with connect_sse(http, "POST", f"{url}/chat/completions", json=body) as source:
        arrivals = [(time.perf_counter(), event.data) for event in source.iter_sse()]
    if not arrivals or arrivals.pop()[1] != "[DONE]":
        raise RuntimeError(f"the stream from {model} did not end well: {arrivals}")
    for arrived_at, data in arrivals:
        delta = json.loads(data)["choices"][0]["delta"]
        if FIRST_TOKEN in (delta.get("content") or delta.get("reasoning") or ""):
            return (arrived_at - started_at) * 1000
    raise RuntimeError(f"the stream from {model} had no token")


def main() -> int:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=200, help="each is one request to each model")
    rounds = parser.parse_args().rounds
    http = httpx.Client(headers={"Authorization": f"Bearer {rig.KEY}"}, timeout=60, trust_env=False)
    with http, ScriptedEngine() as engine, rig.service(engine.url) as service:
        engine.script(default=REPLY)
        url = f"{service.gateway.url}/v1"
        urls = {"engine": engine.url, "hdflow-direct": url, "hdflow-fast": url}
        rows = [
            {model: first_token_ms(http, urls[model], model) for model in urls} for _ in range(-WARM_UP_ROUNDS, rounds)
        ]

    times = {model: sorted(row[model] for row in rows[WARM_UP_ROUNDS:]) for model in urls}
    added_ms = {model: statistics.median(times[model]) - statistics.median(times["engine"]) for model in urls}
    print(f"{'first token, ms':16} {'median':>7} {'p95':>7} {'median after the engine':>24}")
    for model, ms in times.items():
        print(f"{model:16} {statistics.median(ms):7.1f} {ms[len(ms) * 95 // 100]:7.1f} {added_ms[model]:24.1f}")
    print(f"{rounds} rounds; pass mark: at most {MOST_MS} ms after the engine")
    return 0 if max(added_ms.values()) <= MOST_MS else 1


if __name__ == "__main__":
    sys.exit(main())
