"""Labels, documents, instructions and proposed answers, on both routes."""

import openai
import pytest

from tests.worker.reasoning.scripts import scored, yes

DOCUMENTS = [{"id": "mill", "text": "It stands on the Wend. Ada built it."}]


@pytest.fixture(params=["chat", "responses"])
def send(request, stack, ask, respond):
    """Gives the reply's text and its `hdflow`."""
    stack.engine.script(triage=scored("extraction"), read=scored({"Ada": 0.9, "Bo": 0.1}), confirm=yes(0.9))

    def send(**fields):
        if request.param == "chat":
            reply = ask("auto", messages=[{"role": "user", "content": "Who built it?"}], extra_body=fields)
            return reply.choices[0].message.content, reply.hdflow
        reply = respond("auto", "Who built it?", extra_body=fields)
        return reply.output_text, reply.hdflow

    return send


def test_the_fields_of_solve_go_in_and_those_of_its_result_come_out(send, stack):
    text, job = send(labels=["Ada", "Bo"], instructions="Name the builder.", min_confidence=0.1)
    assert (text, job["decision"], [each["answer"] for each in job["candidates"]]) == ("Ada", "accept", ["Ada", "Bo"])
    assert stack.engine.requests[-1].prompt.count("Name the builder.") == 1

    assert send(labels=["Ada", "Bo"], min_confidence=1, effort="low", max_tokens=20)[1]["decision"] == "review"

    text, job = send(documents=DOCUMENTS)
    assert (text, job["found"]) == ("Ada", True)
    assert job["evidence"] == [{"document": "mill", "start": 23, "end": 36, "quote": "Ada built it."}]

    assert send(labels=["Ada", "Bo"], proposed_answer="Bo")[1]["answer"] == "Bo"

    stack.engine.script(triage=scored("extraction"), read=scored('{"', "by", '":"', "Ada", '"}'), confirm=yes(0.9))
    _, job = send(documents=DOCUMENTS, answer_schema={"type": "object", "properties": {"by": {"type": "string"}}})
    assert job["fields"]["/by"]["evidence"][0]["quote"] == "Ada"

    for name, value in ("labels", ["a", "a"]), ("documents", []), ("proposed_answer", " "):
        with pytest.raises(openai.BadRequestError) as refusal:
            send(**{name: value})
        assert refusal.value.param == name


def test_a_later_response_rests_on_the_same_documents(stack, respond):
    stack.engine.script(triage=scored("extraction"), read=scored("Wend"), confirm=yes(0.9))
    first = respond("auto", "Where is it?", extra_body={"documents": DOCUMENTS})
    later = respond("auto", "On which river?", previous_response_id=first.id)
    assert [each["document"] for each in later.hdflow["evidence"]] == ["mill"]
