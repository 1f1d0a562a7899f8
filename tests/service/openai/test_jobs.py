"""The job that a chat request becomes."""

import base64
from types import SimpleNamespace

import pytest
from starlette.datastructures import State

from hdflow.request import SolveRequest
from hdflow.result import Result
from hdflow.settings import GatewaySettings
from hdflow_service.access import Access
from hdflow_service.caller import Caller
from hdflow_service.openai import jobs
from hdflow_service.openai.request import ChatRequest
from hdflow_service.openai.responses.request import ResponseRequest
from hdflow_service.responses import job_headers

QUESTION = {"role": "user", "content": "What is 6 times 7?"}
CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
SETTINGS = GatewaySettings()


def job_of(*messages, settings=SETTINGS, **fields):
    app = SimpleNamespace(state=State({"settings": settings, "feed": None, "store": None, "access": Access(settings)}))
    caller = Caller(SimpleNamespace(app=app, headers={"host": "localhost"}))
    [job] = jobs.admit(ChatRequest.model_validate({"messages": messages or [QUESTION]} | fields), caller)
    return job


def file_part(name, data):
    return {"type": "file", "file": {"filename": name, "file_data": data}}


def test_every_field_of_solve_reaches_the_job():
    fields = {"thinking": "off", "temperature": 0.6, "top_p": 0.9, "min_confidence": 0.8, "metadata": {"a": "b"}}
    fields |= {"tests": "assert f()", "files": [{"name": "a.csv", "content": "x"}], "max_tokens": 99, "seed": 3}
    task = {"instructions": "Sort.", "labels": ["a", "b"], "documents": ["Text."], "proposed_answer": "a"}

    for given in (fields, task, {"answer_schema": {"type": "integer"}}):
        job, direct = job_of(**given), SolveRequest(problem="?", **given)
        assert job.request.model_dump(include=set(given)) == direct.model_dump(include=set(given))
    for body in (ChatRequest, ResponseRequest):
        assert SolveRequest.model_fields.keys() - body.model_fields.keys() == {"problem"}


@pytest.mark.parametrize("model", ["hdflow", "hdflow-direct", "hdflow-eop"])
@pytest.mark.parametrize(("asked", "effort"), [("none", "low"), ("minimal", "low"), ("high", "high"), ("max", "high")])
def test_the_switches_for_thinking_are_passed_on_as_they_came(model, asked, effort):
    switches = {"reasoning_effort": asked, "chat_template_kwargs": {"enable_thinking": False}}
    job = job_of(model=model, **switches)
    assert (job.request.effort, job.request.thinking, job.chat.passthrough) == (effort, "auto", switches)


@pytest.mark.parametrize(
    ("asked", "thinking"), [(False, "off"), ("ON", "on"), ({"type": "enabled", "budget_tokens": 9}, "on")]
)
def test_other_services_spellings_of_thinking_are_understood(asked, thinking):
    assert job_of(thinking=asked).request.thinking == thinking


def test_allowed_tools_hide_the_others():
    f, g = ({"type": "function", "function": {"name": name}} for name in "fg")
    choice = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [g]}}
    assert job_of(tools=[f, g], tool_choice=choice).chat.passthrough == {"tools": [g], "tool_choice": "required"}


def test_metadata_that_does_not_fit_is_ignored():
    assert job_of(metadata={"user": {"id": 1}}).request.metadata == {}


def test_log_probabilities_are_asked_of_the_engine():
    asked = {"logprobs": True, "top_logprobs": 2}
    assert job_of(model="hdflow-direct", **asked).chat.passthrough == asked


@pytest.mark.parametrize(
    "content",
    [
        "<think>Old</think>Hello",
        "\n<THINKING>Old ``` \n</THINKING>\n\nHello",
        "Old\n</think>\nHello",
        "Hel<think>Old</think>lo<think>Old</think>",
        "[THINK]Old[/THINK]Hello",
        "<|channel>thought\nOld<channel|>Hello",
        "<|channel|>analysis<|message|>Old<|end|><|start|>assistant<|channel|>final<|message|>Hello<|return|>",
        '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Old\n</details>\nHello',
        [{"type": "thinking", "thinking": "Old"}, {"type": "text", "text": "Hello"}],
    ],
)
def test_old_thinking_is_left_out(content):
    old = {"role": "assistant", "content": content, "reasoning": "Old", "reasoning_content": "Old"}
    assert job_of(QUESTION, old, QUESTION).chat.messages[1] == {"role": "assistant", "content": "Hello"}


def test_old_thinking_that_was_cut_off_is_left_out():
    assert job_of({"role": "assistant", "content": "<think>Old"}, QUESTION).chat.messages[0]["content"] == ""


@pytest.mark.parametrize(
    "content", ["Use `<think>a</think>`.", "```\n</think>\n```", '{"tag": "</think>"}', " It opens with <think>. "]
)
def test_a_tag_that_is_only_mentioned_stays(content):
    assert job_of({"role": "assistant", "content": content}, QUESTION).chat.messages[0]["content"] == content


def test_a_tag_of_the_callers_own_format_stays():
    asking = {"role": "system", "content": "Reply with <reasoning> and <answer>."}
    example = {"role": "assistant", "content": "<reasoning>Add.</reasoning><answer>2</answer>"}
    assert job_of(asking, QUESTION, example, QUESTION).chat.messages[2] == example
    assert job_of(QUESTION, example, QUESTION).chat.messages[1]["content"] == "<answer>2</answer>"


def test_a_users_tags_and_those_of_a_turn_to_be_continued_stay():
    messages = [{"role": "user", "content": "<think>a</think>b"}, {"role": "assistant", "content": "<think>So"}]
    assert job_of(*messages).chat.messages == messages


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_a_turn_with_tool_calls_keeps_its_thinking(field):
    turn = {"role": "assistant", "tool_calls": [CALL]}
    job = job_of(QUESTION, turn | {field: "Keep"}, {"role": "tool", "tool_call_id": "c", "content": "42"})
    assert job.chat.messages[1] == turn | {"reasoning": "Keep", "reasoning_content": "Keep"}
    assert job.request.problem == QUESTION["content"]


def test_trials_that_are_sent_back_are_not_the_models_thinking():
    turn = {"role": "assistant", "tool_calls": [CALL]}
    job = job_of(QUESTION, turn | {"reasoning": "**draft-1**\n\nf({})"}, QUESTION)
    assert job.chat.messages[1] == turn


def test_file_parts_become_files_and_stay_out_of_the_messages():
    encoded = base64.b64encode(b"a,b\n\xff").decode()
    first = [file_part("t.csv", f"data:text/csv;base64,{encoded}")]
    second = [file_part("t.csv", encoded), file_part("t.csv", "data:,c%2Cd"), {"type": "text", "text": "Sum?"}]

    job = job_of(*({"role": "user", "content": each} for each in (first, second)), files=[{"name": "n", "content": ""}])

    assert {file.name: file.data() for file in job.request.files} == {
        "n": b"",
        "t.csv": b"a,b\n\xff",
        "t-2.csv": b"c,d",
    }
    assert [message["content"] for message in job.chat.messages] == ["(Attached: t.csv)", "Sum?"]


def test_trust_is_in_the_headers_where_there_is_any():
    plain = Result(id="1", status="succeeded", mode="auto")
    trusted = plain.model_copy(update={"verified_by": "check", "confidence": 0.0})

    assert job_headers(plain) == {"X-HDFlow-Id": "1"}
    assert job_headers(trusted) == {"X-HDFlow-Id": "1", "X-HDFlow-Verified-By": "check", "X-HDFlow-Confidence": "0.0"}
