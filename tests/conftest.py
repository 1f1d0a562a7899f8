"""The whole service, for any test, sync or async: the servers run in threads and processes of their own.

For example:

    def test_example(stack):
        stack.engine.script(fast="FINAL ANSWER: 7", verify=[Reply(status=500), "FINAL ASSESSMENT: YES"])
        assert stack.client.solve("3 + 4?", mode="hybrid").answer == "7"
        assert stack.engine.stages == ["fast", "verify", "verify"]

`stack.url` is the gateway, `stack.http` an httpx client for it and `stack.client` an `hdflow.Client`.
`make_stack(api_keys=["k"], concurrency=1)` takes settings. Import `Reply` and `eventually` from `tests.support`.
"""

from contextlib import ExitStack, closing

import pytest

from tests.support import RedisServer, Stack, sandbox_process
from tests.support.declared_keys import require_declared_keys


@pytest.fixture(scope="session", autouse=True)
def declared_keys():
    with pytest.MonkeyPatch.context() as monkeypatch:
        require_declared_keys(monkeypatch)
        yield


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), "--appendonly", "no") as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    """An empty database of the Redis that all tests share."""
    return redis_server.empty_database()


@pytest.fixture(scope="session")
def sandbox_url():
    """The real sandbox that all tests share."""
    with sandbox_process() as sandbox:
        yield sandbox.url


@pytest.fixture
def make_stack(redis_server, sandbox_url):
    """Builds a `Stack` with these settings. `redis_url` and `sandbox_url` replace the shared servers."""
    with ExitStack() as stacks:

        def make(gateways=1, workers=1, **settings):
            shared = {"redis_url": redis_server.empty_database(), "sandbox_url": sandbox_url}
            stack = stacks.enter_context(closing(Stack(**shared | settings)))
            for _ in range(gateways):
                stack.add_gateway()
            for _ in range(workers):
                stack.add_worker()
            return stack

        yield make


@pytest.fixture
def stack(make_stack):
    """A fresh gateway, worker and scripted engine, with the real Redis and sandbox."""
    return make_stack()
