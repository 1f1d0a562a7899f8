"""Token probabilities, and the chances of a choice that follow from them."""

import math

import pytest

from hdflow.events import Call
from hdflow.result import Tokens
from hdflow_worker.reasoning.runtime.logprobs import Logprobs
from hdflow_worker.reasoning.steps.choosing import chances_of


def call(reply, *places):
    """Each place has its tokens' probabilities, and the first of them was written."""
    entries = [
        [{"token": "?", "bytes": list(token), "logprob": math.log(chance)} for token, chance in place.items()]
        for place in places
    ]
    fields = {
        "trial": "t",
        "call": 1,
        "stage": "s",
        "messages": [],
        "finish_reason": "stop",
        "duration_s": 0,
        "key": "",
    }
    logprobs = [each[0] | {"top_logprobs": each} for each in entries]
    return Call(reply=reply, logprobs=logprobs or None, usage=Tokens(), **fields)


def test_a_span_has_its_own_tokens_and_not_the_thinking():
    euro = "€".encode()
    written = call(
        "€ 12",
        *({token: 0.1} for token in (b"<think>", euro + b" 12", b"</think>")),
        *({euro[:2]: 0.9}, {euro[2:]: 0.8}, {b" 1": 0.5}, {b"2": 0.4}, {b"<end>": 0.1}),
    )
    spans = [(0, None), (0, 4), (0, 1), (2, 4), (3, 4)]
    chances = [math.exp(Logprobs.of_span(written, *span).joint) for span in spans]
    assert chances == pytest.approx([0.0144, 0.144, 0.72, 0.2, 0.4])


def test_white_space_that_the_engine_adds_is_passed_over():
    assert Logprobs.of_span(call("\n12", {b"1": 0.5}, {b"2": 0.25}), 2, 3).joint == math.log(0.25)


def test_tokens_that_do_not_spell_the_reply_say_nothing_of_it():
    assert Logprobs.of_span(call("12", {b"1": 0.5})) is None
    assert Logprobs.of_span(call("12")) is None


@pytest.mark.parametrize(
    ("members", "written", "expected"),
    [
        (["yes", "no"], call("yes", {b"yes": 0.3, b"The": 0.5, b"No": 0.1, b" y": 0.1}), [0.8, 0.2]),
        (
            ["card lost", "card late", "fee"],
            call("card late", {b"card": 0.8, b"fee": 0.2}, {b" late": 0.75, b" lost": 0.25}),
            [0.2, 0.6, 0.2],
        ),
        (["tier 1", "tier 10"], call("tier 1", {b"tier 1": 1}, {b"<end>": 0.7, b"0": 0.3}), [0.7, 0.3]),
        (["card lost", "card late", "fee"], call("fee", {b"fee": 0.6, b"card": 0.4}), [0.2, 0.2, 0.6]),
    ],
    ids=["tokens outside the choice", "a shared start", "one member within another", "a branch not taken"],
)
def test_chances_follow_the_tokens(members, written, expected):
    assert list(chances_of(Logprobs.of_span(written), members, written.reply).values()) == pytest.approx(expected)
