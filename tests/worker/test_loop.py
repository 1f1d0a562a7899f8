"""Which jobs a worker takes, and what becomes of them when it, or what it needs, goes away."""

import asyncio
import gc
import sys
import weakref

import pytest

import hdflow
from hdflow import File
from hdflow_worker import job_run, loop
from hdflow_worker.reasoning import Solver
from hdflow_worker.reasoning.runtime import retries
from tests.support import Process, Reply, eventually, eventually_async, free_port, metric

PROBLEM = "What is 6 times 7?"
STALLED_VERDICT = Reply("Looks right. FINAL ASSESSMENT: YES", stall_after=1)


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(retries, "BACKOFF_S", 0)


def result_of(stack, job):
    return list(stack.client.events(job.id))[-1].result


def tries_of(stack, job):
    return [event.type for event in stack.client.trace(job.id).events].count("started")


def readiness(stack):
    return stack.http.get(f"{stack.workers[0].url}/readyz")


def test_waiting_callers_go_first_and_each_queue_keeps_its_order(make_stack):
    stack = make_stack(workers=0, concurrency=1)
    last = [stack.client.submit(f"background {number}", mode="direct") for number in range(3)][-1]
    for number in range(2):
        body = {"problem": f"waiting {number}", "mode": "direct", "stream": True}
        with stack.http.stream("POST", "/solve", json=body, headers={"Idempotency-Key": str(number)}):
            pass
    stack.add_worker()
    result_of(stack, last)
    order = [request.prompt for request in stack.engine.requests]
    assert order == ["waiting 0", "waiting 1", "background 0", "background 1", "background 2"]


def test_background_jobs_run_together_and_leave_room_for_a_waiting_caller(make_stack):
    stack = make_stack(concurrency=8)
    stack.engine.script(direct=Reply("slow", stall_after=0))
    jobs = [stack.client.submit(PROBLEM, mode="direct") for _ in range(10)]
    eventually(lambda: len(stack.engine.stalled) == 7)
    assert stack.client.solve(PROBLEM, mode="fast").answer == "42"
    assert stack.engine.stages.count("direct") == 7
    stack.engine.release()
    assert {result_of(stack, job).status for job in jobs} == {"succeeded"}


async def test_many_callers_on_many_workers_each_get_their_own_answer(make_stack):
    stack = make_stack(workers=2, concurrency=4)
    stack.engine.script(direct=lambda request: f"FINAL ANSWER: {request.prompt}")
    async with hdflow.AsyncClient(stack.url) as client:
        results = await asyncio.gather(*(client.solve(str(number), mode="direct") for number in range(30)))
    assert [result.answer for result in results] == [str(number) for number in range(30)]
    assert len(stack.engine.requests) == 30


def test_the_operators_token_cap_holds_where_the_request_names_none(make_stack):
    stack = make_stack(max_tokens=5)
    stack.engine.script(direct="word " * 50)
    result = stack.client.solve(PROBLEM, mode="direct")
    assert (result.usage.completion_tokens, result.stopped_by) == (5, "budget")


def test_a_killed_workers_job_is_taken_over_and_its_finished_call_is_not_paid_twice(make_stack):
    stack = make_stack(workers=0)
    stack.engine.script(verify=[STALLED_VERDICT, "FINAL ASSESSMENT: YES"])
    job, port = stack.client.submit(PROBLEM, mode="hybrid"), free_port()
    env = {"HDFLOW_REDIS_URL": stack.redis_url, "HDFLOW_MODEL_URL": stack.engine.url, "HDFLOW_LEASE_S": 4}
    env["HDFLOW_SANDBOX_URL"] = stack.sandbox_url
    with Process([sys.executable, "-m", "hdflow_cli", "worker", "--port", port], port, env) as worker:
        eventually(lambda: stack.engine.stalled and stack.client.get(job.id).usage.completion_tokens)
        worker.kill()
    stack.add_worker()

    result = result_of(stack, job)
    assert (result.answer, result.verified_by, tries_of(stack, job)) == ("42", "self", 2)
    assert stack.engine.stages == ["fast", "verify", "verify"]
    assert result.usage.by_stage["fast"] == stack.engine.requests[0].usage


def test_a_worker_that_lost_its_lease_stops_its_call(make_stack):
    stack = make_stack(lease_s=2)
    stack.engine.script(verify=[STALLED_VERDICT, "FINAL ASSESSMENT: YES"])
    job = stack.client.submit(PROBLEM, mode="hybrid")
    [stalled] = eventually(lambda: stack.engine.stalled)
    stack.redis.hdel(f"hdflow:job:{job.id}", "lease")
    eventually(lambda: stalled.disconnected)
    stack.redis.zadd("hdflow:leases", {job.id: 0})
    assert (result_of(stack, job).answer, tries_of(stack, job)) == ("42", 2)


async def test_shutdown_lets_running_jobs_finish_and_takes_no_more(make_stack):
    stack = make_stack(drain_s=60)
    stack.engine.script(verify=STALLED_VERDICT)
    running = stack.client.submit(PROBLEM, mode="hybrid")
    await eventually_async(lambda: stack.engine.stalled)
    stack.workers[0].stop(wait=False)
    await eventually_async(lambda: stack.workers[0].app.state.worker._draining)
    later = stack.client.submit(PROBLEM, mode="fast")
    stack.engine.release()
    stack.workers[0].stop()
    assert (stack.client.get(running.id).status, stack.client.get(later.id).status) == ("succeeded", "queued")


def test_what_is_left_after_the_drain_is_handed_back_with_its_tokens(make_stack):
    stack = make_stack(max_tries=1)
    stack.engine.script(verify=[STALLED_VERDICT, "FINAL ASSESSMENT: YES"])
    job = stack.http.post("/solve", json={"problem": PROBLEM, "mode": "hybrid", "stream": True, "background": True})
    job = hdflow.Result(**job.json())
    next(event for event in stack.client.events(job.id) if getattr(event, "text", "") == "Looks")
    stack.workers[0].stop()
    handed_back = stack.client.get(job.id)
    assert (handed_back.status, handed_back.usage.total_tokens) == ("queued", stack.engine.usage.total_tokens)

    stack.add_worker()
    assert result_of(stack, job).usage.total_tokens == stack.engine.usage.total_tokens
    assert stack.engine.stages == ["fast", "verify", "verify"]


@pytest.mark.parametrize(("left", "is_handed_back"), [(0, True), (8, True), (16, False)])
def test_an_answer_outlives_a_call_in_flight_that_there_are_no_tokens_to_make_again(make_stack, left, is_handed_back):
    """Four trials fail at once. Of the next three, of 16 tokens each, the first stalls and the last answers."""
    stack, endless = make_stack(call_tokens=16, lease_s=2), " ".join(map(str, range(20)))
    blanks, answered = [Reply("Hm", finish_reason="length")] * 4, "So " * 13 + "\nFINAL ANSWER: 41"
    stack.engine.script(trial=[*blanks, Reply(endless, stall_after=16 - left), endless, answered, endless])
    check = "def check(answer): return answer == '42'"
    job = stack.client.submit(PROBLEM, check=check, max_tokens=52, thinking="off", options={"python": False})
    eventually(lambda: any(event.type == "verdict" for event in stack.client.trace(job.id).events))
    if is_handed_back:
        stack.workers[0].stop()
        stack.add_worker()
    else:
        stack.redis.hdel(f"hdflow:job:{job.id}", "lease")
        stack.redis.zadd("hdflow:leases", {job.id: 0})

    result = result_of(stack, job)
    assert (result.answer, result.stopped_by, tries_of(stack, job)) == ("41", "budget", 2)
    assert result.usage.completion_tokens == 52


def test_a_worker_takes_no_job_while_its_engine_loads(make_stack):
    stack = make_stack(workers=0)
    stack.engine.loading = True
    job = stack.client.submit(PROBLEM, mode="fast")
    stack.add_worker()
    eventually(lambda: "503" in readiness(stack).json()["error"]["message"])
    assert (readiness(stack).status_code, stack.client.get(job.id).status) == (503, "queued")

    stack.engine.loading = False
    assert (result_of(stack, job).answer, tries_of(stack, job), readiness(stack).status_code) == ("42", 1, 200)


def test_an_engine_restart_hands_the_job_back_and_costs_it_no_try(make_stack):
    stack = make_stack(max_tries=1)
    stack.engine.script(verify=[STALLED_VERDICT, "FINAL ASSESSMENT: YES"])
    handbacks = metric(stack.url, "hdflow_handbacks_total", reason="engine_error")
    job = stack.client.submit(PROBLEM, mode="hybrid")
    eventually(lambda: stack.engine.stalled)
    stack.engine.stop()
    eventually(lambda: stack.client.get(job.id).status == "queued")
    stack.engine.start()

    assert result_of(stack, job).verified_by == "self"
    assert stack.engine.stages == ["fast", "verify", "verify"]
    assert metric(stack.url, "hdflow_handbacks_total", reason="engine_error") == handbacks + 1


def test_an_engine_that_is_back_just_after_the_last_retry_was_an_outage_too(stack, monkeypatch):
    async def always_ready(_):
        return None

    stack.client.solve("Warm up.", mode="direct")
    monkeypatch.setattr("hdflow_worker.engine.Engine.unready", always_ready)
    stack.engine.stop()
    job = stack.client.submit(PROBLEM, mode="fast")
    eventually(lambda: tries_of(stack, job) and stack.client.get(job.id).status != "running")
    stack.engine.start()
    assert result_of(stack, job).answer == "42"


def test_without_a_sandbox_only_the_jobs_that_need_it_fail_and_at_their_deadline(make_stack):
    stack = make_stack(sandbox_url=f"http://127.0.0.1:{free_port()}")
    assert stack.client.solve(PROBLEM, mode="fast").answer == "42"
    assert "sandbox" in readiness(stack).json()["error"]["message"]
    with pytest.raises(hdflow.APIError, match="sandbox cannot be reached") as failure:
        stack.client.solve(PROBLEM, mode="hybrid", check="def check(answer): return True", timeout_s=1)
    assert (failure.value.status_code, failure.value.error.code) == (502, "sandbox_error")
    assert failure.value.result.timing.total_s >= 0.99


@pytest.mark.parametrize("fault", ["raises", "is cancelled", "cannot be stored"])
def test_a_fault_of_ours_fails_one_job_alone(stack, monkeypatch, fault):
    solve, problems = Solver.solve, iter([fault, PROBLEM])

    async def faulty(solver):
        solution, problem = await solve(solver), next(problems)
        if problem == "raises":
            raise ZeroDivisionError
        if problem == "is cancelled":
            raise asyncio.CancelledError
        solution.answer += "\ud800" * (problem == "cannot be stored")
        return solution

    monkeypatch.setattr(Solver, "solve", faulty)
    with pytest.raises(hdflow.APIError) as failure:
        stack.client.solve(fault, mode="fast")
    assert (failure.value.status_code, failure.value.error.code) == (500, "internal_error")
    assert failure.value.result.usage.total_tokens == stack.engine.usage.total_tokens
    assert stack.client.solve(PROBLEM, mode="fast").answer == "42"


def test_a_job_of_a_newer_format_waits_for_a_newer_worker_and_then_says_why(make_stack):
    stack = make_stack(workers=0)
    job = stack.client.submit(PROBLEM, mode="fast")
    stack.redis.hset(f"hdflow:job:{job.id}", "version", 2)
    stack.add_worker()
    eventually(lambda: tries_of(stack, job) and stack.client.get(job.id).status == "queued")

    stack.workers[0].stop()
    stack.redis.hset(f"hdflow:job:{job.id}", "deadline", 0)
    error = result_of(stack, job).error
    assert (error.code, "format 2" in error.message, stack.engine.requests) == ("unsupported_job", True, [])


def test_ended_jobs_with_large_files_do_not_pile_up(stack, monkeypatch):
    monkeypatch.setattr(loop, "MOST_UNCOLLECTED_BYTES", 3_000_000)
    notes = File(name="notes.txt", content="word " * 250_000)  # Also past the size at which aiohttp warns of a body.
    jobs, read_job = [], job_run.read_job

    def read_and_watch(*stored):
        # Weakly: a list from `gc.get_objects` would keep them alive through the very collection that is tested.
        jobs.append(weakref.ref(job := read_job(*stored)))
        return job

    monkeypatch.setattr(job_run, "read_job", read_and_watch)
    gc.disable()
    try:
        for _ in range(6):  # Two collections, since a job may still be in use during the first.
            stack.client.solve("Total?", mode="auto", files=[notes])
        eventually(lambda: all(job() is None for job in jobs[:3]))
    finally:
        gc.enable()
