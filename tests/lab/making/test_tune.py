"""What `hdflow tune` does without torch. `test_training.py` has the rest."""

import json
import sys

import pytest
from jinja2 import Template

from hdflow_lab.errors import LabError
from hdflow_lab.tuning.folder import Recipe, TuningFolder
from hdflow_lab.tuning.pair_file import THINKING, Pair, fingerprint, read_pairs
from hdflow_lab.tuning.tokens import NO_LOSS, encode

TURNS = "{% for m in messages %}<{{ m.role }}>{{ m.content }}END{% endfor %}{{ '<assistant>' if asking }}"
RECIPE = Recipe(
    model="base",
    pairs="a",
    validation_pairs=None,
    epochs=4,
    batch_size=128,
    learning_rate=2e-5,
    max_length=4096,
    lora_rank=None,
    seed=0,
)


class Letters:
    """A tokenizer with a token for each character."""

    eos_token = "$"

    def __init__(self, template):
        self.chat_template = template

    def apply_chat_template(self, messages, tokenize, add_generation_prompt=False, **switches):
        return Template(self.chat_template).render(messages=messages, asking=add_generation_prompt, **switches)

    def encode(self, text, add_special_tokens):
        return list(map(ord, "^" * add_special_tokens + text))


def chat(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


@pytest.mark.parametrize(("end", "closing"), [("|\n", "|"), ("\n", "$")])
def test_only_the_last_answer_and_its_end_carry_loss(end, closing):
    encoded = encode([Pair("", chat("1+1?", "2", "2+2?", "4"))], Letters(TURNS.replace("END", end)), 100)

    ((ids,), (labels,)) = encoded.input_ids, encoded.labels
    query = f"<user>1+1?{end}<assistant>2{end}<user>2+2?{end}<assistant>"
    assert "".join(map(chr, ids)) == f"{query}4{closing}"
    assert list(labels) == [NO_LOSS] * len(query) + [ord("4"), ord(closing)]


def test_a_long_pair_is_left_out_whole():
    fits = len("<user>q|<assistant>a|")
    pairs = [Pair("short", chat("q", "a")), Pair("long", chat("q", "ab"))]
    encoded = encode(pairs, Letters(TURNS.replace("END", "|")), fits)
    assert ([len(ids) for ids in encoded.input_ids], encoded.too_long) == ([fits], ["long"])


def each_turn(body, asking="<assistant>"):
    return f"{{% for m in messages %}}{body}{{% endfor %}}{{% if asking %}}{asking}{{% endif %}}"


# Each has one trait of a family's template.
SYSTEM_IN_LAST_TURN = each_turn(
    "{% if m.role == 'user' %}[{{ messages[0].content + ' ' if loop.last and messages[0].role == 'system' }}"
    "{{ m.content }}]{% elif m.role == 'assistant' %} {{ m.content }}|{% endif %}",
    asking="",
)
NO_SYSTEM = each_turn("{{ refuse() if m.role == 'system' }}<{{ m.role }}>{{ m.content | trim }}|\n")
CLOSES_ITS_THINKING = each_turn("<{{ m.role }}>{{ m.content }}|", asking="<assistant><mind></mind>")
OPENS_THINKING = each_turn("<{{ m.role }}>{{ m.content.split('</think>')[-1] }}|", asking="<assistant><think>\n")
OWN_FIELD = each_turn("<{{ m.role }}>{% if m.thinking %}({{ m.thinking }}){% endif %}{{ m.content }}|")
SWITCHED = each_turn("<{{ m.role }}>{{ m.content }}|", asking="<assistant>{{ '' if enable_thinking else '<calm>' }}")
PLAIN, THOUGHT, TAGGED = {"content": "a"}, {"content": "a", THINKING: "hm"}, {"content": "<think>hm</think> a"}
START = "<system>s|<user>q|<assistant>"


@pytest.mark.parametrize(
    ("template", "answer", "without_loss", "with_loss"),
    [
        (SYSTEM_IN_LAST_TURN, PLAIN, "[s q]", " a|"),
        (NO_SYSTEM, PLAIN, "<user>s\n\nq|\n<assistant>", "a|"),
        (CLOSES_ITS_THINKING, PLAIN, f"{START}<mind></mind>", "a|"),
        (OPENS_THINKING, THOUGHT, f"{START}<think>\n", "hm\n</think>\n\na|"),
        (OPENS_THINKING, TAGGED, f"{START}<think>\n", "hm\n</think>\n\na|"),
        (OPENS_THINKING, {"content": "hm</think>a"}, f"{START}<think>\n", "hm\n</think>\n\na|"),
        (OPENS_THINKING, PLAIN, f"{START}<think>\n\n</think>\n\n", "a|"),
        (OWN_FIELD, THOUGHT, START, "(hm)a|"),
        (OWN_FIELD, {"content": "a", THINKING: "a"}, START, "(a)a|"),
        (SWITCHED, THOUGHT, START, "<think>\nhm\n</think>\n\na|"),
        (SWITCHED, {"content": "a", THINKING: "a"}, START, "<think>\na\n</think>\n\na|"),
        (SWITCHED, PLAIN, f"{START}<calm>", "a|"),
    ],
)
def test_the_query_is_what_an_engine_would_send(template, answer, without_loss, with_loss):
    messages = [{"role": "system", "content": "s"}, *chat("q"), {"role": "assistant", **answer}]
    encoded = encode([Pair("", messages)], Letters(template), 100)
    assert "".join(map(chr, encoded.input_ids[0])) == without_loss + with_loss
    assert list(encoded.labels[0]) == [NO_LOSS] * len(without_loss) + list(map(ord, with_loss))


def test_a_template_that_leaves_the_answer_out_is_refused():
    with pytest.raises(LabError, match="line 3: the model's chat template"):
        encode([Pair("line 3", chat("q", "a"))], Letters(each_turn("{{ m.content if m.role == 'user' }}")), 100)


@pytest.mark.parametrize("name", ["reasoning_content", "Reasoning", "thinking"])
def test_a_pair_keeps_its_thinking(write_rows, name):
    [pair] = read_pairs(write_rows([{"messages": [*chat("q"), {"role": "assistant", "content": "a", name: "hm"}]}]))
    assert pair.messages[-1] == {"role": "assistant", **THOUGHT}


def test_bad_rows_are_named_before_torch_is_needed(hdflow, tmp_path):
    lines = [
        json.dumps({"messages": chat("q", "a")}),
        "",
        '{"messages": [',
        '{"prompt": "q"}',
        json.dumps({"messages": chat("q")}),
        json.dumps({"messages": [{"role": "human", "content": "q"}]}),
        json.dumps({"messages": chat("q", None)}),
        json.dumps({"messages": chat("é", "a")}, ensure_ascii=False),
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(lines), encoding="latin-1")

    output = hdflow("tune pairs.jsonl --model base --out tuned", says="line 3: it is not one whole JSON object")

    for fault in (
        "4: a line must be",
        "5: the last message",
        "6: message 1 has",
        "7: the `content`",
        "8: it is not UTF",
    ):
        assert f"pairs.jsonl, line {fault}" in output
    assert not (tmp_path / "tuned").exists()


def test_the_way_of_saving_does_not_matter(write_rows, tmp_path):
    loose = {"id": 1, "Messages": [{"Role": "User", "Content": "q"}, {"role": "ASSISTANT", "content": "a"}]}
    (tmp_path / "loose.jsonl").write_bytes(f"\ufeff\r\n{json.dumps(loose)}\r\n\r\n".encode())
    assert fingerprint(tmp_path / "loose.jsonl") == fingerprint(write_rows([{"messages": chat("q", "a")}]))
    assert fingerprint(tmp_path / "loose.jsonl") != fingerprint(write_rows([{"messages": chat("q", "b")}]))


def test_names_its_extra_and_overwrites_no_model(hdflow, write_rows, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "hdflow_lab.tuning.training", None)
    monkeypatch.delattr("hdflow_lab.tuning.training", raising=False)
    write_rows([{"messages": chat("q", "a")}], "train.jsonl")
    hdflow("tune . --model base --out tuned", says="Install the extra `tune`")
    (tmp_path / "config.json").touch()
    hdflow("tune . --model . --out .", says="already holds config.json")


def test_resumes_only_from_a_whole_checkpoint_of_the_same_recipe(tmp_path):
    folder, other = TuningFolder(tmp_path), RECIPE.model_copy(update={"epochs": 2})
    folder.save(folder.run_for(RECIPE))
    assert folder.run_for(other).recipe == other
    for step in (9, 10):
        (folder.checkpoints / f"checkpoint-{step}").mkdir(parents=True)
        folder.keep_only(step)
    (folder.checkpoints / "checkpoint-11").mkdir()

    assert folder.last_checkpoint().name == "checkpoint-10"
    assert not (folder.checkpoints / "checkpoint-9").exists()
    with pytest.raises(LabError, match=r"epochs 4\.0, not 2"):
        folder.run_for(other)
