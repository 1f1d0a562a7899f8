"""Files of labelled rows, as people save them."""

from types import SimpleNamespace

import pytest

from hdflow_lab.errors import LabError
from hdflow_lab.learning.files import read_examples
from hdflow_lab.rows import AS_NAMED

BILL = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "tip": {"type": ["number", "null"]}},
    "required": ["shop", "tip"],
}


@pytest.fixture
def answers(tmp_path):
    def read(text, **request):
        (tmp_path / "rows.csv").write_text(text)
        return [
            each.answer for each in read_examples(tmp_path / "rows.csv", AS_NAMED, SimpleNamespace(request=request))
        ]

    return read


@pytest.mark.parametrize(
    ("text", "schema", "expected"),
    [
        ("problem,shop,tip\na,Acme,2\nb,Acme,\n", BILL, [{"shop": "Acme", "tip": 2}, {"shop": "Acme", "tip": None}]),
        ("problem,answer\na,TRUE\nb,no\n", {"type": "boolean"}, [True, False]),
        ('problem,answer\na,"$1,200.50"\n', {"type": "number"}, [1200.5]),
    ],
)
def test_cells_are_read_as_the_schema_has_them(answers, text, schema, expected):
    assert answers(text, answer_schema=schema) == expected


@pytest.mark.parametrize(
    ("text", "fields", "words"),
    [
        ("problem,shop,tips\na,Acme,2\n", {"answer_schema": BILL}, '"tip" is a required'),
        ("problem,shop,tip\na,Acme,2\nb,,2\n", {"answer_schema": BILL}, "line 3: .* at /shop"),
        ("problem,answer,documents\na,b,mine\n", {"documents": ["the preset's"]}, "own `documents`"),
    ],
)
def test_a_row_of_another_task_is_refused(answers, text, fields, words):
    with pytest.raises(LabError, match=words):
        answers(text, **fields)


def test_a_problem_with_two_answers_is_named(answers, capsys):
    answers("problem,answer\na,yes\nb,no\nb,no\na,no\n")
    assert "1, as on lines 2 and 5" in capsys.readouterr().err
