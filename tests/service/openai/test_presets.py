"""An operator's presets, as models."""

import openai
import pytest

PRESETS = """
default: quick
presets:
  quick: {mode: fast, max_tokens: 500}
  plain: {mode: direct}
"""


@pytest.fixture
def stack(make_stack, tmp_path):
    (tmp_path / "presets.yaml").write_text(PRESETS)
    return make_stack(presets=tmp_path / "presets.yaml")


def test_presets_are_listed_and_chosen_by_model(stack, sdk):
    def mode_of(model, **fields):
        completion = sdk.chat.completions.create(model=model, messages=[{"role": "user", "content": "6*7?"}], **fields)
        return stack.client.get(completion.hdflow["id"]).mode

    assert [model.id for model in sdk.models.list()][-2:] == ["quick", "plain"]
    assert sdk.models.retrieve("Plain").id == "plain"
    assert [mode_of(model) for model in ("hdflow", "PLAIN", "hdflow-direct")] == ["fast", "direct", "direct"]
    assert stack.engine.requests[-1].body["max_tokens"] == 500
    assert mode_of("plain", extra_body={"mode": "fast"}) == "fast"
    assert mode_of("plain", logit_bias={"5": 1}) == "direct"
    response = sdk.responses.create(model="plain", input="6*7?")
    assert (response.model, stack.client.get(response.hdflow["id"]).mode) == ("plain", "direct")
    with pytest.raises(openai.BadRequestError, match="the mode is fast"):
        mode_of("hdflow", logit_bias={"5": 1})
    with pytest.raises(openai.NotFoundError, match="quick, plain"):
        mode_of("other")
