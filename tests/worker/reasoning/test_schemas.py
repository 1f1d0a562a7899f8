"""Answers that are JSON, and replies in the caller's own format."""

import json

import pytest

from hdflow import APIError
from hdflow_worker.reasoning.answers.record import Record
from hdflow_worker.reasoning.answers.text import Text
from hdflow_worker.reasoning.reading.rewritten import bare_reply, mentions
from hdflow_worker.reasoning.reading.schema import Schema
from tests.worker.reasoning.scripts import python

PROBLEM = "An order of 17 boxes at 23 each was placed by Ada. What is the total?"


def record(**types):
    properties = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in types.items()}
    return {"type": "object", "properties": properties, "required": list(types), "additionalProperties": False}


TOTAL = record(total="integer")
ORDER = record(buyer="string", total="number", reasoning="string")


def drafts(bench, in_words, code):
    bench.script(trial=in_words, **dict.fromkeys(("narrated", "calculation", "asserted"), python(code)))


@pytest.mark.parametrize(
    ("schema", "text", "stated", "value"),
    [
        (TOTAL, 'First {"total": 1}, but then\n```json\n{"total": "391", "extra": 1}\n```', None, {"total": 391}),
        (TOTAL, "", "$1,391", {"total": 1391}),
        (TOTAL, "", "391.0", {"total": 391}),
        (TOTAL, "", "391.5", None),
        (TOTAL, '{"orders": [{"total": 5}, {"tot', None, None),
        (record(share="number"), "", "20%", None),
        (record(share="number"), '{"share": NaN} {"share": 1e999}', None, None),
        (record(paid="boolean"), "", "Yes", {"paid": True}),
        (record(size={"enum": ["Small", "Large"]}), "", "large", {"size": "Large"}),
        (record(zip="string"), '{"zip": 10115}', None, {"zip": "10115"}),
        (record(due={"type": "string", "format": "date"}), '{"due": "soon"}', None, None),
        ({"properties": {"a": {}}}, '{"a": 1} fits {"type": "object"}', None, {"a": 1}),
        (
            {"type": "array", "items": {"$ref": "#/$defs/t"}, "$defs": {"t": TOTAL}},
            '[{"total": "2"}]',
            None,
            [{"total": 2}],
        ),
        (record(n={"anyOf": [{"type": "integer"}, {"type": "null"}]}), '{"n": "7"}', None, {"n": 7}),
        ({"type": "string"}, "", "Paris", "Paris"),
        (
            {"anyOf": [record(kind={"const": "count"}, of="integer"), record(kind={"const": "name"}, of="string")]},
            '{"kind": "count", "of": 5}',
            None,
            {"kind": "count", "of": 5},
        ),
        ({"patternProperties": {"^x": True}, "additionalProperties": False}, '{"x1": 5}', None, {"x1": 5}),
        ({"anyOf": [TOTAL, {"type": "object"}]}, '{"total": 1, "tax": 2}', None, {"total": 1, "tax": 2}),
        ({"properties": {"a": {}, "b": {}}}, '{"a": 1}', "done", {"a": 1}),
        (record(version="string"), "", "3.10", {"version": "3.10"}),
        (record(city="string"), "", "{'city': 'Paris'}", None),
        (record(face="string"), '{"face": "\\ud83d"}', None, None),
        (record(share="number"), "", "$" + "9" * 400 + ".5", None),
        ({"type": "array"}, "[" * 600 + "]" * 600, None, None),
        ({"type": "array"}, "[" * 30_000, None, None),
        ({"type": "string", "pattern": "^(?=a)(a+)+$"}, "", "a" * 60 + "!", None),
    ],
)
def test_a_value_is_read_and_its_plain_slips_are_mended(schema, text, stated, value):
    assert json.loads(Record(Schema(schema), Text("", None)).value_in(text, stated) or "null") == value


def test_the_vote_passes_over_working_and_rounding(bench):
    drafts(
        bench,
        'FINAL ANSWER: {"buyer": "Ada", "total": 391.33, "reasoning": "17 times 23"}',
        'import numpy\nprint({"buyer": "Ada", "total": numpy.float64(391 + 1 / 3), "reasoning": "a product"})',
    )
    result = bench.solve(PROBLEM, answer_schema=ORDER)
    assert (result.verified_by, result.route, len(result.candidates)) == ("agreement", "fast", 1)
    assert (result.value["buyer"], result.value["total"]) == ("Ada", 391.33)
    assert (json.loads(result.answer), result.uncompared) == (result.value, ["/reasoning"])
    assert set(bench.model.stages) == {"triage", "trial"}
    assert all('"buyer"' in prompt for prompt in bench.model.prompts("trial"))


def test_a_programs_own_datetime_agrees_with_the_time_in_words(bench):
    drafts(
        bench, 'FINAL ANSWER: {"due": "2027-06-04T09:15:00"}', 'print({"due": datetime.datetime(2027, 6, 4, 9, 15)})'
    )
    result = bench.solve(PROBLEM, answer_schema=record(due={"type": "string", "format": "date-time"}))
    assert [candidate.support for candidate in result.candidates] == [2]


@pytest.mark.parametrize(("schema", "answer"), [({"type": "array"}, "[]"), (None, "None")])
def test_a_program_that_finds_nothing_has_an_answer(bench, schema, answer):
    drafts(bench, "I cannot tell.", "print([box for box in range(17) if box > 23])")
    bench.script(formulate="")
    assert bench.solve("Which boxes are over the limit?", answer_schema=schema).answer == answer


def test_null_is_an_answer_whatever_the_reason_given(bench):
    drafts(
        bench,
        'FINAL ANSWER: {"tax": null, "reasoning": "no tax is stated"}',
        'print({"tax": None, "reasoning": "not given"})',
    )
    schema = record(tax={"type": ["number", "null"]}, reasoning="string")
    result = bench.solve(PROBLEM, answer_schema=schema)
    assert (result.value["tax"], len(result.candidates), result.verified_by) == (None, 1, "agreement")


def test_a_short_string_that_differs_splits_the_vote(bench):
    reply = '{{"buyer": "{}", "total": 391, "reasoning": "It is so."}}'.format
    drafts(bench, reply("Ada"), f"print({reply('Bob')})")
    result = bench.solve(PROBLEM, answer_schema=ORDER, options={"trials": 2})
    assert (result.verified_by, len(result.candidates)) == (None, 2)


@pytest.mark.parametrize("mode", ["direct", "fast", "slow", "hybrid", "eop"])
def test_every_mode_gives_a_value(bench, mode):
    drafts(bench, "FINAL ANSWER: 42", "print(6 * 7)")
    bench.script(judge="FINAL EVALUATION: YES")
    assert bench.solve(PROBLEM, mode=mode, answer_schema=TOTAL, options={"trials": 2}).value == {"total": 42}


def test_working_without_a_value_is_restated_under_the_schema(bench):
    bench.script(fast="Ada owes 391.", formulate='{"buyer": "Ada", "total": 391, "reasoning": "She ordered."}')
    assert bench.solve(PROBLEM, mode="fast", answer_schema=ORDER).value["total"] == 391
    assert bench.model.asked[-1].body["response_format"]["json_schema"]["schema"] == ORDER


def doubling(levels):
    parts = {f"d{at}": {"allOf": [{"$ref": f"#/$defs/d{at + 1}"}] * 2} for at in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": parts | {f"d{levels}": {}}}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "whole"}, "is no JSON Schema"),
        ({"$ref": "#/$defs/missing"}, "is no JSON Schema"),
        ({"$ref": "other.json"}, "is no JSON Schema"),
        ({"description": "x" * 60_000}, "may have 50000 bytes"),
        (doubling(40), "parts"),
        ({"geese": "integer"}, "constrains nothing at #/geese"),
    ],
)
def test_a_bad_schema_is_refused_at_once(stack, schema, cause):
    with pytest.raises(APIError, match=cause) as refusal:
        stack.client.solve(PROBLEM, answer_schema=schema)
    assert (refusal.value.status_code, refusal.value.error.param) == (422, "answer_schema")


def test_a_format_that_constrains_nothing_is_refused(stack):
    asked = {"type": "json_schema", "json_schema": {"name": "farm", "schema": {"geese": "integer"}}}
    body = {"model": "hdflow", "messages": [{"role": "user", "content": PROBLEM}], "response_format": asked}
    error = stack.http.post("/v1/chat/completions", json=body).json()["error"]
    assert (error["code"], error["param"]) == ("invalid_schema", "response_format")


def test_a_value_that_misses_the_schema_is_told_with_its_field(bench):
    bench.script(default='{"total": 391}')
    result = bench.solve(PROBLEM, answer_schema=record(total={"type": "integer", "maximum": 99}))
    assert result.answer is None
    assert bench.model.stages.count("trial") <= 6
    assert "do not fit the schema: at /total, 391 is greater than the maximum of 99" in result.warnings[-1].message


def test_a_reply_in_a_schema_is_what_won_and_no_rewriting_of_it(bench):
    drafts(bench, "FINAL ANSWER: 391", "print(17 * 23)")
    bench.script(reply='{"total": 319}')
    job = bench.chat(PROBLEM, response_format={"type": "json_schema", "json_schema": {"name": "t", "schema": TOTAL}})
    assert (json.loads(job.reply.content), job.answer, job.verified_by) == ({"total": 391}, "391", "agreement")


@pytest.mark.parametrize(("total", "verified_by"), [("391.0", "agreement"), ("319", None), ('391, "tax": 5', None)])
def test_json_without_a_schema_is_verified_only_if_it_holds_the_answer(bench, total, verified_by):
    written = f'{{"working": "17 * 23 = 391", "total": {total}}}'
    drafts(bench, "FINAL ANSWER: 391", "print(17 * 23)")
    bench.script(reply=written)
    job = bench.chat(PROBLEM, response_format={"type": "json_object"})
    assert (job.reply.content, job.verified_by, job.confidence is None) == (written, verified_by, not verified_by)


def test_sections_of_the_callers_survive_if_they_end_in_the_answer(bench):
    sections = "[[ ## reasoning ## ]]\n17 * 23 = 391\n\n[[ ## answer ## ]]\n{}\n\n[[ ## completed ## ]]".format
    bench.script(fast="FINAL ANSWER: 391", reply=[sections("319"), sections("391.0")])
    messages = [
        {"role": "system", "content": "Write each field under its heading."},
        {"role": "user", "content": PROBLEM},
    ]
    assert bench.chat(messages, mode="fast").reply.content == sections("391.0")


@pytest.mark.parametrize(
    ("request_", "answer", "content"),
    [
        ("Reply with only the number.", "$391", "391"),
        ("Number only, please.", "3 million", "3 million"),
        ("Give just the answer", "391 euros", "391 euros"),
        ("Put it in <total> tags.", "391", "<total>391</total>"),
    ],
)
def test_a_format_in_the_users_own_message_survives(bench, request_, answer, content):
    bench.script(fast=f"I multiply.\nFINAL ANSWER: {answer}", reply="<total>391</total>")
    assert bench.chat(f"{PROBLEM} {request_}", mode="fast").reply.content == content


@pytest.mark.parametrize("stop", ["\n\n", "\n", "Answer", "out"])
def test_a_stop_sequence_ends_the_working_and_spares_the_answer(bench, stop):
    bench.script(fast="I work it out.\n\nIt takes a while.\nFINAL ANSWER: 391")
    content = bench.chat(PROBLEM, mode="fast", stop=[stop]).reply.content
    assert content.endswith("391")
    assert stop not in content


@pytest.mark.parametrize("answer", ["$3.2B", "5 lakh", "√2", "2π", "\u22125", "$.50"])
def test_only_the_number_never_changes_its_value(answer):
    assert bare_reply("Reply with only the number.", answer) == answer


def test_a_part_of_a_fraction_is_not_the_answer():
    assert [mentions(text, "4") for text in ("It is 4.", "It is 3/4.", "It is 4/5.")] == [True, False, False]
