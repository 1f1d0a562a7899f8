"""What jobs take in Redis, and what happens when it has too little."""

import random

from hdflow.store import keys
from tests.support import RedisServer, metric

PROBLEM = f"Which is the largest of these? {random.Random(0).randbytes(10_000).hex(' ', 4)[:20_000]}"


def test_a_long_problem_is_stored_once_and_is_in_each_prompt_of_the_trace(make_stack):
    stack = make_stack(engine_context=10**6)
    stack.engine.script(default=lambda _: f"FINAL ANSWER: {len(stack.engine.requests)}")
    result = stack.client.solve(PROBLEM, mode="eop", options={"trials": 8, "python": False})

    trace = stack.http.get(f"/solve/{result.id}/trace")
    prompts = [event["messages"] for event in trace.json()["events"] if event["type"] == "call"]
    assert sorted(prompts, key=str) == sorted((each.body["messages"] for each in stack.engine.requests), key=str)
    assert trace.text.count(PROBLEM) >= 16
    assert sum(stack.redis.memory_usage(key, 0) or 0 for key in keys.of_jobs(result.id)) < len(trace.content) / 5


def test_jobs_are_refused_while_there_is_still_room_to_end_those_accepted(make_stack, tmp_path, caplog):
    # Latency tracking takes 24 KB at each command's first use, which would outweigh the jobs in so small a Redis.
    with RedisServer(tmp_path, "--appendonly", "no", "--latency-tracking", "no") as server:
        stack = make_stack(redis_url=server.url, workers=0)
        most = stack.redis.info("memory")["used_memory"] + 2**21
        stack.redis.config_set("maxmemory", most)
        job, accepted = {"problem": PROBLEM, "mode": "hybrid", "background": True}, []
        while (response := stack.http.post("/solve", json=job)).is_success:
            accepted.append(response.json()["id"])

        assert (response.status_code, response.headers["retry-after"]) == (503, "5")
        assert "short of memory" in response.json()["error"]["message"]
        assert "short of memory" in stack.http.get("/readyz").json()["error"]["message"]
        assert "short of memory" in caplog.text
        assert metric(stack.url, "hdflow_redis_memory_short") == 1

        stack.add_worker(concurrency=1)
        assert {list(stack.client.events(id))[-1].result.answer for id in accepted} == {"42"}
        assert stack.redis.info("memory")["used_memory"] < most
        stack.redis.config_set("maxmemory", 2 * most)
        assert stack.client.solve(PROBLEM, mode="fast").answer == "42"
        stack.workers[0].stop()
