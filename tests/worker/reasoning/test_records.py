"""Records that are read from a text, with a confidence and a place for each field."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdflow_worker.reasoning.reading.leaves import leaves, spans_in, with_leaves
from hdflow_worker.reasoning.reading.locating import Excerpt, locate
from tests.support import Reply
from tests.worker.reasoning.scripts import python, says, scored, yes
from tests.worker.reasoning.test_schemas import record

BILL = "Café Nórd 🙂\nTea 2.50\nBun 4.00\nCash 6.50\nTotal\n6.50"
SCHEMA = record(shop="string", total="number")


def reading(shop="Café Nórd", total="6.50"):
    return scored('{"', "shop", '":"', shop, '","', "total", '":', total, "}")


@pytest.fixture(autouse=True)
def _extraction(bench):
    bench.script(triage=scored({"extraction": 0.9, "math": 0.1}), read=reading(), confirm=yes(0.99))


def test_each_field_has_its_own_confidence_and_its_place(bench):
    bench.script(read=reading(total={"6.50": 0.7, "4.00": 0.3}))
    result = bench.solve(BILL, answer_schema=SCHEMA, effort="low")
    assert (result.value, bench.model.stages) == ({"shop": "Café Nórd", "total": 6.5}, ["triage", "read"])
    assert bench.model.asked[-1].body["response_format"]["json_schema"]["schema"] == SCHEMA
    shop, total = result.fields["/shop"], result.fields["/total"]
    assert total.confidence < 0.7 < shop.confidence
    assert result.confidence == pytest.approx(shop.confidence * total.confidence, abs=0.002)
    [place] = total.evidence
    assert (place.document, place.start, BILL[place.start : place.end]) == (None, BILL.rindex("6.50"), "6.50")


def test_a_doubted_field_is_read_again_alone(bench):
    again = scored('{"', "shop", '":"', "Café Nórd", '"}')
    bench.script(
        read=[reading(shop={"Tea": 0.4, "Caf": 0.35}), again],
        confirm=lambda asked: yes(0.01 if asked.prompt.endswith('"Tea"?') else 0.99),
    )
    result = bench.solve(BILL, answer_schema=SCHEMA)
    assert result.value == json.loads(result.answer) == {"shop": "Café Nórd", "total": 6.5}
    assert [each.value for each in result.fields["/shop"].alternatives] == ["Tea"]
    assert json.loads(result.candidates[1].answer) == {"shop": "Tea", "total": 6.5}


def test_lists_of_objects_and_enums_are_scored_by_field(bench):
    schema = record(items={"type": "array", "items": record(name="string", price="number")}, paid="boolean")
    tokens = ('{"items":[{"name":"', "Tea", '","price":', "2.5", '},{"name":"', "Bun", '","price":')
    bench.script(read=scored(*tokens, {"2.5": 0.5}, '}],"paid":', {" true": 0.6, " false": 0.4}, "}"), confirm=yes(0.5))
    result = bench.solve(BILL, answer_schema=schema)
    doubted = [pointer for pointer, field in result.fields.items() if field.confidence < 0.8]
    assert (len(result.fields), doubted) == (5, ["/items/1/price", "/paid"])
    assert [each.value for each in result.fields["/paid"].alternatives] == [False]
    assert any('for "Bun", is the items price exactly 2.5?' in prompt for prompt in bench.model.prompts("confirm"))


@pytest.mark.parametrize("kind", ["extraction", "math"])
def test_a_total_that_is_not_on_the_bill_is_doubted_however_often_it_is_said(bench, kind):
    invented = '{"shop": "Café Nórd", "total": 91.2}'
    bench.script(triage=scored(kind), read=reading(total="91.2"), trial=says(invented))
    bench.script(narrated=python(f"record = {invented}\nprint(record)"))
    result = bench.solve(BILL, answer_schema=SCHEMA)
    assert (result.value["total"], result.verified_by, result.fields["/total"].evidence) == (91.2, None, [])
    assert max(result.confidence, result.fields["/total"].confidence) < 0.5 < result.fields["/shop"].confidence


def test_a_field_that_has_to_be_worked_out_gets_a_program(bench):
    program = python('print({"shop": "Café Nórd", "total": 3 * 2.5 + 4})')
    bench.script(read=reading(total="10.5"), trial=says('{"shop": "Café Nórd", "total": 11.5}'), narrated=program)
    result = bench.solve("Café Nórd: 3 teas at 2.50, and a bun at 4.00.", answer_schema=SCHEMA)
    assert (result.value["total"], result.rung, result.route_reason is not None) == (11.5, 2, True)
    assert result.fields["/total"].confidence > 0.7


def test_a_sum_that_looked_like_reading_is_worked_out_whole(bench):
    bench.script(read=scored('{"total":', "390", "}"), trial=says("391"), narrated=python("print(17 * 23)"))
    result = bench.solve("What do 17 boxes at 23 each cost?", answer_schema=record(total="integer"))
    assert (result.value, result.verified_by) == ({"total": 391}, "agreement")
    assert result.fields["/total"].confidence == result.confidence


def test_without_probabilities_samples_show_which_field_wavers(bench):
    written = [json.dumps({"shop": "Café Nórd", "total": total}) for total in (6.5, 4, 6.5)]
    bench.script(read=written)
    fields = bench.solve(BILL, answer_schema=SCHEMA, effort="low").fields
    assert fields["/total"].confidence < fields["/shop"].confidence
    assert [each.value for each in fields["/total"].alternatives] == [4]


def test_documents_that_hold_no_field_are_not_found(bench):
    schema = record(shop={"type": ["string", "null"]})
    result = bench.solve("Which shop?", documents=[{"id": "bill", "text": BILL}], answer_schema=SCHEMA)
    assert (result.found, [each.document for each in result.evidence]) == (True, ["bill", "bill"])
    bench.script(read=scored('{"shop":', "null", "}"))
    result = bench.solve("Which shop?", documents=["It rained."], answer_schema=schema)
    assert (result.found, result.answer, result.value) == (False, None, None)
    asked = {"type": "json_schema", "json_schema": {"name": "bill", "schema": schema}}
    assert bench.chat("Which shop?", documents=["It rained."], response_format=asked).reply.content == '{"shop": null}'
    bench.script(read=scored('{"shop":"', "Acme", '"}'), confirm=yes(0.2))
    forced = bench.solve("Which shop?", documents=["It rained."], answer_schema=record(shop="string"), effort="low")
    assert (forced.found, forced.answer, forced.confidence > 0.5) == (False, None, True)


def test_one_question_on_a_table_goes_straight_to_trials(bench):
    table = "| shop | total |\n|---|---|\n| Nord | 4 |\n| Süd | 7 |\n| Nord | 5 |\n\nWhich shop sold most?"
    bench.solve(table, answer_schema=record(best="integer"), options={"trials": 2})
    assert set(bench.model.stages) == {"trial"}


@pytest.mark.parametrize(
    ("value", "text", "quote"),
    [
        (1249.5, "Summe 1.249,50 €", "1.249,50"),
        (1249.5, "Due: $1,249.50.", "1,249.50"),
        (8.35, "RM8.35", "8.35"),
        (14, "No.14 High Street", "14"),
        (100, "2 100 ml", "100"),
        (2100, "2 100 kr", "2 100"),
        (3, "three boxes", "three"),
        (2_500_000, "about 2.5 million", "2.5 million"),
        (5, "It costs 15.50, or 5.25 each", None),
        ("12.50", "1,250 or 112.50", None),
        ("4 Mill Lane, Brill", "at 4 MILL LANE\nBRILL.", "4 MILL LANE\nBRILL"),
        ("Ada", "Adam of Canada", None),
        ("2026-03-09", "on 9 March 2026", "9 March 2026"),
        ("2026-03-09", "09/03/26 14:00", "09/03/26"),
        ("東京", "本社は東京にある", "東京"),
        ("a+b (c)", "so a+b (c) holds", "a+b (c)"),
        ("Café Nórd", "at Cafe\u0301 No\u0301rd.", "Cafe\u0301 No\u0301rd"),
        ("राम", "रोम और रामायण", None),
    ],
)
def test_a_value_is_found_however_it_is_written_and_never_inside_another(value, text, quote):
    found = locate(value, [Excerpt(0, text)])
    assert (found and found.quote) == quote


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\:,]~/é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('b"~/:', max_size=2), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(JSON, max_size=3), st.sampled_from([None, 2]))
def test_every_field_is_found_where_it_was_written(value, indent):
    text, fields = json.dumps(value, indent=indent), dict(leaves(value))
    assert with_leaves(value, fields) == value
    assert spans_in(text).keys() == fields.keys()
    for pointer, (start, end) in spans_in(text).items():
        assert text[start:end].startswith(json.dumps(fields[pointer]).removeprefix('"'))


@pytest.mark.parametrize(
    ("members", "tokens"),
    [
        (["A", "A+", "A-"], ('{"v', '":"', "A", {'+"}': 0.99, '"}': 0.01})),
        (["<18", ">65"], ('{"v', {'":">': 0.99, '":"<': 0.01}, "65", '"}')),
        ([1, -1], ('{"v', {'":-': 0.99, '":': 0.01}, "1", "}")),
        (["à", "é"], ('{"v', '":"', "\\u", "00e9", '"}')),
    ],
)
def test_a_member_is_kept_though_its_token_holds_marks_of_the_json(bench, members, tokens):
    bench.script(read=(reply := scored(*tokens)))
    written = json.loads("".join(next(iter(token)) for token in reply.tokens))
    schema = record(v={"enum": members}) | {"required": []}
    result = bench.solve(BILL, answer_schema=schema, effort="low")
    assert (result.value, result.confidence > 0.8) == (written, True)


@pytest.mark.parametrize("tokens", [({'":"': 0.55, '":': 0.45}, "Tea", '"}'), ({'":': 0.55, '":"': 0.45}, "null", "}")])
def test_the_choice_between_null_and_a_text_counts(bench, tokens):
    bench.script(read=scored('{"shop', *tokens))
    assert bench.solve(BILL, answer_schema=record(shop={"type": ["string", "null"]}), effort="low").confidence < 0.6


@pytest.mark.parametrize(
    ("total", "guess", "right"),
    [({"type": "integer", "minimum": 1 - 2**53, "maximum": 2**53 - 1}, "390", "391"), ("string", '"390"', '"391"')],
)
@pytest.mark.parametrize("has_documents", [False, True])
def test_a_sum_gets_a_program_whatever_its_type(bench, total, guess, right, has_documents):
    text, worked = "Café Nórd sold 17 boxes at 23 each.", f'{{"shop": "Café Nórd", "total": {right}}}'
    program = python(f'print({{"shop": "Café Nórd", "total": type({right.replace("391", "0")})(17 * 23)}})')
    bench.script(read=reading(total=guess), trial=says(worked), narrated=program)
    documents = [text] if has_documents else None
    result = bench.solve(text, documents=documents, answer_schema=record(shop="string", total=total))
    assert (result.value, result.fields["/total"].confidence > 0.7) == (json.loads(worked), True)


def test_a_truth_value_that_a_program_only_typed_is_not_computed(bench):
    tokens = ('{"shop":"', "Café Nórd", '","total":', "10.5", ',"paid":', "true", "}")
    program = python('print({"shop": "Café Nórd", "total": 3 * 2.5 + 4, "paid": True})')
    bench.script(read=scored(*tokens), trial=program)
    schema = record(shop="string", total="number", paid="boolean")
    features = bench.solve("Café Nórd: 3 teas at 2.50, and a bun at 4.00.", answer_schema=schema).scoring.features
    assert [pointer for pointer in features if "computed" in features[pointer]] == ["/total"]


def test_samples_with_more_items_lower_the_confidence(bench):
    def confidence(*later):
        bench.script(read=[json.dumps(each) for each in (["Tea"], *later)])
        return bench.solve(BILL, answer_schema={"type": "array", "items": {"type": "string"}}, effort="low").confidence

    assert confidence(["Tea", "Bun"]) < 0.5 < confidence(["Tea"])


def test_trials_that_agree_on_more_items_give_the_answer(bench):
    schema = record(items={"type": "array", "items": {"type": "string"}}, total="number")
    whole = {"items": ["tea", "bun"], "total": 11.5}
    program = python('print({"items": ["tea", "bun"], "total": 3 * 2.5 + 4})')
    bench.script(read=scored('{"items":["', "tea", '"],"total":', "7.5", "}"))
    bench.script(trial=says(json.dumps(whole)), narrated=program)
    result = bench.solve("3 of tea at 2.50, and a bun at 4.00.", answer_schema=schema)
    assert (result.value, result.verified_by) == (whole, "agreement")


@pytest.mark.parametrize("said", ["Goods can be returned within 42 days", "yes"])
def test_an_answer_in_the_models_own_words_is_found(bench, said):
    bench.script(read=scored('{"answer":"', said, '"}'))
    documents = ["Goods may be returned within 42 days."]
    result = bench.solve("May goods be returned?", documents=documents, answer_schema=record(answer="string"))
    assert (result.found, result.value, result.evidence) == (True, {"answer": said}, [])


def test_a_deadline_among_the_samples_keeps_the_reading(bench):
    written = '{"shop": "Café Nórd", "total": 6.5}'
    bench.script(read=[written, Reply(written, stall_after=1)])
    result = bench.solve(BILL, answer_schema=SCHEMA, timeout_s=1)
    assert (result.answer, result.stopped_by) == (written, "deadline")


@pytest.mark.parametrize("profile", ["general", "smollm3"])
def test_no_sureness_of_the_models_makes_up_for_a_value_that_is_not_in_the_text(bench, profile):
    bench.model.profile = profile
    bench.script(read=[reading(shop="Acme"), scored('{"shop":"', "Acme", '"}'), scored("Acme")], confirm=yes(0.9999))
    assert bench.solve(BILL, answer_schema=SCHEMA).fields["/shop"].confidence < 0.5
    passage = bench.solve("Which café?", documents=[BILL])
    assert (passage.answer, passage.confidence < 0.5) == ("Acme", True)
