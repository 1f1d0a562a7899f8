from contextlib import aclosing

import pytest
import redis

from hdflow.settings import GatewaySettings
from hdflow.store import GatewayStore, WorkerStore


@pytest.fixture
def raw(redis_url):
    with redis.Redis.from_url(redis_url, decode_responses=True) as client:
        yield client


@pytest.fixture
async def gateway(redis_url):
    async with aclosing(GatewayStore(GatewaySettings(redis_url=redis_url, max_tries=2))) as store:
        yield store


@pytest.fixture
async def worker(redis_url):
    async with aclosing(WorkerStore(redis_url, lease_s=600)) as store:
        yield store
