"""Orders of events that a running service gives only by chance."""

import pytest

from hdflow.events import Asking, Call, Delta, Program, Proposed, Started
from hdflow.result import Reply, Tokens
from hdflow_service.errors import Refusal
from hdflow_service.openai.live_reply import LiveReply
from hdflow_service.openai.pieces import Calls, Fragment, Text
from hdflow_service.openai.thinking import Thinking


def asking(number, trial, stage="solve"):
    return Asking(call=number, trial=trial, stage=stage)


def ended(number, trial, reply, stage="solve"):
    rest = {"messages": [], "finish_reason": "stop", "usage": Tokens(), "duration_s": 0, "key": ""}
    return Call(call=number, trial=trial, stage=stage, reply=reply, **rest)


def shown(thinking, *events):
    for event in events:
        thinking.add(event)
    return thinking.take()


def test_a_trial_keeps_the_floor_until_it_has_an_answer():
    thinking = Thinking()
    starts = (asking(1, "a"), asking(2, "b"), Delta(call=2, text="B1"), Delta(call=1, text="A1"))
    crash = Program(trial="a", code="", status="error", stdout="```\n", stderr="Oops\n", duration_s=0)

    assert shown(thinking, *starts) == "**a: solve**\n\nA1"
    assert shown(thinking, ended(1, "a", "A1 A2"), Delta(call=2, text=" B2")) == " A2"
    assert shown(thinking, crash) == "\n\n**a: output**\n\n    ```\n    Oops"
    assert shown(thinking, Proposed(trial="a", method="program", answer=None)) == "\n\n**b: solve**\n\nB1 B2"


def test_a_trial_that_ends_without_an_answer_yields_to_a_new_one():
    thinking = Thinking()
    shown(thinking, asking(1, "a"), ended(1, "a", "A"))
    assert shown(thinking, asking(2, "b"), Delta(call=2, text="B")) == "\n\n**b: solve**\n\nB"


def test_triage_and_the_reply_itself_are_not_thinking():
    triage = (asking(1, "triage", "triage"), Delta(call=1, text="OPEN"), ended(1, "triage", "OPEN", "triage"))
    assert shown(Thinking(), *triage, asking(2, "direct", "direct"), Delta(call=2, text="Hello")) == ""


def test_a_new_worker_may_use_a_dead_ones_call_number():
    thinking, reply = Thinking(), LiveReply()
    events = (asking(1, "a"), asking(2, "direct", "direct"), Delta(call=1, text="Old"))
    events += (Started(), asking(2, "a"), Delta(call=2, text="New"))

    assert shown(thinking, *events) == "**a: solve**\n\nOld […]\n\n**a: solve**\n\nNew"
    assert not any(reply.add(event) for event in events)


def test_a_tool_calls_id_is_sent_once_and_its_missing_end_is_made_up():
    reply = LiveReply()
    reply.add(asking(1, "direct", "direct"))
    fragments = [{"index": 3, "id": "c", "function": function} for function in ({"name": "f"}, {"arguments": "{"})]
    whole = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}

    assert reply.add(Delta(call=1, tool_calls=fragments)) == [
        Calls([Fragment(0, True, "c", "f", ""), Fragment(0, False, "", "", "{")])
    ]
    assert reply.rest(Reply(content=None, tool_calls=[whole])) == [Calls([Fragment(0, False, "", "", "}")])]
    with pytest.raises(Refusal):
        reply.rest(Reply(content="No call after all."))


def test_each_log_probability_is_sent_once_though_the_call_is_made_again():
    reply, (a, b, c) = LiveReply(), ({"token": token} for token in "abc")
    first = (asking(1, "direct", "direct"), Delta(call=1, text="a", logprobs=[a]))
    second = (asking(2, "direct", "direct"), Delta(call=2, text="ab", logprobs=[a, b]))

    assert [piece for event in first + second for piece in reply.add(event)] == [Text("a", [a]), Text("b", [b])]
    assert reply.rest(Reply(content="abc", logprobs=[a, b, c])) == [Text("c", [c])]
