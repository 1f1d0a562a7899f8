"""A method that was right on problems like this one needs no second."""

import numpy as np
import pytest

from hdflow.learning import Feedback, Row, Served
from hdflow.learning.embedder import unit
from hdflow.learning.fitted import Index
from hdflow.result import Candidate
from hdflow_lab.learning.splitting import precedents
from hdflow_worker.learning.precedents import record
from tests.worker.reasoning.scripts import computes, says

ASKED = "What is the fee for 31 parcels?"
AGREED = {"6": (["chain", "narrated"], 0.9)}


def job(candidates=AGREED, problem="What is the fee for 12 parcels?", feedback=None, **served):
    listed = [
        Candidate(answer=answer, support=len(methods), methods=methods, confidence=confidence)
        for answer, (methods, confidence) in candidates.items()
    ]
    served = Served(candidates=listed, **{"model": "small", "rung": 1} | served)
    return Row(id="job", problem=problem, served=served, feedback=feedback)


def six(received):
    return computes("2 * 3") if "Python" in received.body["messages"][-1]["content"] else says(6)


def trusted(rows, text=ASKED, is_certified=False):
    found = record(text, rows, is_certified)
    return {name: round(chance, 2) for name, chance in found.chances.items()} if found else {}


def test_it_takes_sixteen_jobs_and_gives_less_confidence_than_they_had():
    assert trusted([job()] * 15) == {}
    assert trusted([job()] * 16) == {"chain": 0.88, "narrated": 0.88}


@pytest.mark.parametrize(
    "lapse",
    [
        job({"6": (["chain", "thinking"], 0.9), "7": (["narrated"], 0.05)}),
        job({"6": (["chain", "narrated"], 0.9), "7": (["narrated"], 0.05)}),
    ],
    ids=["outvoted", "right only the second time"],
)
def test_a_method_that_others_had_to_correct_twice_is_not_trusted(lapse):
    assert trusted([job()] * 15 + [lapse]).keys() == {"chain", "narrated"}
    assert trusted([job()] * 14 + [lapse] * 2).keys() == {"chain"}


def test_a_method_may_now_and_then_give_no_answer():
    alone = job({"6": (["chain"], 0.9)})
    assert trusted([job()] * 12 + [alone] * 4).keys() == {"chain", "narrated"}
    assert trusted([job()] * 11 + [alone] * 5).keys() == {"chain"}


def test_jobs_that_stayed_in_doubt_lower_the_confidence_and_a_threshold_then_needs_the_trials():
    doubted = job({"6": (["narrated"], 0.4), "7": (["chain"], 0.1)})
    assert trusted([job()] * 8 + [doubted] * 8) == {"narrated": 0.64}
    assert trusted([job()] * 8 + [doubted] * 8, is_certified=True) == trusted([doubted] * 16) == {}


def test_a_persons_word_overrules_agreement():
    assert trusted([job(feedback=Feedback(correct=False))] * 8 + [job()] * 8) == {}
    disputed = {"6": (["chain"], 0.5), "7": (["narrated"], 0.3)}
    assert trusted([job(disputed, feedback=Feedback(correct=False, answer=7))] * 16) == {"narrated": 0.97}


def test_longer_numbers_have_no_precedent():
    assert trusted([job()] * 16, "What is the fee for 3121 parcels?") == {}


def test_a_problem_of_another_kind_has_none_however_much_wording_all_problems_share():
    draws = np.random.default_rng(0)
    shared, (ours, other) = 3 * draws.normal(size=64), draws.normal(size=(2, 64))
    *kept, typical = unit(shared + ours + 0.3 * draws.normal(size=(41, 64)))
    index = Index([*map(str, range(40))], np.stack(kept))
    assert len(index.around(typical, 16)) == 16
    assert index.around(unit(shared + other), 16) == index.around(typical, 41) == []


def test_precedents_are_the_latest_models_jobs_that_show_something_new():
    passed_up, latest = job(model="large", rung=3), job(route_reason="precedent", feedback=Feedback(correct=False))
    others = [job(route_reason="precedent"), job(rung=None), job().model_copy(update={"is_held_out": True})]
    assert precedents([job(), job(model="older"), passed_up, *others, latest]) == [latest, passed_up]


def test_after_learning_one_trial_answers_unless_more_is_wanted_or_it_fails(service, learn):
    stack = service(labels=None, precision=None)
    stack.engine.script(triage="math", trial=six)

    def solve(problem=ASKED, **fields):
        stack.engine.requests.clear()
        result = stack.client.solve(problem, model="tickets", **fields)
        return result.answer, result.route_reason, result.verified_by, stack.engine.stages.count("trial")

    for count in range(11, 27):
        assert solve(f"What is the fee for {count} parcels?") == ("6", "methods_agreed", "agreement", 2)
    assert "16 jobs" in learn(stack)
    assert solve() == ("6", "precedent", None, 1)
    sure = stack.client.solve(ASKED, model="tickets").confidence
    assert 0.8 < sure < 0.95
    for wish in ({"effort": "high"}, {"min_confidence": sure + 0.01}):
        assert solve(**wish)[:3] == ("6", "methods_agreed", "agreement")
    stack.engine.script(trial=["", six], default="")
    assert solve()[:3] == ("6", "methods_agreed", "agreement")
