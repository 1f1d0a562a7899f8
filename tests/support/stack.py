"""Gateways and workers on one Redis and one scripted engine."""

import json
from contextlib import ExitStack
from functools import cached_property

import httpx
import redis
from httpx_sse import EventSource
from prometheus_client.parser import text_string_to_metric_families

import hdflow
import hdflow_service.app
import hdflow_worker.app
from hdflow.settings import GatewaySettings, WorkerSettings
from tests.support.engine import ScriptedEngine
from tests.support.servers import Served
from tests.support.waiting import TIMEOUT_S


class Stack:
    """`settings` are fields of `GatewaySettings` or `WorkerSettings`, for every gateway and worker that is added."""

    def __init__(self, redis_url, sandbox_url, engine_context=8192, adapters=(), **settings):
        unknown = settings.keys() - GatewaySettings.model_fields.keys() - WorkerSettings.model_fields.keys()
        assert not unknown, f"no such settings: {unknown}"
        # Set before any worker starts, since a worker remembers what it was first told.
        self.engine = ScriptedEngine(context_length=engine_context)
        self.engine.adapters = list(adapters)
        self.engine.start()
        self.redis_url, self.sandbox_url = redis_url, sandbox_url
        self.gateways, self.workers = [], []
        own = {"redis_url": redis_url, "sandbox_url": sandbox_url, "model_url": self.engine.url, "drain_s": 0}
        self._settings = own | settings
        self._clients = ExitStack()

    def add_gateway(self, **settings):
        app = hdflow_service.app.create_app(self._chosen(GatewaySettings, settings))
        self.gateways.append(Served(app).start())
        return self.gateways[-1]

    def add_worker(self, **settings):
        app = hdflow_worker.app.create_app(self._chosen(WorkerSettings, settings))
        self.workers.append(Served(app).start())
        return self.workers[-1]

    @property
    def url(self):
        """The first gateway's."""
        return self.gateways[0].url

    @cached_property
    def api_key(self):
        """The first key, if there are any. `http` and `client` send it."""
        return next(iter(self.gateways[0].app.state.settings.api_keys), None)

    @cached_property
    def http(self):
        return self._clients.enter_context(httpx.Client(**self._connection()))

    def async_http(self):
        """Use it with `async with`."""
        return httpx.AsyncClient(**self._connection())

    @cached_property
    def client(self):
        return self._clients.enter_context(hdflow.Client(self.url, self.api_key, retry_s=0))

    @cached_property
    def redis(self):
        return self._clients.enter_context(redis.Redis.from_url(self.redis_url, decode_responses=True))

    def close(self):
        self._clients.close()
        for server in (*self.gateways, *self.workers, self.engine):
            server.stop()

    def _chosen(self, kind, settings):
        return kind(**{name: value for name, value in self._settings.items() if name in kind.model_fields} | settings)

    def _connection(self):
        headers = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        # Plain HTTP needs no certificates, which are slow to load.
        return {"base_url": self.url, "headers": headers, "timeout": TIMEOUT_S, "verify": False, "trust_env": False}


def read_sse(response):
    """Yields `(id, event, parsed data)` from an httpx response."""
    for message in EventSource(response).iter_sse():
        if message.data:
            yield message.id, message.event, json.loads(message.data)


def metric(url, name, **labels):
    """The sum of a metric's samples with these labels. All apps in a process share counters, so compare two reads."""
    text = httpx.get(f"{url}/metrics", timeout=TIMEOUT_S, verify=False).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())
