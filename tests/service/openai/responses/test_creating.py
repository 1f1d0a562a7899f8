"""Responses in one piece. The SDK validates each against its own types."""

import base64

import openai
import pytest
from pydantic import BaseModel

from tests.support import Reply

WEATHER = {"type": "function", "name": "weather", "parameters": {"type": "object"}, "strict": False}
CLOCK = WEATHER | {"name": "clock"}
CALLS = [
    {"id": f"call_{city}", "type": "function", "function": {"name": "weather", "arguments": f'{{"city": "{city}"}}'}}
    for city in ("Oslo", "Lima")
]
RESULTS = [{"type": "function_call_output", "call_id": call["id"], "output": "rain"} for call in CALLS]


class Product(BaseModel):
    value: int


def test_a_response_has_its_thinking_text_trust_and_cost(stack, sdk):
    raw = sdk.responses.with_raw_response.create(model="hdflow-hybrid", input="6 times 7?", metadata={"row": "3"})

    response, job = raw.parse(), stack.client.get(raw.headers["x-hdflow-id"])
    thinking, message = response.output
    assert (response.id, response.status, response.metadata) == (f"resp_{job.id}", "completed", {"row": "3"})
    assert thinking.content[0].text.endswith("FINAL ASSESSMENT: YES")
    assert (message.role, response.output_text) == ("assistant", "Six sevens are 42.\n\n**Answer:** 42")
    assert response.hdflow["verified_by"] == raw.headers["x-hdflow-verified-by"] == "self"
    assert response.hdflow["candidates"][0]["answer"] == "42"
    assert response.usage.total_tokens == stack.engine.usage.total_tokens
    assert sdk.responses.retrieve(response.id) == response


def test_items_and_settings_reach_the_engine_as_a_chat(stack, respond):
    items = [
        {"role": "developer", "content": "Be kind."},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
        {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Greet."}]},
        {"role": "assistant", "content": [{"type": "output_text", "text": "Hello", "annotations": []}]},
        {"role": "user", "content": "Again"},
    ]

    response = respond("direct", items, instructions="Be brief.", temperature=0.3, max_output_tokens=2)

    [sent] = (request.body for request in stack.engine.requests)
    turns = [("system", "Be brief."), ("system", "Be kind."), ("user", "Hi"), ("assistant", "Hello"), ("user", "Again")]
    assert sent["messages"] == [{"role": role, "content": text} for role, text in turns]
    assert (sent["temperature"], sent["max_tokens"], response.instructions) == (0.3, 2, "Be brief.")
    assert (response.status, response.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    assert (response.output[0].status, response.output_text) == ("incomplete", "Six sevens")


def test_a_summary_holds_the_thinking_if_one_is_asked_for(stack, respond):
    stack.engine.script(direct=Reply("Yes", reasoning="Say yes"))
    thinking, _ = respond("direct", reasoning={"summary": "auto"}).output
    assert ([part.text for part in thinking.summary], thinking.content) == (["Say yes"], None)


def test_text_format_is_a_response_format(stack, sdk):
    stack.engine.script(direct='{"value": 42}')

    response = sdk.responses.parse(model="hdflow-direct", input="6 times 7?", text_format=Product)

    assert response.output_parsed == Product(value=42)
    assert stack.engine.requests[0].body["response_format"]["json_schema"]["schema"]["required"] == ["value"]


def test_every_way_to_return_tool_results_gives_the_same_conversation(stack, respond):
    stack.engine.script(direct=[Reply(reasoning="Look.", tool_calls=CALLS), "It rains."])
    question = {"role": "user", "content": "Weather?"}

    first = respond("direct", [question], tools=[WEATHER], tool_choice={"type": "function", "name": "weather"})
    references = [{"type": "item_reference", "id": item.id} for item in first.output]
    replies = [
        respond("direct", [question, *first.output, *RESULTS], tools=[WEATHER]),
        respond("direct", [question, *references, *RESULTS], tools=[WEATHER]),
        respond("direct", RESULTS, tools=[WEATHER], previous_response_id=first.id),
    ]

    assert [(item.call_id, item.arguments) for item in first.output[1:]] == [
        (call["id"], call["function"]["arguments"]) for call in CALLS
    ]
    asked, *answered = (request.body for request in stack.engine.requests)
    assert asked["tool_choice"] == {"type": "function", "function": {"name": "weather"}}
    assert asked["tools"][0]["function"] == {"name": "weather", "parameters": {"type": "object"}, "strict": False}
    turn = {"role": "assistant", "tool_calls": CALLS, "reasoning": "Look.", "reasoning_content": "Look."}
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "rain"} for call in CALLS]
    assert [body["messages"] for body in answered] == [[question, turn, *results]] * 3
    assert [reply.output_text for reply in replies] == ["It rains."] * 3


def test_allowed_tools_hide_the_others(stack, respond):
    choice = {"type": "allowed_tools", "mode": "required", "tools": [{"type": "function", "name": "clock"}]}

    response = respond("direct", tools=[WEATHER, CLOCK], tool_choice=choice)

    sent = stack.engine.requests[0].body
    assert ([tool["function"]["name"] for tool in sent["tools"]], sent["tool_choice"]) == (["clock"], "required")
    assert (response.tool_choice.to_dict(), len(response.tools)) == (choice, 2)


def test_a_file_reaches_programs_in_later_responses_too(stack, respond):
    stack.engine.script(default="```python\nprint('FINAL ANSWER:', open('n.txt').read())\n```")
    file = {"type": "input_file", "filename": "n.txt", "file_data": base64.b64encode(b"731").decode()}
    first = respond("direct", [{"role": "user", "content": [file, {"type": "input_text", "text": "Keep this."}]}])

    second = respond("auto", "What number is in the file?", previous_response_id=first.id, reasoning={"effort": "low"})

    programs = [event for event in stack.client.trace(second.hdflow["id"]).events if event.type == "program"]
    assert programs[0].stdout == "FINAL ANSWER: 731\n"


def test_a_failed_job_is_an_error_and_reads_as_a_failed_response(sdk, respond):
    with pytest.raises(openai.BadRequestError) as raised:
        respond("fast", "word " * 9000)

    assert (raised.value.code, raised.value.param) == ("context_length_exceeded", "input")
    failed = sdk.responses.retrieve(f"resp_{raised.value.request_id}")
    assert (failed.status, failed.error.code, failed.error.cause) == ("failed", "invalid_prompt", raised.value.code)
