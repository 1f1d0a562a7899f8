"""Every name in Redis. The Lua files get them as constants. A name that ends in a colon is a prefix.

Where Redis has hash slots, each key starts with `SLOTTED` in place of `PLAIN`, so that all are in one slot.
"""

from enum import StrEnum

PLAIN, SLOTTED = "hdflow:", "hdflow:{1}:"


class Queue(StrEnum):
    """The two queues of each pool. Release 0.1.0 kept job ids in streams of these names, which the sweep empties."""

    WAITING = "hdflow:queue:waiting"
    BACKGROUND = "hdflow:queue:background"


JOB = "hdflow:job:"
"""A hash for each job:

version            the format of this hash, of the JSON in it, and of the job's events
job, files         the `Job` without its request's files, and those. Files go at the end, unless it `keeps_files`
response           its chat's `response`, which earlier releases left inside `job`
result, best       the `Result` so far, and the `Solution` to end it with if it is never run again
status, seq        its state, which overrides that in `result`, and the number of its last event
tenant, account    a hash of the API key that owns it, and that key's name
charged            the tokens that its account has been charged
pool, queue        where it waits. A job of release 0.1.0 has no pool, is in the default one, and is never packed
class              its mode and the order of its timeout. A key's jobs of one class are taken to last alike
accepted_at        Unix seconds
deadline           Unix milliseconds
ttl_s, max_tries   the settings of the gateway that accepted it
lease, holder      the token that may write to it, and the channel of the worker that runs it
leased_at, written when that token was given, and how many events were written under it
crowd              how many of its pool's jobs were running then
deaths, outages    how often its worker died, and how often it was handed back for an outage
cancelled, cause   whether a caller cancelled it, and the `Error` to end it with if it is never run again
idempotency        its key under IDEMPOTENCY, which expires with it
watchers, waiters  the channels that get all of its events, and those that get only its result
"""
TRACE = "hdflow:trace:"
"""A list for each job, of lines `SEQ TYPE JSON`. Long JSON is packed, as `packing.py` says."""
LIVE = "hdflow:live:"
"""The same for `asking` and `delta`, which are kept only so that a follower can resume."""

PLACES = "hdflow:places"
"""Open jobs in the order of their text: `POOL STATE TENANT ACCEPTED_AT ID`. A range of it is a queue, or a key's part
of one. The states are `waiting`, `background`, `paused` and `running`."""
IDLE = "hdflow:idle"
"""Workers to be told of the next job, in the same way: `POOL QUEUE CHANNEL`."""
TURNS = "hdflow:turns"
"""A hash of whose turn it was last, among the tenants of each queue and among its idle workers."""
LEASES = "hdflow:leases"
"""Running jobs, by the time at which their worker counts as dead."""
PARKED = "hdflow:parked"
"""Jobs that were handed back, or claimed and not yet leased, by the time at which they are queued again."""
DUE = "hdflow:due"
"""Every open job, by the time at which any process may end it."""
SWEPT_AT = "hdflow:swept-at"

WORKERS = "hdflow:workers:"
"""A hash for each pool, of its ready workers' model, slots and expiry."""
POOLS = "hdflow:pools"
"""A hash of the same, summed for each pool."""
PACE = "hdflow:pace"
"""A hash of how long jobs have lately taken, for each pool and each class, and of when one was last refused."""

OPEN = "hdflow:open"
"""A hash of each tenant's number of open jobs in each pool."""
RATE = "hdflow:rate:"
"""The jobs that a tenant submitted in the current minute."""
SPENT = "hdflow:spent"
"""A hash of each account's tokens on one day."""
IDEMPOTENCY = "hdflow:idempotency:"
"""A request's fingerprint and the ids of its jobs."""
TALLIES = "hdflow:tallies"
"""A list of ended jobs that no gateway has yet counted in its metrics."""
DELETIONS = "hdflow:deletions"
"""How often a job or its files were removed, for whoever takes them off the disk."""
TOUCHED = "hdflow:touched"
"""Written only so that a write has been made: see main.lua."""

SHELF = "hdflow:shelf:"
"""`PRESET:OWNER:PART`, for each part of what a preset has for one owner. None of it expires.

rows, feedback     hashes of each `Row` and of its `Feedback`, by id
order, unchecked   the ids of all rows, and of those without feedback, oldest first
review             the ids that wait for a person: those drawn at random, and then the rest
audits             the ids of audited rows. A score holds the version, the row's place, and whether it was wrong
versions, data     hashes of each `Version` by number, and of its `Fitted` by id
state              the `version` in use, the `unpublished` id, sizes, each version's counts and `Stop`, the place that
                   the sample is `reviewed_to`, and how many rows before it were `passed_over` until they had to go
"""
SHELF_PARTS = "rows", "feedback", "order", "unchecked", "review", "audits", "versions", "data", "state"
SHELVES = "hdflow:shelves"
"""A hash of each shelf's bytes."""

CHANNEL = "hdflow:channel:"
"""One for each process. A gateway hears events on it, and a worker hears of new and cancelled jobs."""

SHARED = (PLACES, IDLE, TURNS, LEASES, PARKED, DUE, POOLS, PACE, OPEN, SPENT, TALLIES, DELETIONS, TOUCHED)
"""Every operation declares these."""


def of_jobs(*ids: str) -> list[str]:
    return [prefix + id for id in ids for prefix in (JOB, TRACE, LIVE)]


def of_shelf(name: str) -> list[str]:
    return [SHELVES, *(f"{SHELF}{name}:{part}" for part in SHELF_PARTS)]
