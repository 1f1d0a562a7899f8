"""Jobs outlast whatever happens to Redis, or to their gateway."""

import asyncio
import sys

import pytest

from hdflow_service import follower
from tests.support import Process, RedisServer, Reply, eventually, eventually_async, free_port, read_sse

STREAM = {"problem": "What is 6 times 7?", "mode": "fast", "stream": True}
STALLING = Reply("one two three four\nFINAL ANSWER: 42", stall_after=2)


@pytest.fixture
def own_redis(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


def text_of(events):
    return "".join(body["text"] for _, kind, body in events if kind == "delta")


def test_both_roles_start_without_redis_and_say_so(make_stack, own_redis):
    own_redis.kill()
    stack = make_stack(redis_url=own_redis.url)
    for role in (stack.gateways[0], stack.workers[0]):
        assert [stack.http.get(f"{role.url}/{path}").status_code for path in ("healthz", "metrics")] == [200, 200]
        response = stack.http.get(f"{role.url}/readyz")
        assert (response.status_code, "Redis" in response.json()["error"]["message"]) == (503, True)
    response = stack.http.post("/solve", json=STREAM)
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")

    own_redis.start()
    assert stack.client.solve("What is 6 times 7?", mode="fast").answer == "42"


def test_a_stream_loses_nothing_while_redis_restarts(make_stack, own_redis):
    stack = make_stack(redis_url=own_redis.url)
    stack.engine.script(fast=STALLING)
    events = []
    with stack.http.stream("POST", "/solve", json=STREAM) as response:
        for event in read_sse(response):
            events.append(event)
            if event[2].get("text", "").endswith(" two"):
                own_redis.kill()
                stack.engine.release()
                eventually(lambda: stack.engine.requests[0].finished)
                own_redis.start()
    assert (text_of(events), events[-1][2]["result"]["answer"]) == (STALLING.text, "42")
    assert stack.engine.stages == ["fast"]


def test_a_follower_that_falls_behind_catches_up(stack, monkeypatch):
    monkeypatch.setattr(follower, "MOST_BUFFERED_EVENTS", -1)  # Every push overflows.
    stack.engine.script(fast=Reply(STALLING.text, delay_s=0.01))
    with stack.http.stream("POST", "/solve", json=STREAM) as response:
        assert text_of(read_sse(response)) == STALLING.text


def test_a_caller_is_told_when_redis_has_lost_its_job(make_stack, own_redis):
    stack = make_stack(redis_url=own_redis.url, workers=0)
    with stack.http.stream("POST", "/solve", json=STREAM) as response:
        stack.redis.flushall()
        own_redis.kill()
        own_redis.start()
        [(_, kind, body)] = read_sse(response)
    assert (kind, body["error"]["code"]) == ("error", "job_lost")


async def test_a_caller_does_not_wait_for_redis_past_the_deadline(make_stack, own_redis, monkeypatch):
    monkeypatch.setattr(follower, "PATIENCE_S", 0)
    stack = make_stack(redis_url=own_redis.url, workers=0)
    async with stack.async_http() as http:
        waiting = asyncio.create_task(http.post("/solve", json={"problem": "x", "timeout_s": 1}))
        [key] = await asyncio.to_thread(eventually, lambda: stack.redis.keys("hdflow:job:*"))
        own_redis.kill()
        response = await waiting
    assert (response.status_code, response.headers["x-hdflow-id"]) == (503, key.rpartition(":")[2])


def test_a_full_redis_refuses_new_jobs_and_finishes_the_rest(make_stack, own_redis):
    stack = make_stack(redis_url=own_redis.url, workers=0)
    job = stack.client.submit("What is 6 times 7?", mode="fast")
    stack.redis.config_set("maxmemory", 1)
    assert stack.http.post("/solve", json=STREAM).status_code == 503
    stack.add_worker()
    assert list(stack.client.events(job.id))[-1].result.answer == "42"


async def test_a_gateway_that_shuts_down_tells_its_callers_where_their_jobs_go_on(stack):
    stack.engine.script(fast=STALLING)
    port, env = free_port(), {"HDFLOW_REDIS_URL": stack.redis_url, "HDFLOW_SHUTDOWN_S": 0}
    with Process([sys.executable, "-m", "hdflow_cli", "gateway", "--port", port], port, env) as leaving:
        async with stack.async_http() as http:
            posts = [http.post(f"{leaving.url}/solve", json=STREAM | {"stream": stream}) for stream in (False, True)]
            responses = asyncio.gather(*posts)
            await eventually_async(lambda: len(stack.engine.stalled) == 2)
            leaving.child.terminate()
            waiting, streaming = await responses
        assert leaving.child.wait() == 0

    *_, (_, kind, body) = read_sse(streaming)
    assert (kind, body["error"]["code"]) == ("error", "shutting_down")
    assert (waiting.status_code, waiting.json()["error"]["code"]) == (503, "shutting_down")
    stack.engine.release()
    for response in (waiting, streaming):
        assert list(stack.client.events(response.headers["x-hdflow-id"]))[-1].result.answer == "42"
