"""The sync and the async client, against the same cases."""

import inspect
import json
import pickle
from datetime import date

import httpx
import pytest
from pydantic import BaseModel, Field, TypeAdapter, ValidationError, field_validator
from starlette.responses import JSONResponse, Response

import hdflow
from tests.support import Reply, Served, eventually_async, free_port

PROBLEM = "What is 6 times 7?"


@pytest.fixture(params=[hdflow.Client, hdflow.AsyncClient])
async def connect(request):
    clients = []
    yield lambda *args, **options: clients.append(request.param(*args, **options)) or clients[-1]
    for client in clients:
        await settled(client.close() if isinstance(client, hdflow.Client) else client.aclose())


async def settled(value):
    if inspect.isasyncgen(value):
        return [each async for each in value]
    if inspect.isgenerator(value):
        return list(value)
    return await value if inspect.isawaitable(value) else value


async def test_every_method(make_stack, connect):
    stack = make_stack(api_keys=["key"])
    client = connect(f"{stack.url}/", "key")
    solved = await settled(client.solve(PROBLEM, mode="fast", options=hdflow.Options(trials=2), idempotency_key="a"))
    assert (solved.answer, await settled(client.get(solved.id))) == ("42", solved)
    assert (await settled(client.trace(solved.id))).events[-1].result == solved

    streamed = await settled(client.stream(PROBLEM, mode="fast"))
    assert {"started", "delta", "call"} < {event.type for event in streamed}
    assert await settled(client.events(streamed[-1].result.id)) == streamed

    stack.engine.script(fast=Reply("never", stall_after=0))
    job = await settled(client.submit(PROBLEM, mode="fast"))
    assert (job.status, (await settled(client.cancel(job.id))).status) == ("queued", "cancelled")

    events = client.stream(PROBLEM, mode="fast")
    await settled(next(events) if inspect.isgenerator(events) else anext(events))
    [call] = await eventually_async(lambda: stack.engine.stalled)
    await settled(events.close() if inspect.isgenerator(events) else events.aclose())
    await eventually_async(lambda: call.disconnected)


async def test_refusals_and_failed_jobs_raise(stack, connect):
    client = connect(stack.url)
    stack.engine.script(fast=Reply("no such model", status=404))
    for method in (client.solve, client.stream):
        with pytest.raises(hdflow.APIError, match="quick") as refusal:
            await settled(method(PROBLEM, mode="quick"))
        assert (refusal.value.status_code, refusal.value.error.param, refusal.value.result) == (422, "mode", None)
        with pytest.raises(hdflow.APIError, match="no such model") as failure:
            await settled(method(PROBLEM, mode="fast"))
        assert failure.value.status_code == 502
        assert await settled(client.get(failure.value.result.id)) == failure.value.result
    assert pickle.loads(pickle.dumps(failure.value)).result == failure.value.result


def answering(*responses):
    left = list(responses)

    async def app(scope, receive, send):
        if scope["type"] == "http":
            await receive()
            await left.pop(0)(scope, receive, send)

    return Served(app)


async def test_a_429_is_retried_until_patience_ends(connect, monkeypatch):
    monkeypatch.setattr("random.uniform", lambda *_: 0)
    soon, late = (Response("busy", 429, {"Retry-After": seconds}) for seconds in ("0", "3600"))
    with answering(soon, soon, Response('{"id": "a", "status": "queued", "mode": "auto"}'), late) as server:
        client = connect(server.url)
        assert (await settled(client.submit(PROBLEM))).id == "a"
        with pytest.raises(hdflow.APIError, match="HTTP 429: busy"):
            await settled(client.submit(PROBLEM))


async def test_a_stream_that_ends_without_a_result_raises(connect):
    unknown = ': keep-alive\n\nid: 1\nevent: novel\ndata: {"type": "novel"}\n\n'
    lost = 'event: error\ndata: {"error": {"message": "It is lost.", "type": "server_error"}}\n\n'
    with answering(*(Response(body, media_type="text/event-stream") for body in (unknown, lost))) as server:
        client = connect(server.url)
        with pytest.raises(httpx.ReadError, match="before the result"):
            await settled(client.events("a"))
        with pytest.raises(hdflow.APIError, match="It is lost"):
            await settled(client.events("a"))


async def test_a_fault_of_the_network_is_one_of_httpx(connect):
    async def breaks_off(scope, receive, send):
        if scope["type"] == "http":
            await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"9")]})
            await send({"type": "http.response.body", "body": b"{", "more_body": True})

    with Served(breaks_off) as server:
        for url in (server.url, server.url.removeprefix("http://")):
            with pytest.raises(httpx.TransportError):
                await settled(connect(url).get("a"))
    with pytest.raises(httpx.ConnectError):
        await settled(connect(server.url).get("a"))


async def test_a_path_a_login_and_a_proxy_are_honoured(connect, monkeypatch):
    async def echo(scope, receive, send):
        if scope["type"] == "http":
            said = f"{scope['raw_path'].decode()} {dict(scope['headers'])[b'authorization'].decode()}"
            await JSONResponse({"id": said, "status": "queued", "mode": "auto"})(scope, receive, send)

    with Served(echo) as server:
        client = connect(server.url.replace("//", "//me:p%40ss@") + "/under/")
        assert (await settled(client.get("a/b"))).id == "/under/solve/a%2Fb Basic bWU6cEBzcw=="
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.setenv("no_proxy", "example.com")
        client = connect(f"http://127.0.0.1:{free_port()}", "key")
        assert (await settled(client.get("a"))).id.endswith("/solve/a Bearer key")


def filled(schema, definitions):
    """A value with every field of the schema, an unknown field beside them, and an unknown member of every enum."""
    if "$ref" in schema:
        return filled(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return filled(schema["anyOf"][0], definitions)
    if "items" in schema:
        return [filled(each, definitions) for each in schema["items"].get("oneOf", [schema["items"]])]
    if "properties" in schema:
        return {"novel": 1} | {name: filled(each, definitions) for name, each in schema["properties"].items()}
    plain = {"string": "novel", "integer": 1, "number": 1, "boolean": True, "object": {}}
    return schema.get("const", plain.get(schema.get("type")))


async def test_what_a_newer_service_adds_is_accepted_by_the_client_alone(connect):
    schema = TypeAdapter(hdflow.Trace).json_schema()
    trace = filled(schema, schema["$defs"])
    known, result = trace["events"], trace["events"][-1]["result"]
    trace["events"] = [{"type": "novel"}, *known]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in trace["events"])
    replies = JSONResponse(result), JSONResponse(trace), Response(stream, media_type="text/event-stream")
    with answering(*replies, JSONResponse(result, 502)) as server:
        client = connect(server.url)
        got = await settled(client.get("a"))
        assert {got.status, got.mode, got.route, got.verified_by, got.stopped_by} == {"novel"}
        assert json.loads(got.model_dump_json())["mode"] == "novel"
        events = (await settled(client.trace("a"))).events
        assert [event.type for event in events] == [event["type"] for event in known]
        assert await settled(client.events("a")) == events
        with pytest.raises(hdflow.APIError) as failure:
            await settled(client.solve(PROBLEM))
        assert failure.value.result == got
    with pytest.raises(ValidationError, match="status"):
        hdflow.Result.model_validate(result)


class Line(BaseModel, strict=True):
    day: date
    cents: int = Field(alias="Cents")


class Paid(Line):
    @field_validator("cents")
    @classmethod
    def _is_nothing(cls, cents):
        raise ValueError("is still owed")


async def test_a_type_stands_for_the_schema_and_the_value_comes_back_as_it(stack, connect):
    client, line = connect(stack.url), Line(day=date(2031, 1, 2), Cents=5)
    stack.engine.script(default=Reply(f"FINAL ANSWER: {line.model_dump_json(by_alias=True)}"))
    solved = await settled(client.solve("What is due?", mode="fast", answer_schema=Line))
    *_, ended = await settled(client.stream("What is due?", mode="fast", answer_schema=Line))
    assert solved.value == ended.result.value == (await settled(client.get(solved.id, Line))).value == line
    with pytest.raises(hdflow.InvalidValue, match="is still owed") as refusal:
        await settled(client.solve("What is due?", mode="fast", answer_schema=Paid))
    assert refusal.value.result.value == {"day": "2031-01-02", "Cents": 5}
