"""Several models, and several teams, on one deployment."""

import logging

import pytest

from hdflow.logs import JsonFormatter
from hdflow.store import keys
from tests.support import Reply, ScriptedEngine, eventually, metric

PROBLEM = "What is 6 times 7?"
PRESETS = "presets: {careful: {pool: large, mode: fast}}"
ACCOUNTS = "accounts: {search: {keys: [old-secret, new-secret], daily_tokens: 10}, ads: {keys: ads-secret}}"


@pytest.fixture
def other_engine():
    with ScriptedEngine() as engine:
        engine.model = "larger"
        yield engine


@pytest.fixture
def two_pools(make_stack, other_engine, tmp_path):
    (tmp_path / "presets.yaml").write_text(PRESETS)
    stack = make_stack(presets=tmp_path / "presets.yaml", max_open_jobs=2)
    stack.add_worker(pool="large", model_url=other_engine.url)
    return stack


def ask(stack, key, **fields):
    body = {"problem": PROBLEM, "mode": "direct", **fields}
    return stack.http.post("/solve", json=body, headers={"Authorization": f"Bearer {key}"})


def test_a_preset_is_listed_and_reaches_its_pools_model(two_pools):
    assert two_pools.client.solve(PROBLEM, mode="fast").model == "scripted"
    assert two_pools.client.solve(PROBLEM, model="careful").model == "larger"
    assert "careful" in [model["id"] for model in two_pools.http.get("/v1/models").json()["data"]]
    chat = {"model": "careful", "messages": [{"role": "user", "content": PROBLEM}]}
    assert two_pools.http.post("/v1/chat/completions", json=chat).json()["hdflow"]["model"] == "larger"


def test_one_pools_outage_does_not_stop_another(two_pools):
    two_pools.workers[1].stop()
    for _ in range(2):
        two_pools.client.submit(PROBLEM, model="careful")
    assert two_pools.client.solve(PROBLEM, mode="fast").answer == "42"
    gauges = {
        pool: [metric(two_pools.url, f"hdflow_pool_{name}", pool=pool) for name in ("queue_depth", "workers")]
        for pool in ("large", "default")
    }
    assert gauges == {"large": [2, 0], "default": [0, 1]}


def test_a_worker_with_another_model_says_so_and_waits_until_the_pool_is_empty(stack, other_engine, caplog):
    stack.client.solve(PROBLEM, mode="fast")
    stranger = stack.add_worker(model_url=other_engine.url)
    complaint = "The pool default serves scripted, and this worker's engine serves larger"
    eventually(lambda: complaint in stack.http.get(f"{stranger.url}/readyz").text)
    assert [record.levelname for record in caplog.records if complaint in record.message] == ["ERROR"]
    eventually(lambda: metric(stranger.url, "hdflow_worker_wrong_model", pool="default") == 1)
    assert {stack.client.solve(PROBLEM, mode="fast").model for _ in range(4)} == {"scripted"}

    stack.workers[0].stop()
    assert stack.client.solve(PROBLEM, mode="fast").model == "larger"


def test_a_quick_job_does_not_wait_behind_another_keys_queue(make_stack):
    stack = make_stack(api_keys=["crowd", "quick"], concurrency=1, workers=0)
    stack.engine.script(direct=["first", Reply("The rest never end.", stall_after=0)])
    for _ in range(32):
        ask(stack, "crowd", background=True)
    quick = ask(stack, "quick", mode="fast", background=True).headers["location"]
    stack.add_worker()
    eventually(lambda: stack.http.get(quick, headers={"Authorization": "Bearer quick"}).json()["answer"] == "42")


def test_an_account_has_a_daily_quota_and_is_known_by_its_name_alone(make_stack, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    caplog.handler.setFormatter(JsonFormatter())
    (tmp_path / "accounts.yaml").write_text(ACCOUNTS)
    stack = make_stack(accounts=tmp_path / "accounts.yaml", gateways=2)
    usage = ask(stack, "old-secret").json()["usage"]

    refused = ask(stack, "new-secret")
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "insufficient_quota")
    assert 0 < int(refused.headers["retry-after"]) <= 86400
    assert ask(stack, "ads-secret").is_success

    other = stack.gateways[1].url
    assert metric(other, "hdflow_account_tokens_today", account="search") == usage["total_tokens"]
    assert metric(other, "hdflow_account_tokens_total", account="search", kind="prompt") == usage["prompt_tokens"]
    eventually(lambda: '"account": "search"' in caplog.text)
    assert "-secret" not in caplog.text + stack.http.get("/metrics").text + str(stack.redis.keys())

    day, tokens = stack.redis.hget(keys.SPENT, "search").split()
    stack.redis.hset(keys.SPENT, "search", f"{int(day) - 1} {tokens}")
    assert ask(stack, "new-secret").is_success
