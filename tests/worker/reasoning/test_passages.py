"""Answers that rest on documents, and answers from elsewhere."""

import pytest

from hdflow.errors import JobError
from tests.support import Reply
from tests.worker.reasoning.scripts import IS_42, computes, says, scored, yes
from tests.worker.reasoning.test_records import BILL, SCHEMA, reading

MILL = "The mill 🙂 stands on the Wend. Ada Renn built it in 1820. Its wheel has 24 paddles, and had 31."
DOCUMENTS = ["Ada Renn kept bees.", {"id": "mill", "text": MILL}]
QUESTION = "Who built the mill?"
MODES = ["direct", "fast", "slow", "hybrid", "eop"]


@pytest.fixture(autouse=True)
def _reading(bench):
    bench.script(triage=scored("extraction"), read=scored({"Ada": 0.95, "Not": 0.001}, " Renn"), confirm=yes(0.99))


def test_evidence_is_the_sentence_that_the_service_finds(bench):
    result = bench.solve(QUESTION, documents=DOCUMENTS)
    [evidence] = result.evidence
    assert (result.answer, result.found, result.confidence > 0.7) == ("Ada Renn", True, True)
    assert (evidence.document, evidence.quote) == ("mill", "Ada Renn built it in 1820.")
    assert MILL[evidence.start : evidence.end] == evidence.quote


@pytest.mark.parametrize("words", ["Not stated.", "The passage does not mention who sold it.", "unknown"])
def test_that_the_documents_do_not_say_is_an_answer(bench, words):
    bench.script(read=scored({words: 0.9}))
    result = bench.solve("Who sold the mill?", documents=DOCUMENTS)
    assert (result.answer, result.found, result.evidence, result.warnings) == (None, False, [], [])
    assert result.confidence > 0.5
    assert bench.chat("Who sold the mill?", documents=DOCUMENTS).reply.content == "The documents do not say."


def test_an_answer_that_fails_its_check_gives_way_to_the_no(bench):
    bench.script(read=scored({"Ada": 0.6, "Not": 0.3}, " Renn"), confirm=yes(0.05))
    result = bench.solve("Who sold the mill?", documents=DOCUMENTS)
    assert (result.found, result.candidates[1].answer) == (False, "Ada Renn")


@pytest.mark.parametrize("problem", ["Summarise these.", "Could you write a blurb for the mill?"])
@pytest.mark.parametrize("read", [scored({"Not stated": 0.9}), scored({"A": 0.6, "Not": 0.3}, " mill")])
def test_writing_is_not_refused_as_unstated(bench, problem, read):
    written = "An old mill by a river.\nA beekeeper built it."
    bench.script(triage=scored("writing"), read=read, confirm=yes(0.05), direct=written)
    result = bench.solve(problem, documents=DOCUMENTS)
    assert (result.answer, result.found, result.route_reason) == (written, True, "no_single_answer")
    assert bench.chat(problem, documents=DOCUMENTS).reply.content == written


@pytest.mark.parametrize(
    ("problem", "read", "triages"),
    [("Who sold it?", "Not stated", 0), ("Name its builder.", "Ada Renn", 0), ("Name its seller.", "Not stated", 1)],
)
def test_only_a_refused_order_is_asked_whether_it_is_writing(bench, problem, read, triages):
    bench.script(read=scored({read: 0.95}))
    assert bench.solve(problem, documents=DOCUMENTS).found is (read != "Not stated")
    assert len(bench.model.prompts("triage")) == triages


def test_an_answer_that_the_documents_lack_has_no_evidence_and_is_doubted(bench):
    stated = bench.solve(QUESTION, documents=DOCUMENTS)
    bench.script(read=scored({"Bo": 0.95, "Not": 0.001}, " Tarn"))
    invented = bench.solve(QUESTION, documents=DOCUMENTS)
    assert invented.evidence == []
    assert invented.confidence < stated.confidence - 0.15


def test_a_sum_over_the_documents_gets_a_program(bench):
    bench.script(triage=scored("math"), read=scored("8"), trial=says(7), narrated=computes("31 - 24"))
    result = bench.solve("How many paddles has the wheel lost?", documents=DOCUMENTS)
    assert (result.answer, result.found, result.verified_by) == ("7", True, "agreement")


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_rests_on_the_documents(bench, mode):
    def solve(answer):
        bench.script(default=says(answer), judge="FINAL EVALUATION: YES")
        return bench.solve(QUESTION, documents=DOCUMENTS, mode=mode, options={"trials": 2})

    assert solve("Ada Renn").evidence[0].document == "mill"
    assert MILL in bench.model.asked[0].prompt
    assert (solve("Not stated").found, solve("Not stated").answer) == (False, None)
    invented = solve("Bo Tarn")
    assert (invented.verified_by, invented.warnings[-1].code) == (None, "not_in_text")


@pytest.mark.parametrize("mode", ["auto", "fast"])
def test_documents_that_do_not_fit_are_read_in_parts(bench, mode):
    filler = [f"Entry {number} of the log is about rain." for number in range(600)]
    text = " ".join([*filler[:450], "Ada Renn put it up.", *filler[450:]])
    bench.model.context_length = 1500
    bench.script(sift=lambda asked: yes(0.9 if "Ada Renn" in asked.prompt else 0.1), fast=says("Ada Renn"))
    result = bench.solve(QUESTION, documents=[text], mode=mode)
    [evidence] = result.evidence
    assert text[evidence.start : evidence.end] == evidence.quote == "Ada Renn put it up."
    assert result.warnings[0].code == "read_in_parts"
    sifted = "\n".join(bench.model.prompts("sift"))
    assert all(entry in sifted for entry in filler)
    assert "Ada Renn" in bench.model.asked[-1].prompt
    assert "It read 0 of their" in bench.solve(QUESTION, documents=[text], mode=mode, max_tokens=8).warnings[0].message


@pytest.mark.parametrize(
    ("asked", "script", "right", "wrong"),
    [
        ({"problem": QUESTION, "documents": DOCUMENTS}, {}, "Ada Renn", "the Wend"),
        ({"problem": "Charged twice.", "labels": ["bill", "login"]}, {"read": scored("bill")}, "bill", "login"),
        (
            {"problem": "Six weeks have how many days?"},
            {"triage": scored("math"), "narrated": computes("6 * 7")},
            "42.0",
            "41",
        ),
        ({"problem": "Six weeks have how many days?", "mode": "fast"}, {}, "42", "41"),
        ({"problem": "Find it.", "check": IS_42}, {}, "42", "41"),
    ],
)
def test_a_proposed_answer_comes_back_with_its_confidence(bench, asked, script, right, wrong):
    bench.script(confirm=yes(0.5), **script)
    good, bad = (bench.solve(**asked, proposed_answer=each) for each in (right, wrong))
    assert (good.answer, bad.answer, bad.verified_by) == (right, wrong, None)
    assert bad.confidence < 0.3 < 0.5 < good.confidence
    assert bad.candidates[0].answer == right.removesuffix(".0")
    # The service's own answer is not led by the proposal.
    assert not any(wrong in each.prompt.replace(MILL, "") for each in bench.model.asked if each.stage == "trial")


def test_a_proposed_record_is_scored_by_field(bench):
    bench.script(read=reading(), confirm=yes(0.5))
    proposed = {"shop": "Café Nórd", "total": 4}
    result = bench.solve(BILL, answer_schema=SCHEMA, proposed_answer=proposed)
    shop, total = result.fields.values()
    assert (result.value, result.scoring.kind) == (proposed, "proposed")
    assert result.confidence <= total.confidence < 0.3 < 0.8 < shop.confidence
    assert (total.alternatives[0].value, total.evidence[0].quote) == (6.5, "4.00")


def test_a_proposed_answer_comes_back_though_the_service_finds_none(bench):
    bench.script(read=scored({"Not stated": 0.9}), confirm=yes(0.1))
    result = bench.chat("Who sold the mill?", documents=DOCUMENTS, proposed_answer="Bo Tarn")
    assert (result.answer, result.reply.content, result.confidence < 0.2) == ("Bo Tarn", "Bo Tarn", True)


def test_low_effort_refuses_no_answer_unchecked(bench):
    bench.model.profile = "smollm3"
    bench.script(read=scored({"Ada": 0.85, "Not": 0.01}, " Renn"))
    assert bench.solve(QUESTION, documents=DOCUMENTS, effort="low").answer == "Ada Renn"


def test_a_figure_after_a_no_must_be_in_the_documents(bench):
    def absent(answer):
        bench.script(read=scored(answer))
        return bench.solve("Has its wheel 30 paddles?", documents=DOCUMENTS).scoring.features[""]["absent"]

    assert [absent(each) for each in ("No.", "No, 24 and not 30.", "No, it has 99.")] == [0, 0, 1]


def test_a_part_that_is_denser_than_the_rest_is_cut_again(bench):
    bench.model.context_length = 1500
    text = " ".join(["x" * 60] * 1500 + ["1"] * 1500 + ["Ada Renn put it up."])
    bench.script(sift=lambda asked: yes(0.9 if "Ada Renn" in asked.prompt else 0.1))
    assert bench.solve(QUESTION, documents=[text]).evidence[0].quote.endswith("Ada Renn put it up.")


@pytest.mark.parametrize(("others_help", "decision"), [(0.1, "accept"), (0.7, "review")])
def test_an_answer_is_doubted_if_parts_that_bear_on_it_were_left_out(bench, others_help, decision):
    bench.model.context_length = 1500
    text = "It rained on the mill that day. " * 400 + "Ada Renn put it up."
    bench.script(sift=lambda asked: yes(0.9 if "Ada Renn" in asked.prompt else others_help))
    assert bench.solve(QUESTION, documents=[text], min_confidence=0.6).decision == decision


def test_a_deadline_among_the_parts_says_that_reading_them_took_the_time(bench):
    bench.model.context_length = 1500
    bench.script(sift=[yes(0.1), yes(0.1), Reply("Yes", stall_after=0)])
    with pytest.raises(JobError, match=r"within 1 s.*had read 2 of their \d+ parts"):
        bench.solve(QUESTION, documents=["It rained on the mill that day. " * 400], timeout_s=1)
