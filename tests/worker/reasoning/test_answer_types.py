"""Each type of answer, asked directly: what it reads, what it joins, and what it gives the caller."""

import json
import re
from datetime import datetime, time
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from hdflow.job import Chat, Job
from hdflow.request import SolveRequest
from hdflow.result import Solution
from hdflow_worker import Run
from hdflow_worker.reasoning.answers import UnfitCall, answer_type
from hdflow_worker.reasoning.voting.ballot import Ballot
from hdflow_worker.reasoning.voting.trial import Trial

TEXT, NUMBER, COUNT = ({"type": name} for name in ("string", "number", "integer"))
MAYBE_TEXT = {"anyOf": [TEXT, {"type": "null"}]}
TEXTS, COUNTS = ({"type": "array", "items": item} for item in (TEXT, COUNT))
TAGS = {"type": "array", "items": {"enum": ["wet", "torn", "late"]}, "uniqueItems": True}
WHEN = {"type": "string", "format": "date-time"}
seeded = settings(derandomize=True, max_examples=60, deadline=None)


def record(**fields):
    return {"type": "object", "properties": fields}


async def finds_no_formula(code, stdin, timeout_s):
    return Run(status="ok", stdout="null\n" * len(json.loads(stdin)), stderr="", duration_s=0)


def typed(schema=None, problem="Fill it in.", **passed):
    request = SolveRequest(problem=problem, answer_schema=schema)
    chat = Chat(messages=[{"role": "user", "content": problem}], passthrough=passed) if passed else None
    return answer_type(Job(id="job", request=request, chat=chat, accepted_at=0, deadline=1), finds_no_formula)


def sending(parameters):
    return typed(tools=[{"type": "function", "function": {"name": "send", "parameters": parameters}}])


def reply(text="", arguments=None):
    calls = arguments is not None and [{"function": {"name": "send", "arguments": json.dumps(arguments)}}]
    return SimpleNamespace(reply=text, tool_calls=calls, is_whole=True, finish_reason="stop")


def read(schema, text, problem="Fill it in."):
    """The value, or `...` where the model would be asked to restate it."""
    answer = typed(schema, problem).read(reply(text))
    return ... if answer is None else json.loads(answer)


async def agree(kind, first, second):
    assert await kind.agree(first, second) == await kind.agree(second, first)
    return await kind.agree(first, second)


async def values_agree(schema, first, second, problem="Fill it in."):
    kind = typed(schema, problem)
    return await agree(kind, *(kind.read(reply(f"FINAL ANSWER: {json.dumps(each)}")) for each in (first, second)))


@pytest.mark.parametrize(
    ("schema", "first", "second"),
    [
        (record(answer=TEXT), {"answer": "Yes, dogs may board."}, {"answer": "The rules do not say if dogs may."}),
        (record(answer=TEXT), {"answer": "Yes, dogs may board."}, {"answer": "No, dogs may not board."}),
        (record(summary=TEXT), {"summary": "The ferry left on time today."}, {"summary": "The ferry left late today."}),
        (record(reason=TEXT), {"reason": "It came in the wrong size."}, {"reason": "It never came at all."}),
        (record(steps=TEXTS), {"steps": ["Drain the tank before work."]}, {"steps": ["Fill the tank before work."]}),
        (record(rules=TEXTS), {"rules": ["Keep to the path."]}, {"rules": ["Keep to the path.", "Shut the gate."]}),
        (
            record(next={"anyOf": [record(say=TEXT), record(steps=TEXTS)]}),
            {"next": {"say": "The pump runs again, so we are done."}},
            {"next": {"steps": ["open the pump", "clean it"]}},
        ),
    ],
)
async def test_free_text_that_differs_splits_a_record_whose_other_fields_match(schema, first, second):
    schema = record(**schema["properties"], pages=COUNTS)
    assert not await values_agree(schema, first | {"pages": [4]}, second | {"pages": [4]})


@pytest.mark.parametrize("name", ["label", "answer", "reason", "explanation"])
@pytest.mark.parametrize(
    "members",
    [
        ("No, claim rejected", "No, ask for photos"),
        ("Level 2", "Level 2 urgent"),
        ("7.2", "7.20"),
        ("410.0", "410.01"),
        ("3 door", "3 door van"),
        ("The two clauses say the same.", "the two clauses say the same"),
        (0.33, 1 / 3),
        (1, True),
    ],
)
async def test_labels_agree_only_with_themselves(name, members):
    first, second = ({name: member, "id": 9} for member in members)
    schema = record(**{name: {"enum": members}}, id=COUNT)
    assert not await values_agree(schema, first, second)
    assert await values_agree(schema, first, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("qR7zT2", "Qr7Zt2"),
        ("8830", "8830A"),
        ("45000", "45E3"),
        ("Admin", "admin"),
        ("4 Upper Mill Lane", "4 Mill Lane"),
        ("Pixel 8 Pro", "Pixel 8"),
        ("if a:\n  b\nc", "if a:\n  b\n  c"),
        (14.99, 15.0),
        (0.26, 0.3),
        (1.125, 1125),
    ],
)
async def test_a_field_is_compared_by_its_own_type(first, second):
    schema = record(value=TEXT if isinstance(first, str) else NUMBER)
    assert not await values_agree(schema, {"value": first}, {"value": second}, "Wie viel kostet das, auf 0 decimals?")


@pytest.mark.parametrize(
    ("problem", "first", "second"),
    [
        ("Who pays whom?", "Eve pays Tom $35", "Tom pays Eve $35"),
        ("Who pays whom?", "Eve pays Tom $35", "35"),
        ("Settle the bill.", "Eve pays Tom $35", "Tom pays Eve $35"),
        ("Settle the bill.", "Eve: 35", "Tom: 35"),
        ("Solve the riddle.", "Eve follows Tom", "Tom follows Eve"),
        ("Solve the riddle.", "Eve, Tom", "Tom, Eve"),
        ("Name the guests.", "Eve or Tom", "Eve and Tom"),
        ("Sort the claim.", "No, claim rejected", "No, ask for photos"),
        ("Sort the claim.", "Level 2", "Level 2 urgent"),
        ("Name the release.", "Ruby 2.71", "Ruby 2.7"),
        ("Name the release.", "2.20", "2.2"),
        ("Which clause has the highest total?", "Clause 6.10", "Clause 6.1"),
        ("What is the rate?", "0.24", "0.2"),
        ("What is the rate?", "0.2444444444", "0.2"),
        ("How fast is it?", "40 Mbps", "40 MBps"),
        ("When do we sail?", "Friday, June 4", "Saturday, June 4"),
        ("When do we sail?", "June 4, 2027 at 9 am", "2027-06-04"),
        ("How far did it climb?", "3 percentage points", "3%"),
        ("How did the quarter end?", "a loss of $900", "900"),
        ("How did the quarter end?", "$900 (loss)", "900"),
        ("Name the account.", "8830A", "8830"),
        ("Name the account.", "45E3", "45000"),
        ("Name the account.", "0042", "42"),
        ("Name the account.", "qR7zT2", "Qr7Zt2"),
        ("Name the page.", "http://example.org", "https://example.org"),
        ("What is left out?", "The text does not mention cats", "The text does not mention dogs"),
        ("Which file builds it?", "Makefile", "makefile"),
        ("Which file builds it?", "src/A", "src/a"),
        ("What is the user name?", "Admin", "admin"),
        ("Which user owns it?", "Admin", "admin"),
        ("Tell me the user id of the owner.", "Admin", "admin"),
        ("The logins are Admin and admin. Who came last?", "Admin", "admin"),
        ("What is the order ID?", "5e3", "5E3"),
        ("Which image runs?", "nginx:latest", "latest"),
        ("What command does it?", "rm -r ./ tmp", "rm -r ./tmp"),
        ("What is the child's genotype?", "Bb", "bb"),
        ("Which is the child's?\n(A) Bb\n(B) bb\nGive the genotype.", "Bb", "bb"),
        ("What is the version number of it?", "3.10", "3.1"),
        ("Calculate the next version.", "2.0", "2"),
        ("Name the release.", "1.2.10", "01.02.10"),
        ("Where is it kept?", "/srv/Old Mail", "/srv/Old mail"),
        ("Where is it kept?", "~/mail", "/mail"),
        ("Write the loop.", "if a:\n  b\nc", "if a:\n  b\n  c"),
        ("Who rowed?", "Mary Ann", "Mary and Ann"),
        ("Nenne die Gäste.", "Eve oder Tom", "Eve und Tom"),
        ("Rank the boats.", "A > B > C", "A > D > C"),
        ("Settle the bill.", "Eve to Tom: 5, Bo: 3", "Tom to Eve: 5, Bo: 3"),
        ("Settle the bill.", "tax: 5, net: 3", "after tax: 5, net: 3"),
        ("What does it cost?", "$5/kg", "$5/lb"),
        ("Measure it.", "5 mM", "5 mm"),
        ("Measure it.", "5 Kb", "5 KB"),
        ("Measure it.", "5'", '5"'),
    ],
)
async def test_different_plain_answers_split(problem, first, second):
    assert not await agree(typed(problem=problem), first, second)


@pytest.mark.parametrize(
    ("problem", "first", "second"),
    [
        ("Which file builds it?", "`Makefile`", "Makefile."),
        ("Which files changed?", "['a.txt', 'b.txt']", "a.txt and b.txt"),
        ("Which file builds it?", "Unknown", "not stated"),
        ("Which file builds it?\n(A) Makefile\n(B) setup.py", "a", "(A) Makefile"),
        ("Lead is soft. Who is heavier, tin or lead?", "Lead", "lead"),
        ("What is the door code?", "The code is 4512", "4512"),
        ("What is the account balance?", "$1,200", "1200.0"),
        ("What is the length of the path?", "2.50 km", "2.5"),
        ("What does it cost?", "$15/hr", "$15/hour"),
    ],
)
async def test_only_an_identifier_itself_is_compared_as_written(problem, first, second):
    assert await agree(typed(problem=problem), first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/srv/Mail", "/srv/mail"),
        (72.46, 72.5),
        (72.46, 72.461538),
        ("Your claim is approved in full.", "Your claim is not approved."),
        ("Remove the folder .", "remove the folder"),
    ],
)
async def test_calls_with_different_arguments_split(first, second):
    calls = sending(record(what={}))
    assert not await agree(calls, *(calls.read(reply(arguments={"what": each})) for each in (first, second)))


@pytest.mark.parametrize(("description", "is_a_set"), [("The faults.", True), ("The faults, ranked.", False)])
async def test_an_argument_is_a_set_unless_its_schema_speaks_of_order(description, is_a_set):
    calls = sending(record(tags=TAGS | {"description": description}))
    turns = (calls.read(reply(arguments={"tags": tags})) for tags in (["wet", "torn"], ["torn", "wet"]))
    assert await agree(calls, *turns) == is_a_set


def test_an_argument_keeps_its_words_and_a_tool_without_a_schema_still_gets_only_json():
    [call] = json.loads(sending(record(query=MAYBE_TEXT)).read(reply(arguments={"Query": "unknown"})))
    assert call["arguments"] == {"query": "unknown"}
    assert json.loads(sending(None).read(reply(arguments={}))) == [{"name": "send", "arguments": {}}]
    with pytest.raises(UnfitCall):
        sending(None).read(reply(arguments={"days": float("nan")}))


PART = record(name=TEXT, parts={"type": "array", "items": {"$ref": "#"}, "default": []})


@pytest.mark.parametrize(
    ("schema", "first", "second"),
    [
        (record(due=NUMBER, unit=TEXT | {"default": "EUR"}), {"due": 9}, {"due": 9.0, "unit": "EUR"}),
        (record(due=NUMBER, note=MAYBE_TEXT), {"due": 9}, {"due": 9, "note": None}),
        (PART, {"parts": [{"name": "oar", "parts": []}]}, {"parts": [{"name": "oar"}]}),
        (record(tags=TAGS), {"tags": ["wet", "torn"]}, {"tags": ["torn", "wet"]}),
        (record(at=WHEN), {"at": "2027-06-04T07:15:00Z"}, {"at": "2027-06-04T09:15:00+02:00"}),
        (record(share=NUMBER), {"share": 66.67}, {"share": 200 / 3}),
        (record(said=TEXT), {"said": "The gate  is shut."}, {"said": "the gate is shut"}),
        (record(answer=TEXT), {"answer": "$1,200"}, {"answer": "1200.0"}),
    ],
)
async def test_equal_values_agree(schema, first, second):
    assert await values_agree(schema, first, second)


@pytest.mark.parametrize(
    ("schema", "first", "second", "problem"),
    [
        (record(unit=MAYBE_TEXT | {"default": "EUR"}), {}, {"unit": None}, "Fill it in."),
        (record(tags=TEXTS), {"tags": ["wet", "torn"]}, {"tags": ["torn", "wet"]}, "Fill it in."),
        (record(tags=TAGS), {"tags": ["wet", "torn"]}, {"tags": ["torn", "wet"]}, "Rank the faults."),
        (record(at=WHEN), {"at": "2027-06-04T07:15:00Z"}, {"at": "2027-06-04T07:15:00"}, "Fill it in."),
    ],
)
async def test_values_that_only_look_equal_split(schema, first, second, problem):
    assert not await values_agree(schema, first, second, problem)


async def test_every_way_to_say_that_the_text_does_not_tell_is_one_answer():
    kind = typed(problem="How many boats were sold?")
    ways = ["The text does not say.", "Not given", "It cannot be determined", "unknown", "Not enough information"]
    assert all([await agree(kind, way, "N/A") and kind.is_guessable(way) for way in ways])
    assert not any([await agree(kind, "Unknown", other) for other in ("None", "0", "No")])


@pytest.mark.parametrize(("first", "second"), [("009", "9"), ("2.50", "2.5"), ("9 boats", "Tom has 9 boats left")])
async def test_spellings_of_a_number_agree_where_one_is_asked_for(first, second):
    assert await agree(typed(problem="How many are there?"), first, second)


def test_an_empty_list_is_an_answer():
    assert not typed(COUNTS).is_blank("[]\n")
    assert typed(COUNTS).read_output("print(late)", "[]\n") == "[]"
    plain = typed(problem="Which boats were late?")
    assert plain.vote_of("print(late)", plain.read_output("print(late)", "[]\n")) == "None"
    assert plain.vote_of("print(solve(x - x - 1))", "[]") is None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Notes [3] and [5] name no boat.\nFINAL ANSWER: none", []),
        ("Notes [3] and [5] name no boat.\nFINAL ANSWER: neither of them", ...),
        ("No boat is named, not even in note [5].", ...),
        ("Note [3] names one.\nFINAL ANSWER: [3]", [3]),
        ("So the notes are:\n```json\n[3, 5]\n```", [3, 5]),
    ],
)
def test_a_citation_in_the_working_is_not_the_list(text, value):
    assert read(COUNTS, text) == value


@pytest.mark.parametrize(
    ("field", "stated", "value"),
    [
        (MAYBE_TEXT, "None", {"berth": None}),
        (MAYBE_TEXT, '{"berth": "null"}', {"berth": None}),
        (MAYBE_TEXT, '{"berth": "N/A"}', {"berth": None}),
        ({"type": ["integer", "null"]}, '{"berth": "not stated"}', {"berth": None}),
        (MAYBE_TEXT, "The letter has no berth in it", ...),
        (MAYBE_TEXT, "B7", {"berth": "B7"}),
        ({"enum": ["none", "some", None]}, '{"berth": "none"}', {"berth": "none"}),
        (TEXT, '{"berth": "None"}', {"berth": "None"}),
    ],
)
def test_a_word_for_nothing_is_null_where_null_is_allowed(field, stated, value):
    assert read(record(berth=field), f"FINAL ANSWER: {stated}") == value


@pytest.mark.parametrize("field", [TEXT, {"enum": ["2.2", "2.20"]}])
@pytest.mark.parametrize("stated", ["2.20", '{"release": 2.20}'])
def test_a_number_that_is_meant_as_text_keeps_its_digits(field, stated):
    assert read(record(release=field), f"FINAL ANSWER: {stated}") == {"release": "2.20"}


class Sailing(BaseModel):
    leaves: datetime
    boards: time


def test_a_time_needs_no_zone_and_no_engine_is_made_to_add_one():
    value, schema = {"leaves": "2027-06-04T09:15:00", "boards": "08:45:00"}, Sailing.model_json_schema()
    assert read(schema, json.dumps(value)) == value
    assert read(schema, json.dumps(value | {"leaves": "2027-02-30T09:15:00"})) is ...
    assert read(schema, json.dumps(value | {"leaves": "2027-06-04"})) is ...
    for name, field in typed(schema).constraint["json_schema"]["schema"]["properties"].items():
        assert "format" not in field
        assert all(re.fullmatch(field["pattern"], value[name] + zone) for zone in ("", "Z", "+02:00"))


@pytest.mark.parametrize(
    ("stated", "value"),
    [
        ({"Boat Name": "Tern", "crew": 3}, {"boat_name": "Tern", "crew": 3}),
        ({"boatName": "Tern", "CREW": "3"}, {"boat_name": "Tern", "crew": 3}),
        ({"boat_nme": "Tern", "crew": 3}, ...),
        ({"crew": 3, "port": "Hull"}, {"crew": 3, "port": "Hull"}),
    ],
)
def test_a_slip_in_a_key_is_mended_or_restated(stated, value):
    assert read(record(boat_name=MAYBE_TEXT, crew=COUNT), json.dumps(stated)) == value


@pytest.mark.parametrize("stated", ['{"due": "3.400"}', "3.400", "3.400 EUR"])
@pytest.mark.parametrize(
    ("problem", "value"), [("Find the sum: Betrag 3.400 EUR.", ...), ("Find it: 3.400 EUR, 542,86 EUR", {"due": 3400})]
)
def test_an_amount_with_two_readings_is_not_guessed(stated, problem, value):
    assert read(record(due=NUMBER), f"FINAL ANSWER: {stated}", problem) == value


def test_a_value_that_misses_the_schema_is_told_with_its_field():
    kind = typed(record(crew={"type": "array", "items": record(age=COUNT | {"minimum": 18})}))
    assert kind.read(reply('It is {"crew": [{"age": 20}]}, or rather\nFINAL ANSWER: {"crew": [{"age": 7}]}')) is None
    assert kind.misfit == "at /crew/0/age, 7 is less than the minimum of 18"


@pytest.mark.parametrize(
    ("value", "uncompared"),
    [
        ({"Reasoning": "I added them.", "due": 9}, ["/Reasoning"]),
        ({"steps": ["I added them."], "final_answer": "9"}, ["/steps"]),
        ({"explanation": "Tides follow the moon."}, []),
    ],
)
async def test_only_working_goes_uncompared_and_the_result_says_which(value, uncompared):
    schema, other = {"type": "object"}, json.loads(json.dumps(value).replace('."', ', I think."'))
    assert await values_agree(schema, value, other) == bool(uncompared)
    assert typed(schema).delivered(Solution(answer=json.dumps(value))).uncompared == uncompared


async def test_where_no_records_agree_the_one_nearest_the_others_leads():
    ballot = Ballot(typed(record(due=NUMBER, summary=TEXT)), lambda event: None)
    for number, due in enumerate([8, 9, 9]):
        await ballot.cast(Trial(f"trial-{number}", "chain", json.dumps({"due": due, "summary": f"Take {number}"}), ""))
    ballot.chances = lambda: dict.fromkeys((group.name for group in ballot.groups), 0.2)
    assert [json.loads(group.name)["due"] for group in ballot.ranking()] == [9, 9, 8]


def near_twins(pieces, joint):
    """Two texts, of which the second is the first with one slip, or in another order."""

    def slips(first):
        places = st.integers(0, len(first) - 1)
        changed = st.builds(lambda at, new: [*first[:at], *new, *first[at + 1 :]], places, st.lists(pieces, max_size=2))
        return (changed | st.permutations(first)).map(lambda second: (joint.join(first), joint.join(second)))

    return st.lists(pieces, min_size=3, max_size=7).flatmap(slips).filter(lambda pair: pair[0] != pair[1])


WORDS = "Eve Tom she he owes pays lost not never to for from the a late early 20 $20 3 boats oars"


@seeded
@given(near_twins(st.sampled_from([*"01.,aA -", "No", "yes"]), ""))
async def test_distinct_members_never_agree(members):
    assert not await values_agree(record(answer={"enum": members}), *({"answer": each} for each in members))


@seeded
@given(near_twins(st.sampled_from("0014aAeEkm.-"), ""))
async def test_distinct_ids_never_agree(ids):
    assert not await values_agree(record(id=TEXT), *({"id": each} for each in ids))
    assert not await agree(typed(problem="Which account was it?"), *(f"x7{each}9" for each in ids))


@seeded
@given(near_twins(st.sampled_from(WORDS.split()), " "))
async def test_distinct_sentences_never_agree(twins):
    first, second = (f"Then {each} today." for each in twins)
    assert not await agree(typed(problem="Solve it."), first, second)
    assert not await values_agree(
        record(said=TEXT, page=COUNT), {"said": first, "page": 1}, {"said": second, "page": 1}
    )
