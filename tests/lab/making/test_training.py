"""Real tuning, which `.ci/tune` runs. It downloads SmolLM2-135M-Instruct, and SmolLM3's tokenizer."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hdflow_cli.models.find import find_gguf
from hdflow_cli.models.vocabulary import Vocabulary
from hdflow_lab.tuning.pair_file import Pair
from hdflow_lab.tuning.tokens import NO_LOSS, encode
from tests.support import free_port

pytestmark = pytest.mark.filterwarnings("default")
pytest.importorskip("trl", reason="needs the extra `tune`: run .ci/tune")

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
ACCELERATE = Path(__file__).parents[3] / "k8s" / "tune"


def sum_of(one, other, preface=""):
    texts = ("What is 1 + 1?", "Two.", f"{preface}What is {one} + {other}?", f"FINAL ANSWER: {one + other}")
    return {"messages": [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]}


def weights(folder):
    from safetensors.torch import load_file

    return load_file(folder / "model.safetensors")


def assert_alike(one, other, tolerance):
    import torch

    torch.testing.assert_close(weights(one), weights(other), atol=tolerance, rtol=0)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """SmolLM2's tokenizer on a few random weights."""
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, set_seed

    set_seed(0)
    folder, tokenizer = tmp_path_factory.mktemp("tiny"), AutoTokenizer.from_pretrained(BASE)
    size = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **size)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def pairs(write_rows, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    write_rows([sum_of(number, 7 * number) for number in range(8)], "train.jsonl")
    write_rows([sum_of(20, 3), sum_of(4, 40)], "validation.jsonl")


def test_a_real_model_learns_the_answers_and_can_be_served(hdflow, write_rows, rows, tmp_path):
    import torch
    from peft import PeftModel
    from transformers import AutoModelForCausalLM, AutoTokenizer

    write_rows([*rows("train.jsonl"), sum_of(1, 2, "Well. " * 100)], "train.jsonl")
    flags = "--lora --epochs 2 --batch-size 2 --micro-batch-size 2 --learning-rate 1e-3 --max-length 100"

    output = hdflow(f"tune . --model {BASE} --out tuned {flags}")

    assert "1 of the pairs had over 100 tokens and will be left out, the first at train.jsonl, line 9" in output
    assert [row["step"] for row in rows("tuned/log.jsonl") if row["loss"] > 0] == list(range(1, 9))
    before, *_, after = json.loads((tmp_path / "tuned/tuning.json").read_text())["validation_loss"].values()
    assert after < before / 2
    assert f"{before:.3f}, {after:.3f}" in (tmp_path / "tuned/README.md").read_text()
    assert (tmp_path / "tuned/loss.png").read_bytes().startswith(b"\x89PNG")

    def answer_loss(name, adapter=None):
        """Worked out apart from the trainer: on the last answer's tokens and its end, and on no others."""
        tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name).float()
        model = PeftModel.from_pretrained(model, adapter) if adapter else model
        losses = []
        for row in rows("validation.jsonl"):
            query = tokenizer.apply_chat_template(row["messages"][:-1], add_generation_prompt=True)["input_ids"]
            answer = tokenizer.encode(row["messages"][-1]["content"] + "<|im_end|>")
            logits = model(torch.tensor([query + answer])).logits[0, len(query) - 1 : -1]
            losses.append(torch.nn.functional.cross_entropy(logits, torch.tensor(answer), reduction="none"))
        return torch.cat(losses).mean().item()

    assert answer_loss(BASE) == pytest.approx(before, abs=0.1)
    assert answer_loss(tmp_path / "tuned") == pytest.approx(after, abs=0.1)
    assert answer_loss(BASE, tmp_path / "tuned/adapter") == pytest.approx(after, abs=0.1)
    assert re.search(r"Step 1/8: loss [\d.]+, 0:\d\d:\d\d left\n.*Step 8/8: loss [\d.]+, 0:00:00 left", output, re.S)
    assert len((tmp_path / "tuned/seen.txt").read_text().split()) == 9
    assert find_gguf("tuned", None, tmp_path / "cache").stat().st_size > 100e6
    assert Vocabulary(tmp_path / "tuned", 49152).pre_tokenizer == "smollm"
    files = "model.safetensors", "adapter/adapter_model.safetensors", "config.json"
    assert len({(tmp_path / "tuned" / name).stat().st_mode for name in files}) == 1
    assert "already holds this tuned model" in hdflow(f"tune . --model {BASE} --out tuned {flags}")


@pytest.mark.parametrize(
    ("thinking", "mode", "query_end", "with_loss"),
    [
        ({}, "/no_think", "assistant\n<think>\n\n</think>\n", "Four.<|im_end|>"),
        ({"reasoning_content": "2 + 2."}, "/think", "assistant\n", "<think>\n2 + 2.\n</think>\n\nFour.<|im_end|>"),
    ],
)
@pytest.mark.parametrize("system", [[], [{"role": "system", "content": "Be brief."}]])
def test_smollm3_learns_with_its_thinking_on_or_off_as_the_pair_has_it(system, thinking, mode, query_end, with_loss):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM3-3B")
    asked = [*system, *sum_of(2, 2)["messages"][:-1]]
    encoded = encode([Pair("", [*asked, {"role": "assistant", "content": "Four.", **thinking}])], tokenizer, 4096)

    [ids], [labels] = encoded.input_ids, encoded.labels
    query = tokenizer.decode(ids[labels == NO_LOSS])
    assert tokenizer.decode(labels[labels != NO_LOSS]) == with_loss
    assert f"Reasoning Mode: {mode}\n" in query
    assert query.endswith(query_end)
    served = tokenizer.apply_chat_template(asked, add_generation_prompt=True, enable_thinking=bool(thinking))
    assert list(ids[labels == NO_LOSS]) == served["input_ids"]


def test_trees_and_blocks_have_the_loss_and_gradients_of_pairs_apart(monkeypatch):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    from hdflow_lab.tuning import attention
    from hdflow_lab.tuning.cpu import TAKE_A_TREE, as_a_tree, side_by_side

    monkeypatch.setattr(attention, "BLOCK", 4)
    tokens = torch.tensor([[1, 2, 3, 4, 5, 6], [1, 2, 7, 4, 8, 0], [1, 2, 3, 4, 9, 0], [3, 2, 3, 0, 0, 0]])
    has_loss = (torch.arange(6) >= torch.tensor([[3], [4], [3], [1]])) & (tokens > 0)
    batch = {"input_ids": tokens, "attention_mask": (tokens > 0).long(), "labels": tokens.where(has_loss, NO_LOSS)}
    size = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 4, "num_key_value_heads": 2}
    rest = {"vocab_size": 10, "num_hidden_layers": 4, "initializer_range": 0.5, "pad_token_id": 0}
    for family in sorted(TAKE_A_TREE):
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **size, **rest))
        losses = [model(**inputs).loss for inputs in (batch, as_a_tree(batch), side_by_side(batch))]
        model.set_attn_implementation(attention.IN_BLOCKS)
        losses += [model(**inputs).loss for inputs in (as_a_tree(batch), side_by_side(batch))]
        apart, *others = ([loss, *torch.autograd.grad(loss, list(model.parameters()))] for loss in losses)
        for other in others:
            torch.testing.assert_close(other, apart, atol=1e-4, rtol=1e-3, msg=family)
    assert as_a_tree(batch)["input_ids"].tolist() == [[1, 2, 3, 4, 5, 7, 4, 3, 2, *[0] * 23]]


def test_a_killed_run_ends_as_an_unbroken_one(hdflow, tiny, rows, tmp_path):
    command = f"tune . --model {tiny} --epochs 8 --batch-size 3 --learning-rate 1e-2 --checkpoint-steps 4"
    arguments = [sys.executable, "-m", "hdflow_cli", *command.split(), "--out", "killed"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Step 6/24") for line in process.stdout)
        process.kill()

    assert "Resuming from" in hdflow(f"{command} --out killed")

    hdflow(f"{command} --out unbroken")
    for killed, unbroken in zip(rows("killed/log.jsonl"), rows("unbroken/log.jsonl"), strict=True):
        assert killed == pytest.approx(unbroken, rel=1e-4)
    assert_alike(tmp_path / "killed", tmp_path / "unbroken", 1e-4)


def test_a_run_that_stops_while_it_writes_the_model_takes_no_more_steps(hdflow, tiny, rows, tmp_path):
    command = f"tune . --model {tiny} --epochs 1 --batch-size 4 --out tuned"
    (tmp_path / "tuned/loss.png").mkdir(parents=True)
    hdflow(command, says="loss.png")
    (tmp_path / "tuned/loss.png").rmdir()
    first = {name: weight.clone() for name, weight in weights(tmp_path / "tuned").items()}

    assert ": loss" not in hdflow(command)

    assert len(rows("tuned/log.jsonl")) == 2
    assert all(weight.equal(first[name]) for name, weight in weights(tmp_path / "tuned").items())


def test_two_processes_learn_what_one_does(hdflow, tiny, rows, tmp_path):
    """With the Job's configuration. Accelerate shards only on GPUs, so here each process holds the whole model."""
    command = f"tune . --model {tiny} --epochs 2 --batch-size 4 --learning-rate 1e-2"
    launch = f"--config_file {ACCELERATE / 'fsdp.yaml'} --num_processes 2 --main_process_port {free_port()}"
    arguments = f"-m accelerate.commands.launch {launch} -m hdflow_cli {command} --out two"

    subprocess.run([sys.executable, *arguments.split()], check=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})

    hdflow(f"{command} --out one")
    assert json.loads((tmp_path / "two/tuning.json").read_text())["processes"] == 2
    losses = [[row["loss"] for row in rows(f"{name}/log.jsonl")] for name in ("one", "two")]
    assert losses[0] == pytest.approx(losses[1], rel=2e-3)


def test_says_what_it_cannot_do(hdflow, tiny):
    hdflow(f"tune . --model {tiny} --out tuned --max-length 5", says="Every pair has over 5 tokens")
    hdflow(f"tune . --model {tiny} --out tuned --batch-size 3 --micro-batch-size 2", says="a multiple of 2")
    hdflow("tune . --model ./nowhere --out tuned", says="Cannot load the model ./nowhere")
