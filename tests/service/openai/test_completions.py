"""Completions in one piece, through the official SDK."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import openai
import pytest
from pydantic import BaseModel

from hdflow.store import GatewayStore
from tests.support import Reply, eventually

QUESTION = {"role": "user", "content": "What is 6 times 7?"}
IN_FRENCH = [{"role": "system", "content": "Reply in French."}, QUESTION]
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object", "default": None}}}
CALL = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}


class Product(BaseModel):
    value: int
    note: str


def test_each_mode_is_a_model(sdk):
    names = [model.id for model in sdk.models.list()]

    assert names == ["hdflow", *(f"hdflow-{mode}" for mode in ("direct", "fast", "slow", "hybrid", "eop", "auto"))]
    assert sdk.models.retrieve("HDFlow-Fast").id == "hdflow-fast"
    for unknown in (
        lambda: sdk.models.retrieve("some/model"),
        lambda: sdk.chat.completions.create(model="gpt-4o", messages=[QUESTION]),
    ):
        with pytest.raises(openai.NotFoundError, match="hdflow-eop") as raised:
            unknown()
        assert (raised.value.code, raised.value.param) == ("model_not_found", "model")


def test_a_reply_is_readable_and_comes_with_its_thinking_job_and_cost(stack, sdk):
    working = "### Thoughts Start ###\nSix sevens are 42.\n### Thoughts End ###\nFINAL ANSWER: 42"
    stack.engine.script(fast=Reply(working, cached_tokens=5), verify="It holds.\nFINAL ASSESSMENT: YES")

    response = sdk.chat.completions.with_raw_response.create(model="hdflow-hybrid", messages=[QUESTION])

    completion, id = response.parse(), response.headers["x-hdflow-id"]
    [choice] = completion.choices
    assert (choice.message.content, choice.finish_reason) == ("Six sevens are 42.\n\n**Answer:** 42", "stop")
    thinking = f"**fast**\n\n{working}\n\n**fast: verify**\n\nIt holds.\nFINAL ASSESSMENT: YES"
    assert choice.message.reasoning == choice.message.reasoning_content == thinking
    assert (completion.id, completion._request_id, completion.model) == (f"chatcmpl-{id}", id, "hdflow-hybrid")
    job = {"id": id, "answer": "42", "route": "fast", "route_reason": "verdict_passed", "verified_by": "self"}
    result = stack.http.get(f"/solve/{id}").json()
    trust = ("confidence", "uncompared", "candidates", "warnings", "value", "rung", "model", "metadata", "stopped_by")
    trust += ("decision", "fields", "evidence", "found", "preset", "preset_version")
    assert completion.hdflow == job | {name: result[name] for name in trust}
    assert completion.hdflow["candidates"][0]["answer"] == "42"
    assert (response.headers["x-hdflow-route"], response.headers["x-hdflow-verified-by"]) == ("fast", "self")
    usage, spent = completion.usage, stack.engine.usage
    assert (usage.prompt_tokens, usage.total_tokens) == (spent.prompt_tokens, spent.total_tokens)
    assert usage.completion_tokens == usage.completion_tokens_details.reasoning_tokens == spent.completion_tokens
    assert usage.prompt_tokens_details.cached_tokens == 5


def test_direct_passes_a_normalised_conversation_and_its_settings_through(stack, ask):
    stack.engine.script(direct=Reply("Hello there. END More.", finish_reason="eos_token"))
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}, {"type": "text", "text": "Be kind."}]},
        {"role": "user", "content": "Hi", "name": "ada"},
        {"role": "assistant", "content": "Hello", "tool_calls": None, "refusal": None, "reasoning": "Greet."},
        {"role": "user", "content": [{"type": "text", "text": "Again", "cache_control": {"type": "ephemeral"}}]},
    ]
    settings = {"temperature": 0.3, "top_p": 0.9, "seed": 7, "max_tokens": 50, "logit_bias": {"5": 9}}
    harmless = {"user": "u", "store": True, "tools": [], "tool_choice": "auto", "logprobs": False, "n": None}

    completion = ask("direct", messages=messages, stop=" END", **settings, **harmless, extra_body={"top_k": 4, "x": 1})

    [sent] = (request.body for request in stack.engine.requests)
    assert sent.pop("messages") == [
        {"role": "system", "content": "Be brief.\nBe kind."},
        {"role": "user", "content": "Hi", "name": "ada"},
        {"role": "assistant", "content": "Hello"},
        {"role": "user", "content": "Again"},
    ]
    del sent["model"], sent["stream"], sent["stream_options"]
    assert sent == settings | {"stop": [" END"], "top_k": 4}
    [choice] = completion.choices
    assert choice.message.to_dict() == {"role": "assistant", "content": "Hello there.", "refusal": None}
    assert (choice.finish_reason, completion.usage.completion_tokens_details.reasoning_tokens) == ("stop", 0)


def test_direct_reports_the_models_own_thinking_without_reading_the_trace(stack, ask, monkeypatch):
    monkeypatch.delattr(GatewayStore, "read")
    stack.engine.script(direct=Reply("Yes sir", reasoning="Say yes"))

    completion = ask("direct")

    assert (completion.choices[0].message.content, completion.choices[0].message.reasoning) == ("Yes sir", "Say yes")
    assert (completion.usage.completion_tokens, completion.usage.completion_tokens_details.reasoning_tokens) == (4, 2)


def test_instructions_and_earlier_turns_reach_the_thinking_and_shape_the_reply(stack, ask):
    stack.engine.script(reply="Cela fait 42.")
    earlier = [{"role": "user", "content": "I like sevens."}, {"role": "assistant", "content": "Noted."}]

    completion = ask("fast", messages=[IN_FRENCH[0], *earlier, QUESTION])

    assert stack.engine.stages == ["fast", "reply"]
    for request in stack.engine.requests:
        assert all(text in request.prompt for text in ("Reply in French.", "I like sevens.", "Noted."))
    assert completion.choices[0].message.content == "Cela fait 42."
    assert completion.usage.completion_tokens - completion.usage.completion_tokens_details.reasoning_tokens == 3


def test_a_rewrite_that_loses_the_answer_gives_way_to_the_working(stack, ask):
    for rewrite in ("Cela fait 420.", "Cela fait 42,5.", Reply("42 et", finish_reason="length"), Reply(status=400)):
        stack.engine.script(reply=rewrite)
        assert ask("fast", messages=IN_FRENCH).choices[0].message.content == "Six sevens are 42.\n\n**Answer:** 42"


def test_a_rewrite_keeps_the_callers_tags_and_not_the_models_thinking(stack, ask):
    tagged = "<reasoning>\nSix sevens.\n</reasoning>\n\n<answer>\n42\n</answer>"
    stack.engine.script(reply=f"<think>Hm.</think>{tagged}")
    messages = [{"role": "system", "content": "Reply with <reasoning> and <answer>."}, QUESTION]
    assert ask("fast", messages=messages).choices[0].message.content == tagged


def test_only_markers_are_taken_out_of_the_working(stack, ask):
    for working, content in {
        "To get the final answer: multiply.\nSo 42. FINAL ANSWER: 42": "To get the final answer: multiply.\nSo 42.",
        "**Final Answer:** 42\nSix sevens make it.": "Six sevens make it.",
        "It is sound. **FINAL ASSESSMENT: YES**\n### Final Answer\n42": "It is sound.",
        "So the final answer is 42.": "So the final answer is 42.",
    }.items():
        stack.engine.script(fast=working)
        assert ask("fast").choices[0].message.content == f"{content}\n\n**Answer:** 42"


def test_stop_cuts_the_working_and_sampling_reaches_every_call(stack, ask):
    completion = ask("hybrid", stop=["", "**", " are"], temperature=1.5, top_p=0.5, frequency_penalty=1)

    assert (completion.choices[0].message.content, completion.hdflow["answer"]) == ("Six sevens\n\n42", "42")
    for request in stack.engine.requests:
        assert (request.body["temperature"], request.body["top_p"]) == (1.5, 0.5)
        assert not request.body.keys() & {"stop", "frequency_penalty"}


def test_parse_gets_a_value_even_where_no_trial_gave_one(stack, sdk):
    stack.engine.script(reply='{"value": 42, "note": "<think> is a tag"}')

    completion = sdk.chat.completions.parse(model="hdflow-fast", messages=[QUESTION], response_format=Product)

    assert completion.choices[0].message.parsed == Product(value=42, note="<think> is a tag")
    thinking, *_, reply = stack.engine.requests
    assert "response_format" not in thinking.body
    assert reply.body["response_format"]["json_schema"]["schema"]["required"] == ["value", "note"]


def test_part_of_the_budget_is_kept_for_json(stack, ask):
    stack.engine.script(fast=" ".join(map(str, range(99))), reply='{"value": 42}')

    completion = ask("fast", response_format={"type": "json_object"}, max_tokens=30)

    assert (json.loads(completion.choices[0].message.content), completion.choices[0].finish_reason) == (
        {"value": 42},
        "stop",
    )
    assert (completion.usage.completion_tokens, completion.hdflow["stopped_by"]) == (22, "budget")


def test_the_smaller_token_cap_is_the_whole_jobs_budget(stack, ask):
    for mode, caps in (("hybrid", (8, 99)), ("hybrid", (99, 3)), ("direct", (None, 3))):
        completion = ask(mode, max_tokens=caps[0], max_completion_tokens=caps[1])
        assert completion.usage.completion_tokens == min(cap for cap in caps if cap)
        assert completion.choices[0].message.content.startswith("Six sevens are")
        assert completion.choices[0].finish_reason == "length"


def test_n_makes_jobs_with_seeds_of_their_own(stack, ask):
    stack.engine.script(direct=lambda request: f"seed {request.body['seed']}")

    completion = ask("direct", n=2, seed=2**63 - 1)

    assert [choice.message.content for choice in completion.choices] == [f"seed {2**63 - 1}", f"seed {-(2**63)}"]
    assert len({choice.hdflow["id"] for choice in completion.choices}) == 2
    assert completion.usage.total_tokens == stack.engine.usage.total_tokens


def test_tool_calls_and_their_results_go_through_intact(stack, ask):
    stack.engine.script(direct=[Reply(tool_calls=[CALL]), "It rains."])

    first = ask("slow", tools=[WEATHER], tool_choice="required")
    result = {"role": "tool", "tool_call_id": "call_1", "content": "rain"}
    second = ask("slow", messages=[QUESTION, first.choices[0].message, result])

    assert (first.choices[0].finish_reason, first.choices[0].message.content) == ("tool_calls", None)
    assert first.hdflow["route_reason"] == second.hdflow["route_reason"] == "tools"
    asked, answered = (request.body for request in stack.engine.requests)
    assert (asked["tools"], asked["tool_choice"]) == ([WEATHER], "required")
    assert answered["messages"] == [QUESTION, {"role": "assistant", "tool_calls": [CALL]}, result]
    assert second.choices[0].message.content == "It rains."


def test_images_and_conversations_without_a_problem_go_direct(stack, ask):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    for messages, reason in (([{"role": "user", "content": [image]}], "images"), (IN_FRENCH[:1], "no_problem")):
        assert ask("eop", messages=messages).hdflow["route_reason"] == reason
        assert stack.engine.requests[-1].body["messages"] == messages
    assert stack.engine.stages == ["direct", "direct"]


def test_the_fields_of_solve_are_accepted(stack, sdk):
    fields = {"mode": "eop", "check": "def check(answer): return answer == '42'", "options": {"python": False}}

    completion = sdk.chat.completions.create(model="hdflow", messages=[QUESTION], extra_body=fields)

    assert completion.hdflow["verified_by"] == "check"
    assert ": check**\n\n42 passed." in completion.choices[0].message.reasoning


def test_reasoning_effort_is_effort(stack, ask):
    ask("eop", reasoning_effort="minimal", extra_body={"options": {"python": False}})
    assert stack.engine.stages.count("trial") == 4


def test_a_background_chat_is_read_as_a_job(stack):
    body = {"model": "hdflow-fast", "messages": [QUESTION], "background": True}
    response = stack.http.post("/v1/chat/completions", json=body)

    assert response.status_code == 202
    reply = eventually(lambda: stack.http.get(response.headers["location"]).json()["reply"])
    assert reply["content"].endswith("**Answer:** 42")


def test_a_failed_job_is_an_error_that_names_the_job(stack, ask):
    stack.engine.script(fast=Reply("No such luck", status=400), direct=Reply("Slow", stall_after=0))
    too_long = [{"role": "user", "content": "word " * 9000}]
    for mode, fields, expected in (
        ("fast", {"messages": too_long}, (400, "context_length_exceeded", "messages")),
        ("fast", {}, (400, "engine_rejected", None)),
        ("direct", {"extra_body": {"timeout_s": 0.3}}, (504, "deadline_exceeded", "timeout_s")),
    ):
        with pytest.raises(openai.APIStatusError) as raised:
            ask(mode, **fields)
        error = raised.value
        assert (error.status_code, error.code, error.param) == expected
        assert error.response.headers["x-should-retry"] == "false"
        assert stack.client.get(error.request_id).status == "failed"


def test_a_cancelled_job_is_an_error(stack):
    stack.engine.script(direct=Reply("Slow", stall_after=0))
    body = {"model": "hdflow-direct", "messages": [QUESTION]}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(stack.http.post, "/v1/chat/completions", json=body)
        eventually(lambda: stack.engine.stalled)
        [stored] = stack.redis.keys("*job:*")
        stack.client.cancel(stored.rpartition(":")[2])
    assert (waiting.result().status_code, waiting.result().json()["error"]["code"]) == (409, "job_cancelled")


def test_a_caller_who_leaves_cancels_the_job(stack):
    stack.engine.script(direct=Reply("Slow", stall_after=0))
    with closing(HTTPConnection("127.0.0.1", stack.gateways[0].port)) as connection:
        connection.request(
            "POST", "/v1/chat/completions", json.dumps({"model": "hdflow-direct", "messages": [QUESTION]})
        )
        [request] = eventually(lambda: stack.engine.stalled)
    eventually(lambda: request.disconnected)


async def test_the_async_client_streams_and_waits(sdk_options):
    http = openai.DefaultAsyncHttpxClient(verify=False, trust_env=False)
    async with openai.AsyncOpenAI(**sdk_options, http_client=http) as sdk:
        whole = await sdk.chat.completions.create(model="hdflow-fast", messages=[QUESTION])
        async with sdk.chat.completions.stream(model="hdflow-fast", messages=[QUESTION]) as stream:
            streamed = await stream.get_final_completion()

    assert whole.choices[0].message.content == streamed.choices[0].message.content != ""
