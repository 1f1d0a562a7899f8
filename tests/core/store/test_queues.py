"""Whose job is next, and which jobs are refused under overload."""

import pytest

from hdflow.store import Refused, keys
from tests.core.store.jobs import ending, new_job, state, submit, take

JOB_S, TIMEOUT_S, SLOTS = 20, 50, 4


async def test_the_key_with_the_fewest_running_jobs_is_next(gateway, worker):
    crowd = [await submit(gateway, tenant="crowd") for _ in range(32)]
    assert [lease.id for lease in await take(worker, 4)] == crowd[:4]
    quick = [await submit(gateway, tenant="quick") for _ in range(6)]
    assert [lease.id for lease in await take(worker, 4)] == quick[:4]
    assert {lease.id for lease in await take(worker, 4)} == {*crowd[4:6], *quick[4:]}


async def test_more_keys_than_a_choice_compares_all_get_a_turn(gateway, worker):
    firsts = {await submit(gateway, tenant=f"key-{number}") for number in range(40)}
    for number in range(40):
        await submit(gateway, tenant=f"key-{number}")
    served = set()
    for _ in firsts:
        [lease] = await take(worker, 1)
        await worker.finish(lease, ending(lease.id))
        served.add(lease.id)
    assert served == firsts


@pytest.fixture
async def busy(gateway, worker, raw):
    """A pool whose jobs are known to take `JOB_S`, with every slot taken."""
    await worker.attend("model", SLOTS, 600)
    id = await submit(gateway, new_job(TIMEOUT_S))
    [lease] = await take(worker)
    raw.hincrby(keys.JOB + id, "leased_at", -1000 * JOB_S)
    await worker.finish(lease, ending(id))
    for _ in range(SLOTS):
        await submit(gateway, new_job(TIMEOUT_S))
    await take(worker)


async def test_a_job_that_would_end_too_late_is_refused_with_a_time_to_retry(gateway, busy):
    for _ in range(SLOTS):
        await submit(gateway, new_job(TIMEOUT_S))
    with pytest.raises(Refused, match="overloaded") as refusal:
        await submit(gateway, new_job(TIMEOUT_S))
    assert 1 <= refusal.value.retry_after_s <= JOB_S

    await submit(gateway, new_job(10 * TIMEOUT_S))
    await submit(gateway, new_job(TIMEOUT_S), tenant="another")
    await submit(gateway, new_job(TIMEOUT_S, pool="another"))


async def test_a_job_that_waited_too_long_gives_its_slot_to_one_that_can_end(gateway, worker, busy):
    hopeless = await submit(gateway, new_job(TIMEOUT_S, waited_s=TIMEOUT_S - JOB_S))
    fresh = await submit(gateway, new_job(TIMEOUT_S))
    assert await take(worker, 1) == []
    assert [lease.id for lease in await take(worker, 1)] == [fresh]
    await gateway.sweep()
    result = await state(gateway, hopeless)
    assert (result.status, result.error.code, result.usage.total_tokens) == ("failed", "overloaded", 0)
