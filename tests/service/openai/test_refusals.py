"""What cannot be honoured is refused before any job is made."""

from contextlib import closing
from pathlib import Path

import pytest
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from hdflow_service.openai import parameters
from hdflow_service.openai.request import ChatRequest
from hdflow_service.openai.responses import translation
from hdflow_service.openai.responses.request import ResponseRequest
from tests.support import Stack

QUESTION = {"role": "user", "content": "What is 6 times 7?"}
TOOL = {"type": "function", "function": {"name": "f"}}


def saying(content):
    return {"messages": [{"role": "user", "content": content}]}


def attaching(**file):
    return saying([{"type": "file", "file": file}])


def inputting(**part):
    return {"input": [{"role": "user", "content": [part]}]}


@pytest.fixture(scope="module")
def gateway(redis_server):
    limits = {"api_keys": ["key"], "max_problem_chars": 100, "max_body_bytes": 1000, "max_tokens": 50}
    with closing(Stack(redis_server.empty_database(), sandbox_url=None, **limits)) as stack:
        stack.add_gateway()
        yield stack


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"messages": None}, "messages"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "function", "content": "1"}]}, "messages.0.role"),
        ({"messages": [QUESTION, {"role": "tool", "content": "1"}]}, "messages.1"),
        (saying(None), "messages.0"),
        (saying("x" * 101), "messages"),
        (saying([{"type": "text"}]), "messages.0.content.0"),
        (saying([{"type": "input_audio", "input_audio": {}}]), "messages.0.content.0.type"),
        (saying([{"type": "image_url", "image_url": {"url": "cat.png"}}]), "messages.0.content.0.image_url.url"),
        (attaching(file_id="file-1"), "messages.0.content.0.file"),
        (attaching(file_data="YQ=="), "messages.0.content.0.file.filename"),
        (attaching(filename="../a.csv", file_data="YQ=="), "messages.0.content.0.file"),
        (attaching(filename="a.csv", file_data="a,b"), "messages.0.content.0.file"),
        (attaching(filename="a.csv", file_data="data:text/csv"), "messages.0.content.0.file"),
        (saying([{"type": "file", "file": {"filename": f"{n}", "file_data": ""}} for n in range(11)]), "files"),
        ({"files": [{"name": "a/b", "content": ""}]}, "files.0.name"),
        ({"model": "hdflow", "tests": "assert f()", "tools": [TOOL]}, "tests"),
        ({"thinking": "deep"}, "thinking"),
        ({"min_confidence": 2}, "min_confidence"),
        ({"top_logprobs": 2}, "top_logprobs"),
        ({"tools": [TOOL], "tool_choice": {"type": "function", "function": {"name": "g"}}}, "tool_choice"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"max_completion_tokens": 51}, "max_completion_tokens"),
        ({"temperature": 2.5}, "temperature"),
        ({"n": 0}, "n"),
        ({"n": 100}, "n"),
        ({"stop": list("abcde")}, "stop"),
        ({"reasoning_effort": "huge"}, "reasoning_effort"),
        ({"reasoning_effort": "low", "effort": "high"}, "effort"),
        ({"response_format": {"type": "json_schema"}}, "response_format"),
        ({"tools": [{"type": "custom", "custom": {"name": "f"}}]}, "tools.0.type"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"functions": [{"name": "f"}]}, "functions"),
        ({"logprobs": True}, "logprobs"),
        ({"logit_bias": {"5": 100}}, "logit_bias"),
        ({"modalities": ["text", "audio"]}, "modalities"),
        ({"web_search_options": {}}, "web_search_options"),
        ({"guided_choice": ["yes", "no"]}, "guided_choice"),
        ({"mode": "slow"}, "mode"),
        ({"options": {"trails": 3}}, "options.trails"),
        ({"timeout_s": 1e9}, "timeout_s"),
        ({"background": True, "stream": True}, "background"),
    ],
)
def test_a_400_names_the_parameter(gateway, fields, param):
    body = {"model": "hdflow-fast", "messages": [QUESTION]} | fields
    response = gateway.http.post("/v1/chat/completions", json=body)

    error = response.json()["error"]
    assert (response.status_code, error["type"], error["param"]) == (400, "invalid_request_error", param)
    assert param.removesuffix("s") in error["message"]
    assert not gateway.redis.keys("*job:*")


@pytest.mark.parametrize(
    ("fields", "param", "named"),
    [
        ({"input": None}, "input", "input"),
        ({"input": "x" * 101}, "input", "100"),
        ({"input": [{"type": "web_search_call", "id": "ws_1"}]}, "input.0.type", "web_search_call"),
        ({"input": [{"type": "function_call", "name": "f"}]}, "input.0", "call_id"),
        ({"input": [{"type": "function_call_output", "call_id": "c9", "output": ""}]}, "input", "c9"),
        (inputting(type="input_file", file_id="file-1"), "input.0.content.0", "file_id"),
        (inputting(type="input_file", filename="../a", file_data="YQ=="), "input.0.content.0", "filename"),
        (inputting(type="input_audio"), "input.0.content.0.type", "input_audio"),
        ({"tools": [{"type": "web_search"}]}, "tools.0", "web_search"),
        ({"tool_choice": {"type": "file_search"}}, "tool_choice", "file_search"),
        ({"tools": [{"type": "function", "name": "f"}], "tool_choice": {"type": "function"}}, "tool_choice", "''"),
        ({"conversation": "conv_1"}, "conversation", "previous_response_id"),
        ({"prompt": {"id": "p"}}, "prompt", "instructions"),
        ({"max_output_tokens": 51}, "max_output_tokens", "max_output_tokens"),
        ({"text": {"format": {"type": "grammar"}}}, "text.format.type", "grammar"),
        ({"include": ["message.output_text.logprobs"]}, "include", "hdflow-direct"),
        ({"background": True, "store": False}, "store", "background"),
    ],
)
def test_a_400_for_a_response_names_the_cause(gateway, fields, param, named):
    response = gateway.http.post("/v1/responses", json={"model": "hdflow-fast", "input": "6*7?"} | fields)

    error = response.json()["error"]
    assert (response.status_code, error["param"]) == (400, param)
    assert named in error["message"]
    assert not gateway.redis.keys("*job:*")


def test_a_file_id_is_refused_by_name(gateway):
    response = gateway.http.post("/v1/chat/completions", json=attaching(file_id="file-1"))
    assert "file_id is not supported" in response.json()["error"]["message"]


def test_every_route_needs_a_key(gateway):
    paths = gateway.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if path.startswith("/v1/") for method in paths[path]]
    assert len(routes) == 8
    for method, path in routes:
        assert gateway.http.request(method, path, headers={"Authorization": "Bearer other"}).status_code == 401


def test_the_docs_list_every_parameter():
    docs = "".join((Path(__file__).parents[3] / "docs" / page).read_text() for page in ("openai.md", "fields.md"))
    known = {*ChatRequest.model_fields, *parameters.PREFERENCES, *parameters.CONSTRAINTS, *parameters.UNSUPPORTED}
    known |= {*ResponseRequest.model_fields, *translation.UNSUPPORTED}
    known |= {*CompletionCreateParamsStreaming.__annotations__, *ResponseCreateParamsStreaming.__annotations__}
    assert not {name for name in known if f"`{name}`" not in docs}


def test_file_parts_do_not_count_towards_the_size_of_a_body(gateway):
    file = {"filename": "a.csv", "file_data": "YWFh" * 1000}
    for path, body in (("chat/completions", attaching(**file)), ("responses", inputting(type="input_file", **file))):
        assert gateway.http.post(f"/v1/{path}", json=body | {"background": True}).is_success
        for padding in ({"user": "x" * 1000}, {"user": file}):
            assert gateway.http.post(f"/v1/{path}", json=body | padding).status_code == 413
    gateway.redis.flushdb()
