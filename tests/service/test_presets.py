"""An operator's presets, and the files that hold presets and accounts."""

import json

import pytest
from pydantic import ValidationError

from hdflow.request import SolveRequest
from hdflow.settings import GatewaySettings
from hdflow_service.admission import admit
from hdflow_service.errors import Refusal
from hdflow_worker import shipped_policy

PRESETS = """
default: Careful
presets:
  careful: {pool: large, mode: eop, effort: high, min_confidence: 0.9, options: {trials: 8, python: false}}
  quick: {mode: FAST}
"""


def settings_with(tmp_path, **texts):
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return GatewaySettings(**{name: tmp_path / name for name in texts})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ("large", "eop", "high", 8, False)),
        ({"model": "hdflow"}, ("large", "eop", "high", 8, False)),
        ({"model": "hdflow-slow"}, ("large", "slow", "high", 8, False)),
        ({"model": " Quick"}, ("default", "fast", None, None, True)),
        (
            {"model": "careful", "mode": "auto", "effort": "low", "options": {"trials": 2}},
            ("large", "auto", "low", 2, False),
        ),
    ],
)
def test_a_preset_fills_in_what_the_request_leaves_out(tmp_path, fields, expected):
    job = admit(SolveRequest(problem="x", **fields), None, settings_with(tmp_path, presets=PRESETS))
    request = job.request
    assert (job.pool, request.mode, request.effort, request.options.trials, request.options.python) == expected


@pytest.mark.parametrize(
    ("word", "meant"), [("on", "on"), ("off", "off"), ("auto", "auto"), ("yes", "on"), ("No", "off"), ("true", "on")]
)
def test_thinking_needs_no_quotes(tmp_path, word, meant):
    settings = settings_with(tmp_path, presets=f"presets: {{a: {{thinking: {word}}}}}")
    assert admit(SolveRequest(problem="x", model="a"), None, settings).request.thinking == meant


@pytest.mark.parametrize(("word", "meant"), [("yes", True), ("no", []), ("false", [])])
def test_yes_and_no_name_no_account_to_share_with(tmp_path, word, meant):
    assert settings_with(tmp_path, presets=f"presets: {{a: {{shared: {word}}}}}").catalog.presets["a"].shared == meant


def test_an_unknown_model_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(Refusal, match="careful, quick") as refusal:
        admit(SolveRequest(problem="x", model="slowly"), None, settings_with(tmp_path, presets=PRESETS))
    assert (refusal.value.status, refusal.value.error.param) == (404, "model")


@pytest.mark.parametrize(
    "saved",
    [
        PRESETS.replace("\n", "\r\n").encode("utf-8-sig"),
        PRESETS.encode("utf-16"),
        '{"default": "careful", "presets": {"careful": {"pool": "Large", "effort": null}}}',
    ],
)
def test_a_file_is_read_as_editors_save_it(tmp_path, saved):
    assert admit(SolveRequest(problem="x"), None, settings_with(tmp_path, presets=saved)).pool == "large"


@pytest.mark.parametrize(
    ("setting", "text", "words"),
    [
        ("presets", "presets: {a: {mode: quick}}", "presets.a.mode"),
        ("presets", "presets: {a: {efort: low}}", "presets.a.efort"),
        ("presets", "presets: {a: {options: {trials: 999}}}", "at most 200"),
        ("presets", "presets: {hdflow-fast: {}}", "built-in"),
        ("presets", "default: b\npresets: {a: {}}", "no such preset"),
        ("presets", "presets:\n  a: {}\n  A: {}", "line 3.*twice"),
        ("presets", b"presets: \xff", "UTF-8"),
        ("presets", "presets: {a: {stream: true}}", "for each request"),
        ("presets", "presets: {a: {labels: [x, y], tests: pass}}", "both labels and tests"),
        ("presets", "presets: {a: {answer_schema: {type: thing}}}", "answer_schema is no JSON Schema"),
        ("presets", "presets: {a: {precision: 95}}", "a.precision"),
        ("presets", "presets: {a: {policy: none.json}}", "none.json cannot be read"),
        ("presets", "presets: {a: {shared: [ann]}}", "no such account"),
        ("accounts", "accounts: {}", "no accounts"),
        ("accounts", "accounts: {a: {keys: secret}, b: {keys: [secret]}}", "a and b have the same key"),
        ("accounts", "accounts: {a: {keys: [secret], daily_tokens: -1}}", "a.daily_tokens"),
        ("accounts", "accounts:\n  a: {keys: [secret", "line 2"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_no_key(tmp_path, setting, text, words):
    with pytest.raises(ValidationError, match=words) as refusal:
        settings_with(tmp_path, **{setting: text})
    assert "secret" not in str(refusal.value)


TASKS = """
presets:
  spam: {instructions: Find spam., labels: [yes, no, 2025-01-31], learn: yes, metadata: {team: mail}, timeout_s: 9}
  faq: {documents: [{id: hours, text: We open at nine.}], policy: policies/faq.json}
"""


def test_a_preset_is_a_whole_task(tmp_path):
    (tmp_path / "policies").mkdir()
    (tmp_path / "policies/faq.json").write_text(shipped_policy().to_json(), encoding="utf-8-sig")
    settings = settings_with(tmp_path, presets=TASKS)
    spam = admit(SolveRequest(problem="x", model="spam", metadata={"row": "1"}), None, settings)
    assert (spam.request.labels, spam.request.metadata) == (["yes", "no", "2025-01-31"], {"team": "mail", "row": "1"})
    assert (round(spam.deadline - spam.accepted_at), spam.preset.learn, spam.preset.changed) == (9, True, [])
    other = admit(SolveRequest(problem="x", model="spam", answer_schema={"type": "number"}), None, settings)
    assert (other.request.labels, other.preset.changed) == (None, ["answer_schema", "labels"])
    faq = admit(SolveRequest(problem="x", model="faq"), None, settings)
    assert (faq.request.documents[0].id, faq.preset.policy["name"]) == ("hours", "general")


def test_two_presets_in_a_pool_each_have_their_own_policy(make_stack, tmp_path):
    policy = json.loads(shipped_policy().to_json())
    policy["small"]["none"]["base"] += 3
    (tmp_path / "flat.json").write_text(json.dumps(policy))
    (tmp_path / "presets.yaml").write_text("presets: {own: {policy: flat.json}, plain: {}}")
    stack = make_stack(presets=tmp_path / "presets.yaml")
    own, plain, none = (stack.client.solve("What is 6 times 7?", model=name) for name in ("own", "plain", None))
    assert own.confidence != plain.confidence == none.confidence
    assert [(each.preset, each.decision) for each in (own, none)] == [("own", None), (None, None)]
