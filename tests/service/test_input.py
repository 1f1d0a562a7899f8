"""Bad input is refused at once, with the field, the limit and the value, and no job is made."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdflow.files import MOST_FILE_BYTES
from hdflow.request import Options, SolveRequest
from hdflow.settings import GatewaySettings
from hdflow_service.admission import admit
from hdflow_service.errors import Refusal
from tests.support import Stack


@pytest.fixture(scope="module")
def gateway(redis_server):
    limits = {"max_body_bytes": 200_000, "max_open_jobs": 1000, "max_document_chars": 110_000}
    with closing(Stack(redis_server.empty_database(), None, **limits)) as stack:
        stack.add_gateway()
        yield stack


def nested(levels):
    return b'{"problem": "x", "options": ' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}"


@pytest.mark.parametrize(
    ("body", "status", "param", "words"),
    [
        ({}, 422, "problem", ["required"]),
        ({"problem": None}, 422, "problem", ["required"]),
        ({"problem": " \n"}, 422, "problem", ["at least 1", r"' \n'"]),
        ({"problem": 7}, 422, "problem", ["string", "7"]),
        ({"problem": "x" * 100_001}, 422, "problem", ["100000", "100001"]),
        ({"problem": "x", "check": "x" * 100_001}, 422, "check", ["100000", "100001"]),
        ({"problem": "x", "instructions": "x" * 100_001}, 422, "instructions", ["100000", "100001"]),
        ({"problem": "x", "labels": "a, b"}, 422, "labels", ["list of strings"]),
        ({"problem": "x", "labels": []}, 422, "labels", ["from 2 to 1000"]),
        ({"problem": "x", "labels": list(map(str, range(1001)))}, 422, "labels", ["from 2 to 1000"]),
        ({"problem": "x", "labels": ["a", "b", "a "]}, 422, "labels", ['"a" twice']),
        ({"problem": "x", "labels": ["a", " "]}, 422, "labels", ["blank", "index 1"]),
        ({"problem": "x", "labels": ["a", 2]}, 422, "labels", ["string at index 1"]),
        ({"problem": "x", "labels": ["a", "b\nc"]}, 422, "labels", ["one line", "index 1"]),
        ({"problem": "x", "labels": {"a": "", "b": 2}}, 422, "labels", ['description of "b"']),
        ({"problem": "x", "labels": {"a": "x" * 100_000, "b": ""}}, 422, "labels", ["100000", "100002"]),
        ({"problem": "x", "labels": ["a", "b"], "answer_schema": {"type": "string"}}, 422, "answer_schema", ["labels"]),
        ({"problem": "x", "labels": ["a", "b"], "proposed_answer": "c"}, 422, "proposed_answer", ["labels", "'c'"]),
        ({"problem": "x", "proposed_answer": " "}, 422, "proposed_answer", ["at least 1"]),
        (
            {"problem": "x", "answer_schema": {"type": "array"}, "proposed_answer": "{}"},
            422,
            "proposed_answer",
            ["array"],
        ),
        ({"problem": "x", "documents": "text"}, 422, "documents", ["list of strings"]),
        ({"problem": "x", "documents": []}, 422, "documents", ["at least one"]),
        ({"problem": "x", "documents": ["a"] * 201}, 422, "documents", ["200", "201"]),
        ({"problem": "x", "documents": ["a", {"id": "b"}]}, 422, "documents.1.text", ["required"]),
        ({"problem": "x", "documents": [{"id": 1, "text": "a"}] * 2}, 422, "documents", ['"1" twice']),
        ({"problem": "x", "documents": ["x" * 60_000] * 2}, 422, "documents", ["110000", "120000"]),
        ({"problem": "x", "mode": "quick"}, 422, "mode", ["'hybrid'", "'quick'"]),
        ({"problem": "x", "mode": "q" * 100_000}, 422, "mode", ["'qqq"]),
        ({"problem": "x", "max_token": 5}, 422, "max_token", ["not a known field"]),
        ({"problem": "x", "max_tokens": 0}, 422, "max_tokens", ["1", "0"]),
        ({"problem": "x", "max_tokens": 10**400}, 422, "max_tokens", ["200000", "1000"]),
        ({"problem": "x", "timeout_s": 7201}, 422, "timeout_s", ["7200", "7201"]),
        ({"problem": "x", "options": {"max_experts": 11}}, 422, "options.max_experts", ["10", "11"]),
        ([1], 422, None, ["JSON object", "[1]"]),
        (b"null", 422, None, ["JSON object"]),
        (b"", 400, None, ["not valid JSON"]),
        (b'{"problem": "x",', 400, None, ["line 1 column 16"]),
        (b'{"problem": "\\ud800"}', 400, None, ["escape"]),
        (b'{"problem": "\xed\xa0\x80"}', 400, None, ["unicode"]),
        (b'{"problem": "x", "timeout_s": NaN}', 400, None, ["not valid JSON"]),
        (b'{"problem": "x", "timeout_s": 1e999}', 422, "timeout_s", ["finite"]),
        (nested(64), 422, "options", ["dictionary"]),
        (nested(65), 422, None, ["64"]),
        (nested(50_000), 422, None, ["64"]),
        (b" " * 200_001, 413, None, ["200000", "200001"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_is_named(gateway, body, status, param, words):
    response = gateway.http.post("/solve", content=body if isinstance(body, bytes) else json.dumps(body))
    error = response.json()["error"]
    assert (response.status_code, error["param"], error["type"]) == (status, param, "invalid_request_error")
    assert all(word in error["message"] for word in words), error["message"]
    assert len(error["message"]) < 300


def test_a_body_of_unstated_length_is_refused_at_the_limit(gateway):
    assert gateway.http.post("/solve", content=(b" " * 50_000 for _ in range(5))).status_code == 413


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [("/solve", {}, 413), ("/v1/files", {}, 404), ("/solve", {"Origin": "https://site.example"}, 403)],
)
def test_a_client_that_sends_all_before_it_reads_gets_the_refusal(gateway, path, headers, status, chunked):
    body = b" " * 40_000_000
    with closing(HTTPConnection("127.0.0.1", gateway.gateways[0].port)) as connection:
        # As urllib sends it.
        connection.request("POST", path, [body] if chunked else body, headers | {"Connection": "close"})
        with connection.getresponse() as response:
            assert (response.status, "error" in json.load(response)) == (status, True)


def test_a_client_that_asks_first_is_refused_without_sending_its_body(gateway):
    head = b"POST /solve HTTP/1.1\r\nHost: localhost\r\nContent-Length: 40000000\r\nExpect: 100-continue\r\n\r\n"
    with socket.create_connection(("127.0.0.1", gateway.gateways[0].port), 10) as connection:
        connection.sendall(head)
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_is_json_as_curl_and_notepad_send_it(gateway):
    body = '\ufeff{"problem": "é", "background": true}\r\n'.encode()
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert gateway.http.post("/solve", content=body, headers=form).status_code == 202


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/solve/nothing", 404),
        ("DELETE", "/solve/%00%ff", 404),
        ("GET", "/solve/nothing/events", 404),
        ("GET", "/solve/nothing/trace", 404),
        ("GET", "/nothing", 404),
        ("GET", "/solve", 405),
    ],
)
def test_other_errors_have_the_same_envelope(gateway, method, path, status):
    response = gateway.http.request(method, path)
    assert response.status_code == status
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}


@pytest.mark.parametrize(
    ("path", "allowed"),
    [("/solve", "POST"), ("/solve/x", "DELETE, GET"), ("/v1/chat/completions", "POST"), ("/playground/x", "GET, HEAD")],
)
def test_a_wrong_method_is_told_the_right_ones(gateway, path, allowed):
    response = gateway.http.put(path)
    assert (response.status_code, response.headers["allow"]) == (405, allowed)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(list(Options.model_fields)), inner),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(list(SolveRequest.model_fields)), VALUES, max_size=2))
def test_any_value_in_any_field_is_accepted_or_refused(gateway, fields):
    body = json.dumps({"problem": "x", **fields, "background": True})
    assert gateway.http.post("/solve", content=body).status_code in (202, 400, 422)


NUMERIC_OPTIONS = [name for name, field in Options.model_fields.items() if field.annotation in (int, int | None)]


@pytest.mark.parametrize("option", NUMERIC_OPTIONS)
def test_every_numeric_option_has_a_cap(option):
    with pytest.raises(Refusal, match=option):
        admit(SolveRequest(problem="x", options={option: 10**6}), None, GatewaySettings())


def test_a_default_past_its_cap_is_lowered():
    job = admit(SolveRequest(problem="x"), None, GatewaySettings(max_experts=3, max_timeout_s=60))
    assert (job.request.options.max_experts, round(job.deadline - job.accepted_at)) == (3, 60)


def test_the_openapi_page_has_valid_examples_and_every_status(gateway):
    operation = gateway.http.get("/openapi.json").json()["paths"]["/solve"]["post"]
    assert set(map(int, operation["responses"])) == {200, 202, 400, 401, 403, 413, 422, 429, 500, 502, 503, 504}
    examples = operation["requestBody"]["content"]["application/json"]["examples"].values()
    statuses = {gateway.http.post("/solve", json=each["value"] | {"background": True}).status_code for each in examples}
    assert statuses == {202}
    assert gateway.http.get("/docs").status_code == 200


@pytest.mark.parametrize(
    ("rest", "content", "status"),
    [("x", "é" * (MOST_FILE_BYTES // 2), 202), ("x" * 200_000, "a,b", 413), ("x", "a" * 4 * MOST_FILE_BYTES, 413)],
    ids=["the largest files", "too much beside the files", "far too large a file"],
)
def test_files_have_an_allowance_of_their_own(gateway, rest, content, status):
    body = {"files": [{"name": "a.csv", "content": content}], "problem": rest, "background": True}
    assert gateway.http.post("/solve", content=json.dumps(body)).status_code == status
