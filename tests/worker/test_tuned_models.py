"""A preset that names its tuned model and its teacher."""

import json
from itertools import count

import pytest

from hdflow import APIError
from tests.support.engine import ScriptedEngine
from tests.worker.reasoning.scripts import says

PROBLEM = "How many days have six weeks?"


@pytest.fixture
def service(make_stack, tmp_path):
    """The engine has the adapter `days` beside its base. The adapter only guesses."""

    def make(preset, **settings):
        (tmp_path / "presets.yaml").write_text(json.dumps({"presets": {"days": preset}}))
        stack, guesses = make_stack(workers=0, presets=tmp_path / "presets.yaml", **settings), count(100)
        stack.engine.model, stack.engine.adapters = "SmolLM3-3B", ["days"]
        stack.engine.script(triage="math", trial=lambda it: says(next(guesses) if it.body["model"] == "days" else 42))
        stack.add_worker()
        return stack

    return make


def test_only_its_own_jobs_go_to_the_adapter_which_has_the_bases_profile(service):
    stack = service({"tuned_model": "days", "mode": "fast"}, profile="smollm2")

    results = [stack.client.solve(PROBLEM, **fields) for fields in ({"model": "days"}, {"mode": "fast"})]

    assert [result.model for result in results] == ["days", "SmolLM3-3B"]
    tuned, base = (request.body for request in stack.engine.requests)
    assert tuned == base | {"model": "days"}


@pytest.mark.parametrize("teacher", ["SmolLM3-3B", "large"])
def test_its_teacher_is_at_either_engine(service, teacher):
    with ScriptedEngine() as larger:
        stack = service({"tuned_model": "days", "larger_model": teacher}, larger_model_url=larger.url)
        result = stack.client.solve(PROBLEM, model="days", thinking="off", options={"python": False})

    assert (result.answer, result.rung, result.model) == ("42", 3, teacher)
    assert result.usage.by_model.keys() == {"days", teacher}
    assert bool(larger.requests) == (teacher == "large")


@pytest.mark.parametrize("field", ["tuned_model", "larger_model"])
def test_a_model_that_is_not_served_fails_its_own_jobs_only(service, field):
    stack = service({field: "weeks"})

    with pytest.raises(APIError, match=f"{field} is weeks, and its pool's engine does not list it"):
        stack.client.solve(PROBLEM, model="days")

    assert stack.engine.requests == []
    assert stack.client.solve(PROBLEM, mode="fast").answer == "42"
