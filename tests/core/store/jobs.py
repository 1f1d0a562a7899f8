"""Jobs for the store's tests, and ways to move their times."""

import time
import uuid

from hdflow.events import Routed
from hdflow.job import DEFAULT_POOL, Job
from hdflow.request import SolveRequest
from hdflow.result import Result
from hdflow.store import event_line, keys

TENANT = "tenant"
ROUTED = event_line(Routed(route="fast", reason="requested"))


def new_job(timeout_s=600, waited_s=0, pool=DEFAULT_POOL, problem="x"):
    at, request = time.time() - waited_s, SolveRequest(problem=problem)
    return Job(id=uuid.uuid4().hex, request=request, pool=pool, accepted_at=at, deadline=at + timeout_s)


async def submit(gateway, job=None, tenant=TENANT, **options):
    [id] = await gateway.submit([job or new_job()], tenant, **options)
    return id


async def take(worker, slots=10, **options):
    return (await worker.take(slots, slots, **options))[0]


def make_due(raw, key):
    raw.zunionstore(key, {key: 0})


async def let_leases_lapse(raw, store):
    raw.delete(keys.SWEPT_AT)
    make_due(raw, keys.LEASES)
    await store.sweep()


async def state(gateway, id):
    return (await gateway.read(id, TENANT)).result()


def ending(id, answer="42"):
    return Result(id=id, status="succeeded", mode="auto", answer=answer)
