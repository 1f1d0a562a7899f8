"""Reading, continuing, cancelling and deleting by id."""

import openai
import pytest

from hdflow.aside import LARGE_BYTES
from tests.support import Reply, eventually


@pytest.fixture
def stack(make_stack):
    return make_stack(api_keys=["mine", "theirs"], max_body_bytes=3000)


def uses_of(sdk, id):
    """Every way to reach a response, with the status that it gives."""
    for use in (
        sdk.responses.retrieve,
        lambda id: sdk.responses.retrieve(id, stream=True),
        sdk.responses.input_items.list,
        sdk.responses.cancel,
        sdk.responses.delete,
        lambda id: sdk.responses.create(model="hdflow-direct", input="And?", previous_response_id=id),
    ):
        with pytest.raises(openai.APIStatusError) as raised:
            use(id)
        yield raised.value.status_code, raised.value.code


NOT_FOUND = [(404, "response_not_found")] * 5 + [(400, "previous_response_not_found")]


def test_a_conversation_goes_on_without_its_old_instructions(stack, sdk, respond):
    stack.engine.script(direct=[Reply("One", reasoning="Hm."), "Two", "Three"])

    first = respond("direct", "A", instructions="Old")
    second = respond("direct", "B", previous_response_id=first.id)
    third = respond("direct", "C", previous_response_id=second.id, instructions="New")

    said = ["A", "One", "B", "Two", "C"]
    assert [message["content"] for message in stack.engine.requests[-1].body["messages"]] == ["New", *said]
    items = sdk.responses.input_items.list(third.id, limit=2, order="asc")
    assert (len(items.data), [item.content[0].text for item in items]) == (2, said)
    assert sdk.responses.input_items.list(third.id).data[0].content[0].text == "C"


def test_a_conversation_may_not_outgrow_a_body(respond):
    first = respond("direct", "a" * 2000)
    second = respond("direct", "b" * 2000, previous_response_id=first.id)
    with pytest.raises(openai.BadRequestError, match="3000 bytes"):
        respond("direct", "c", previous_response_id=second.id)


def test_a_background_response_is_polled_or_cancelled(stack, sdk, respond):
    stack.engine.script(direct=Reply("Done", stall_after=0))
    kept, dropped = (respond("direct", background=True) for _ in range(2))
    eventually(lambda: len(stack.engine.stalled) == 2)

    assert (kept.status, sdk.responses.retrieve(kept.id).status) == ("queued", "in_progress")
    with pytest.raises(openai.BadRequestError, match="has not ended"):
        respond("direct", previous_response_id=kept.id)
    assert sdk.responses.cancel(dropped.id).status == "cancelled"
    stack.engine.release()
    assert eventually(lambda: sdk.responses.retrieve(kept.id).output_text) == "Done"
    assert sdk.responses.cancel(kept.id).status == "completed"


def test_deleting_stops_a_response_and_leaves_nothing_of_it(stack, sdk, respond):
    stack.engine.script(direct=Reply("Done", stall_after=0))
    response = respond("direct", background=True)
    [request] = eventually(lambda: stack.engine.stalled)

    sdk.responses.delete(response.id)

    eventually(lambda: request.disconnected)
    assert list(uses_of(sdk, response.id)) == NOT_FOUND
    assert not stack.redis.keys(f"*{response.hdflow['id']}*")


def test_a_response_belongs_to_its_key(sdk, respond):
    response = respond("direct")
    other = sdk.with_options(api_key="theirs")

    assert list(uses_of(other, response.id)) == NOT_FOUND
    with pytest.raises(openai.NotFoundError, match="refers to the item"):
        other.responses.create(model="hdflow", input=[{"type": "item_reference", "id": response.output[0].id}])
    assert sdk.responses.retrieve(response.id) == response


def test_only_a_stored_response_is_found(stack, sdk, respond):
    for id in (respond("direct", store=False).id, f"resp_{stack.client.solve('6*7?', mode='direct').id}", "resp_"):
        assert list(uses_of(sdk, id)) == NOT_FOUND


def test_a_retry_with_an_idempotency_key_is_the_same_response(stack, respond):
    first, again = (respond("direct", extra_headers={"Idempotency-Key": "once"}) for _ in range(2))
    assert (again.id, again.output, len(stack.engine.requests)) == (first.id, first.output, 1)


def test_a_long_conversation_is_checked_stored_and_continued_as_a_short_one_is(make_stack):
    stack = make_stack(engine_context=10**6)
    turns = [{"role": ("user", "assistant")[at % 2], "content": f"Turn {at}. " * 20} for at in range(401)]
    body = {"model": "hdflow-direct", "input": turns}
    assert len(str(turns)) > LARGE_BYTES

    refused = stack.http.post("/v1/responses", json=body | {"input": [*turns, {"role": "guest", "content": "?"}]})
    assert (refused.status_code, refused.json()["error"]["param"]) == (400, "input.401.role")
    first = stack.http.post("/v1/responses", json=body).json()
    second = stack.http.post("/v1/responses", json=body | {"input": "And?", "previous_response_id": first["id"]}).json()

    sent = stack.engine.requests[-1].body["messages"]
    assert (sent[:401], len(sent)) == (turns, 403)
    assert stack.client.trace(second["hdflow"]["id"]).events[2].messages == sent
    [oldest] = stack.http.get(f"/v1/responses/{second['id']}/input_items?order=asc&limit=1").json()["data"]
    assert oldest["content"][0]["text"] == turns[0]["content"]
