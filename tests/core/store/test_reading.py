"""What a job's events cost to store and to read back."""

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json

from hdflow.events import Delta
from hdflow.store import event_line
from hdflow.store.packing import SHORTEST_SHARED_CHARS, Packer, unpacked
from tests.core.store.jobs import ROUTED, TENANT, ending, submit, take

TOKENS, PAGE_LINES = 95_000, 500
AWKWARD = st.lists(st.sampled_from('\0\\"1,é x'), min_size=1, max_size=6).map("".join)


async def stream(gateway, worker, tokens):
    id = await submit(gateway)
    [lease] = await take(worker)
    for _ in range(tokens // 1000):
        lease.unsent += [event_line(Delta(call=1, text=" word"))] * 999 + [ROUTED]
        await worker.append(lease)
    await worker.finish(lease, ending(id))
    return id


async def test_resuming_costs_what_is_sent_and_not_what_is_stored(gateway, worker, raw):
    id = await stream(gateway, worker, TOKENS)
    for after, sent in ((0, PAGE_LINES), (TOKENS // 2, PAGE_LINES), (TOKENS - 8, 10)):
        raw.config_resetstat()
        snapshot = await gateway.read(id, TENANT, audience="watchers", after=after)
        assert [entry.seq for entry in snapshot.entries] == list(range(after + 1, after + 1 + sent))
        assert raw.info("commandstats")["cmdstat_lindex"]["calls"] < 2 * TOKENS.bit_length()
        assert raw.info("stats")["total_net_output_bytes"] < 200 * sent + 5000


async def test_pages_give_each_event_once_and_in_order(gateway, worker):
    id, seen, has_more = await stream(gateway, worker, 2000), [], True
    while has_more:
        snapshot = await gateway.read(id, TENANT, audience="watchers", after=len(seen))
        seen, has_more = seen + snapshot.entries, snapshot.has_more
    assert [entry.seq for entry in seen] == list(range(1, 2003))
    assert seen[-1].result().answer == "42"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(AWKWARD, min_size=1, max_size=3), AWKWARD)
def test_any_text_is_unpacked_as_it_was(pieces, around):
    texts = [piece * SHORTEST_SHARED_CHARS for piece in pieces]
    job_json, event = to_json({"texts": texts}), to_json({"prompt": around.join(["", *texts, ""])})
    assert unpacked(Packer(job_json).pack(event), job_json) == event
