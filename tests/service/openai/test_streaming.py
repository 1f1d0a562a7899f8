"""Streamed completions, through the official SDK."""

import json
import re

import openai
import pytest
from pydantic import BaseModel

from tests.support import Reply, eventually

MESSAGES = [{"role": "user", "content": "What is 6 times 7?"}]
CITY = '{"city": "Oslo", "days": 2}'
CALLS = [{"id": f"call_{n}", "type": "function", "function": {"name": "Weather", "arguments": CITY}} for n in (1, 2)]


class Weather(BaseModel):
    city: str
    days: int


def pieces(chunks, field):
    deltas = (choice.delta.to_dict() for chunk in chunks for choice in chunk.choices)
    return [delta[field] for delta in deltas if field in delta]


def read_until(stream, field, text):
    chunks = []
    while text not in "".join(pieces(chunks, field)):
        chunks.append(next(stream))
    return chunks


def test_thinking_streams_as_it_is_written_and_the_reply_once_it_is_final(stack, ask):
    stack.engine.script(fast=Reply("Six sevens are 42.\nFINAL ANSWER: 42", reasoning="Hm.", stall_after=3))

    stream = ask("hybrid", stream=True, stream_options={"include_usage": True})
    chunks = read_until(stream, "reasoning", "Six sevens")
    assert not stack.engine.requests[0].finished
    stack.engine.release()
    chunks += stream

    whole = ask("hybrid")
    message = whole.choices[0].message
    assert pieces(chunks, "content") == [message.content]
    assert "".join(pieces(chunks, "reasoning")) == "".join(pieces(chunks, "reasoning_content")) == message.reasoning
    first, *_, finish, last = chunks
    assert (first.choices[0].delta.role, finish.choices[0].finish_reason) == ("assistant", "stop")
    assert finish.hdflow == whole.hdflow | {"id": stream.response.headers["x-hdflow-id"]}
    assert (last.choices, last.usage) == ([], whole.usage)
    assert {(chunk.id, chunk.created) for chunk in chunks} == {(f"chatcmpl-{finish.hdflow['id']}", first.created)}
    assert all(chunk.to_dict()["usage"] is None for chunk in chunks[:-1])


def test_direct_streams_its_text_as_it_is_written(stack, ask):
    stack.engine.script(direct=Reply("one two three", reasoning="Count up.", stall_after=4))

    stream = ask("direct", stream=True)
    chunks = read_until(stream, "content", "two")
    stack.engine.release()
    chunks += stream

    *early, last = pieces(chunks, "content")
    assert ("".join(early), last) == ("one two", " three")
    assert "".join(pieces(chunks, "reasoning")) == "Count up."
    assert all(chunk.choices and "usage" not in chunk.to_dict() for chunk in chunks)


def test_trials_that_run_together_read_one_after_the_other(stack, ask):
    program = "```python\nprint(6 * 7)\n```"
    prose = Reply("a b c d e f\nFINAL ANSWER: 42", delay_s=0.002)
    stack.engine.script(trial=lambda request: Reply(program, delay_s=0.002) if "```" in request.prompt else prose)
    options = {"trials": 3, "reasoning_evaluator": False, "aggregation_evaluator": False}

    streamed = "".join(pieces(ask("eop", stream=True, extra_body={"options": options}), "reasoning"))
    whole = ask("eop", extra_body={"options": options}).choices[0].message.reasoning

    ran = "**trial-{0}**\n\n" + program + "\n\n**trial-{0}: output**\n\n    42"
    trials = [ran.format(1), f"**trial-2**\n\n{prose.text}", ran.format(3)]
    for thinking in (streamed, whole):
        assert sorted(re.split(r"\n\n(?=\*\*trial-\d\*\*)", thinking)) == trials


def test_the_stream_helper_gathers_choices_and_parses_json(stack, sdk):
    stack.engine.script(reply=CITY)

    with sdk.chat.completions.stream(model="hdflow-fast", messages=MESSAGES, n=2, response_format=Weather) as stream:
        completion = stream.get_final_completion()

    assert [(choice.index, choice.message.parsed) for choice in completion.choices] == [
        (index, Weather(city="Oslo", days=2)) for index in (0, 1)
    ]


def test_tool_calls_stream_in_fragments(stack, sdk):
    stack.engine.script(direct=Reply(tool_calls=CALLS))
    tools = [openai.pydantic_function_tool(Weather)]

    with sdk.chat.completions.stream(model="hdflow-direct", messages=MESSAGES, tools=tools) as stream:
        fragments = [event.arguments_delta for event in stream if event.type == "tool_calls.function.arguments.delta"]
        [choice] = stream.get_final_completion().choices

    assert fragments == 2 * ["", '{"city":', ' "Oslo",', ' "days":', " 2}"]
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", None)
    assert [(call.id, call.function.parsed_arguments.city) for call in choice.message.tool_calls] == [
        ("call_1", "Oslo"),
        ("call_2", "Oslo"),
    ]


def test_a_retry_that_repeats_what_was_sent_goes_on_from_there(stack, ask):
    stack.engine.script(direct=[Reply("one two three", cut_after=2), "one twofold three"])
    assert "".join(pieces(ask("direct", stream=True), "content")) == "one twofold three"


def test_a_retry_that_says_something_else_is_an_error(stack, ask):
    for broken, retried in (
        (Reply("one two three", cut_after=2), "one more"),
        (Reply("one two three", cut_after=2), "one"),
        (Reply(tool_calls=CALLS[:1], cut_after=2), Reply(tool_calls=CALLS[1:])),
    ):
        stack.engine.script(direct=[broken, retried])
        chunks = []
        with pytest.raises(openai.APIError) as raised:
            chunks += ask("direct", stream=True)
        assert raised.value.code == "reply_interrupted"
        assert "".join(pieces(chunks, "content")) == ("one two" if broken.text else "")
        assert not any(chunk.choices[0].finish_reason for chunk in chunks)


def test_a_stream_outlives_its_worker(stack, ask):
    stack.engine.script(verify=[Reply("Let me see", stall_after=2), "FINAL ASSESSMENT: YES"])

    stream = ask("hybrid", stream=True)
    chunks = read_until(stream, "reasoning", "Let me")
    stack.workers[0].stop()
    stack.add_worker()
    chunks += stream

    assert "".join(pieces(chunks, "reasoning")).split("\n\n") == [
        *("**fast**", "Six sevens are 42.\nFINAL ANSWER: 42"),
        *("**fast: verify**", "Let me […]"),
        *("**fast: verify**", "FINAL ASSESSMENT: YES"),
    ]
    assert pieces(chunks, "content") == ["Six sevens are 42.\n\n**Answer:** 42"]


def test_a_repeated_request_gets_the_whole_reply_after_its_deltas_have_expired(stack, ask):
    stack.engine.script(direct=Reply("Let me look.", reasoning="Hm.", tool_calls=CALLS))
    once = {"stream": True, "extra_headers": {"Idempotency-Key": "once"}}
    list(ask("direct", **once))
    stack.redis.delete(*stack.redis.keys("*live:*"))

    chunks = list(ask("direct", **once))

    assert (pieces(chunks, "reasoning"), pieces(chunks, "content")) == (["Hm."], ["Let me look."])
    assert pieces(chunks, "tool_calls") == [[call | {"index": index} for index, call in enumerate(CALLS)]]
    assert len(stack.engine.requests) == 1


def test_a_failure_in_mid_stream_is_raised(stack, ask):
    stack.engine.script(fast=[Reply("Six sevens", cut_after=2), Reply("No such luck", status=400)])
    chunks = []

    with pytest.raises(openai.APIError, match="No such luck") as raised:
        chunks += ask("hybrid", stream=True)

    assert raised.value.code == "engine_rejected"
    assert "Six sevens" in "".join(pieces(chunks, "reasoning"))


def test_a_disconnect_cancels_every_choice(stack, ask):
    stack.engine.script(fast=Reply("one two", stall_after=1))

    with ask("fast", stream=True, n=2) as stream:
        eventually(lambda: len(stack.engine.stalled) == 2)

    eventually(lambda: all(request.disconnected for request in stack.engine.requests))
    eventually(lambda: stack.client.get(stream.response.headers["x-hdflow-id"]).status == "cancelled")


def test_keepalives_are_comments_and_come_while_other_trials_are_held_back(make_stack):
    stack = make_stack(keepalive_s=5)
    busy = Reply(" ".join(map(str, range(2000))), delay_s=0.02)
    stack.engine.script(trial=lambda request: Reply("Hm", stall_after=0) if "```" in request.prompt else busy)
    body = {"model": "hdflow-eop", "messages": MESSAGES, "stream": True, "options": {"trials": 2}}

    with stack.http.stream("POST", "/v1/chat/completions", json=body) as response:
        lines = filter(None, response.iter_lines())
        opening, second = next(lines), next(lines)
        assert not any(request.finished for request in stack.engine.requests)

    assert json.loads(opening.removeprefix("data: "))["choices"][0]["delta"] == {"role": "assistant"}
    assert second == ": keep-alive"
