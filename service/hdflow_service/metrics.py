"""The metrics of jobs. Ending a job leaves a tally in Redis, and exactly one gateway takes it and counts it."""

import asyncio
from contextlib import suppress
from functools import cache
from itertools import product
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram
from pydantic import BaseModel

from hdflow.errors import HTTP_STATUS
from hdflow.job import DEFAULT_POOL
from hdflow.request import ModeName
from hdflow.result import Timing, Tokens, Usage, Verifier
from hdflow.settings.accounts import UNNAMED
from hdflow.store import Contents, GatewayStore, PoolLoad, Shelf, Unavailable

# Tallies wait for a scrape, so that a gateway that is killed takes no counts with it. Only so many may wait.
MOST_WAITING_TALLIES = 1000
TALLY_BATCH = 200
SCRAPE_TIMEOUT_S = 2

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200)
_CHANCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
_KINDS = ("prompt", "completion", "cached")
_ENDINGS = ("succeeded", "failed", "cancelled")

REQUESTS = Counter("hdflow_requests_total", "Jobs that ended.", ["mode", "route", "status"])
FAILURES = Counter("hdflow_failures_total", "Jobs that failed.", ["code"])
TOKENS = Counter("hdflow_tokens_total", "Tokens of ended jobs. Cached is a part of prompt.", ["mode", "route", "kind"])
STAGE_TOKENS = Counter("hdflow_stage_tokens_total", "Tokens of ended jobs, by stage.", ["stage", "kind"])
ESCALATIONS = Counter("hdflow_escalations_total", "Jobs whose mode chose to think slowly.", ["reason"])
VERIFICATIONS = Counter("hdflow_verifications_total", "Jobs that succeeded.", ["mode", "verified_by"])
DURATION = Histogram(
    "hdflow_request_duration_seconds", "Time from acceptance to the end.", ["mode", "route"], buckets=_SECONDS
)
QUEUE_WAIT = Histogram("hdflow_queue_wait_seconds", "Time until a worker first took the job.", buckets=_SECONDS)
REFUSALS = Counter("hdflow_refusals_total", "Requests that were answered with an error and no result.", ["code"])
QUEUE_DEPTH = Gauge("hdflow_queue_depth", "Queued jobs. Take the max.")
RUNNING = Gauge("hdflow_jobs_running", "Running jobs. Take the max.")
REDIS_UP = Gauge("hdflow_redis_up", "1 if Redis answered this gateway at this scrape.")

MODEL_TOKENS = Counter("hdflow_model_tokens_total", "Tokens of ended jobs, by model.", ["model", "kind"])
CONFIDENCE = Histogram("hdflow_confidence", "The confidence of answers that have one.", ["mode"], buckets=_CHANCES)
RUNGS = Counter("hdflow_rung_jobs_total", "Jobs by how far auto climbed.", ["rung"])

ACCOUNT_TOKENS = Counter("hdflow_account_tokens_total", "Tokens of ended jobs, by account.", ["account", "kind"])
ACCOUNT_REQUESTS = Counter("hdflow_account_requests_total", "Jobs that ended, by account.", ["account", "status"])
ACCOUNT_TODAY = Gauge("hdflow_account_tokens_today", "Tokens since midnight UTC. Take the max.", ["account"])
ACCOUNT_QUOTA = Gauge("hdflow_account_daily_tokens", "The daily quota. Take the max.", ["account"])

POOL_REQUESTS = Counter("hdflow_pool_requests_total", "Jobs that ended, by pool.", ["pool", "status"])
POOL_REFUSALS = Counter("hdflow_pool_refusals_total", "Requests refused because their pool was overloaded.", ["pool"])
POOL_LOAD = (
    Gauge("hdflow_pool_queue_depth", "A pool's queued jobs. Take the max.", ["pool"]),
    Gauge("hdflow_pool_jobs_running", "A pool's running jobs. Take the max.", ["pool"]),
    Gauge("hdflow_pool_workers", "A pool's ready workers. Take the max.", ["pool"]),
    Gauge("hdflow_pool_slots", "The most jobs that a pool's ready workers run at once. Take the max.", ["pool"]),
)
PRESET_JOBS = Counter("hdflow_preset_jobs_total", "A preset's answers.", ["preset", "decision", "rung"])
PRESET_TOKENS = Counter("hdflow_preset_tokens_total", "Tokens of a preset's answers.", ["preset", "kind"])
PRESET_STATE = (
    Gauge("hdflow_preset_audits", "Audits of the versions in use. Take the max.", ["preset"]),
    Gauge("hdflow_preset_audits_wrong", "Audits that found a wrong answer. Take the max.", ["preset"]),
    Gauge("hdflow_preset_stopped", "Versions in use that audits have stopped. Take the max.", ["preset"]),
    Gauge("hdflow_preset_review_depth", "Answers that wait for review. Take the max.", ["preset"]),
)
MEMORY = (
    Gauge("hdflow_redis_memory_used_bytes", "What Redis holds. Take the max."),
    Gauge("hdflow_redis_memory_max_bytes", "Redis's maxmemory, or 0 if it has none. Take the max."),
    Gauge("hdflow_redis_memory_short", "1 while new jobs are refused for lack of memory. Take the max."),
)

# Prometheus sees no increase in a series whose first sample is already above 0.
for _mode, _route in product(get_args(ModeName), ("fast", "slow", "none")):
    for _status in _ENDINGS:
        REQUESTS.labels(_mode, _route, _status)
    for _kind in _KINDS:
        TOKENS.labels(_mode, _route, _kind)
for _mode, _verifier in product(get_args(ModeName), (*get_args(Verifier), "none")):
    VERIFICATIONS.labels(_mode, _verifier)
for _code in (*HTTP_STATUS, "too_many_tries", "unsupported_job", "internal_error"):
    FAILURES.labels(_code)
for _code in ("queue_full", "store_unavailable", "store_full", "overloaded", "insufficient_quota"):
    REFUSALS.labels(_code)
for _rung in (0, 1, 2, 3):
    RUNGS.labels(_rung)
CONFIDENCE.labels("auto")


class Tally(BaseModel):
    """A result without its texts. Labels are plain strings, so that a newer release's can be counted."""

    status: str
    mode: str
    route: str | None
    route_reason: str | None
    verified_by: str | None
    error_code: str | None
    usage: Usage
    timing: Timing
    confidence: float | None = None
    rung: int | None = None
    pool: str = DEFAULT_POOL
    account: str = UNNAMED
    preset: str | None = None
    decision: str | None = None
    is_held_out: bool = False


async def refresh(store: GatewayStore) -> None:
    """Brings the metrics up to date. Without Redis, they stay as they were."""
    try:
        async with asyncio.timeout(SCRAPE_TIMEOUT_S):
            (queued, running), memory, load = await asyncio.gather(store.backlog(), store.memory(), store.load())
            shelves = await store.shelves()
            contents = await asyncio.gather(*(shelf.contents() for shelf in shelves))
        await _count_tallies(store, leave=0)
    except (Unavailable, TimeoutError):
        REDIS_UP.set(0)
    else:
        REDIS_UP.set(1)
        QUEUE_DEPTH.set(queued)
        RUNNING.set(running)
        for gauge, value in zip(MEMORY, memory, strict=True):
            gauge.set(value)
        _show_pools(load.pools)
        _show_accounts(load.tokens_today, load.quotas)
        _show_presets(shelves, contents)


def _show_pools(pools: dict[str, PoolLoad]) -> None:
    for gauge in POOL_LOAD:
        gauge.clear()
    for pool, load in pools.items():
        for gauge, value in zip(POOL_LOAD, load, strict=True):
            gauge.labels(pool).set(value)
        POOL_REFUSALS.labels(pool)
        for status in _ENDINGS:
            POOL_REQUESTS.labels(pool, status)


def _show_accounts(tokens_today: dict[str, int], quotas: dict[str, int]) -> None:
    for account in (UNNAMED, *tokens_today):
        _count_tokens(ACCOUNT_TOKENS, Tokens(), account)
        for status in _ENDINGS:
            ACCOUNT_REQUESTS.labels(account, status)
    for gauge, values in ((ACCOUNT_TODAY, tokens_today), (ACCOUNT_QUOTA, quotas)):
        for account, value in values.items():
            gauge.labels(account).set(value)


def _show_presets(shelves: list[Shelf], contents: list[Contents]) -> None:
    """Summed over accounts."""
    for gauge in PRESET_STATE:
        gauge.clear()
    for shelf, each in zip(shelves, contents, strict=True):
        values = each.count("audits"), each.count("wrong"), each.is_stopped, each.waiting
        for gauge, value in zip(PRESET_STATE, values, strict=True):
            gauge.labels(shelf.name.partition(":")[0]).inc(value)


async def keep_counting(store: GatewayStore) -> None:
    while True:
        await asyncio.sleep(1)
        with suppress(Unavailable):
            await _count_tallies(store, leave=MOST_WAITING_TALLIES)


async def _count_tallies(store: GatewayStore, leave: int) -> None:
    while True:
        tallies = await store.pop_tallies(TALLY_BATCH, leave)
        for tally in tallies:
            _count(Tally.model_validate_json(tally))
        if len(tallies) < TALLY_BATCH:
            return


def _count(job: Tally) -> None:
    route, total_s = job.route or "none", job.timing.total_s or 0
    REQUESTS.labels(job.mode, route, job.status).inc()
    DURATION.labels(job.mode, route).observe(total_s)
    QUEUE_WAIT.observe(total_s if job.timing.queued_s is None else job.timing.queued_s)
    _count_tokens(TOKENS, job.usage, job.mode, route)
    for stage, tokens in job.usage.by_stage.items():
        _count_tokens(STAGE_TOKENS, tokens, stage)
    for model, tokens in job.usage.by_model.items():
        _count_tokens(MODEL_TOKENS, tokens, model)
    _count_tokens(ACCOUNT_TOKENS, job.usage, job.account)
    ACCOUNT_REQUESTS.labels(job.account, job.status).inc()
    POOL_REQUESTS.labels(job.pool, job.status).inc()
    if job.confidence is not None:
        CONFIDENCE.labels(job.mode).observe(job.confidence)
    if job.rung is not None:
        RUNGS.labels(job.rung).inc()
    if job.preset and job.status == "succeeded" and not job.is_held_out:
        PRESET_JOBS.labels(job.preset, job.decision or "none", "none" if job.rung is None else job.rung).inc()
        _count_tokens(PRESET_TOKENS, job.usage, job.preset)
    if route == "slow" and job.mode in ("hybrid", "auto"):
        ESCALATIONS.labels(job.route_reason or "none").inc()
    if job.status == "succeeded":
        VERIFICATIONS.labels(job.mode, job.verified_by or "none").inc()
    if job.error_code:
        FAILURES.labels(job.error_code).inc()


def _count_tokens(counter: Counter, tokens: Tokens, *labels: str) -> None:
    prompt, completion, cached = _by_kind(counter, *labels)
    prompt.inc(tokens.prompt_tokens)
    completion.inc(tokens.completion_tokens)
    cached.inc(tokens.cached_tokens)


@cache
def _by_kind(counter: Counter, *labels: str) -> list[Counter]:
    return [counter.labels(*labels, kind) for kind in _KINDS]
