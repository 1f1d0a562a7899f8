"""The job store: a thin layer on Redis. `keys.py` lays out the data, and the Lua files make every change to it."""

from hdflow.store.gateway import Audience, GatewayStore, Idempotency, queued
from hdflow.store.keys import Queue
from hdflow.store.listener import RETRY_S
from hdflow.store.records import VERSION, Entry, Lease, Offer, PoolLoad, Refused, Snapshot, event_line
from hdflow.store.script import Unavailable
from hdflow.store.shelves import Contents, NoRoom, Shelf, Standing
from hdflow.store.store import Store
from hdflow.store.stored_job import read_job
from hdflow.store.worker import WorkerStore, until_answered

__all__ = [
    "RETRY_S",
    "VERSION",
    "Audience",
    "Contents",
    "Entry",
    "GatewayStore",
    "Idempotency",
    "Lease",
    "NoRoom",
    "Offer",
    "PoolLoad",
    "Queue",
    "Refused",
    "Shelf",
    "Snapshot",
    "Standing",
    "Store",
    "Unavailable",
    "WorkerStore",
    "event_line",
    "queued",
    "read_job",
    "until_answered",
]
