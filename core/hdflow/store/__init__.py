"""The job store: a thin layer on Redis. `keys.py` lays out the data, and the Lua files make every change to it."""

from hdflow.store.gateway import Audience, GatewayStore, Idempotency, queued
from hdflow.store.keys import Queue
from hdflow.store.records import VERSION, Entry, Lease, Offer, Refused, Snapshot, event_line
from hdflow.store.script import Unavailable
from hdflow.store.store import RETRY_S, Store
from hdflow.store.stored_job import unused_fields
from hdflow.store.worker import WorkerStore

__all__ = [
    "RETRY_S",
    "VERSION",
    "Audience",
    "Entry",
    "GatewayStore",
    "Idempotency",
    "Lease",
    "Offer",
    "Queue",
    "Refused",
    "Snapshot",
    "Store",
    "Unavailable",
    "WorkerStore",
    "event_line",
    "queued",
    "unused_fields",
]
