import json

import pytest

from hdflow_lab.graders import grade, grade_fields
from hdflow_lab.problems import NOT_FOUND, Problem

pytestmark = pytest.mark.asyncio(loop_scope="session")

TAGS = {"$defs": {"Tags": {"type": "array", "uniqueItems": True}}, "properties": {"t": {"$ref": "#/$defs/Tags"}}}


def record(gold, schema=None):
    return Problem(problem="?", answer=gold, grader="json", inputs={"answer_schema": schema})


@pytest.mark.parametrize(
    ("gold", "answer", "right"),
    [
        ('{"a": 1, "b": "x"}', '{"b": "x", "a": 1.00}', True),
        ('{"a": 1, "b": "x"}', 'Here:\n```json\n{"b": "x", "a": 1}\n```', True),
        ('{"a": 1, "b": 2}', '{"a": 2, "b": 1}', False),
        ('{"a": "$1,200.50"}', '{"a": 1200.5}', True),
        ('{"a": 12345678901234567891}', '{"a": 12345678901234567892}', False),
        ('{"a": "007"}', '{"a": "7"}', False),
        ('{"a": "-5"}', '{"a": "5"}', False),
        ('{"a": "1.50 kg"}', '{"a": "150 kg"}', False),
        ('{"a": "aB3x"}', '{"a": "ab3x"}', False),
        ('{"a": "4 Mill Lane,Leeds."}', '{"a": "4 MILL LANE, LEEDS"}', True),
        ('{"a": "25/12/2018"}', '{"a": "2018-12-25"}', True),
        ('{"a": "25/12/2018"}', '{"a": "26/12/2018"}', False),
        ('{"a": true}', '{"a": 1}', False),
        ('{"a": false}', '{"a": null}', False),
        ('{"a": 0}', "{}", False),
        ('{"a": 1, "b": null}', '{"a": 1, "c": []}', True),
        ('{"a": 1}', '{"a": 1, "b": "invented"}', False),
        ('{"a": {"b": 1}}', '{"a": 1}', False),
        ('{"a": 1}', '{"a": [1]}', False),
        ('{"a": null}', "I cannot say.", False),
        ('{"a": null}', "[]", False),
        ("[]", "[null]", False),
        ("[1, 2]", "[2, 1]", False),
        ("[1]", "[1, 1]", False),
        ("[1]", "[" * 1900 + "]" * 1900, False),
    ],
)
async def test_json_is_graded_by_value(gold, answer, right):
    assert await grade(record(gold), answer, None) is right


async def test_the_schema_says_whether_order_counts_and_what_was_not_labelled():
    assert await grade(record('{"t": ["a", "b"]}', TAGS), '{"t": ["b", "a"]}', None)
    assert grade_fields(record('{"a": 1}', {"required": ["a", "why"]}), '{"why": "So.", "a": 1}') == {"/a": True}


async def test_an_item_that_is_missing_does_not_shift_the_rest():
    gold = json.dumps({"a/b": [{"n": "jam", "q": 1}, {"n": "tea", "q": 2}]})
    assert grade_fields(record(gold), json.dumps({"a/b": [{"n": "tea", "q": 3}]})) == {
        "/a~1b/0/n": True,
        "/a~1b/0/q": False,
        "/a~1b/1/n": False,
        "/a~1b/1/q": False,
    }


@pytest.mark.parametrize(
    ("grader", "gold", "right", "wrong"),
    [
        ("label", "01", "01", "1"),
        ("span", "the Old Mill", "old mill.", "the mill"),
        ("span", NOT_FOUND, NOT_FOUND, "in the documents"),
        ("span", "not in the documents", "Not in the documents", NOT_FOUND),
        ("cells", "17 years", "17", "18"),
        ("cells", "Zo\u00eb Bell (NZL)", "Zoe Bell", "Bell"),
        ("cells", "York, Ohio|York", "York and York, Ohio", "York, Ohio"),
        ("cells", "2007|2009", '["2009", "2007"]', "2007, 2008, 2009"),
    ],
)
async def test_labels_spans_and_cells(grader, gold, right, wrong):
    problem = Problem(problem="?", answer=gold, grader=grader)
    assert [await grade(problem, answer, None) for answer in (right, wrong)] == [True, False]
