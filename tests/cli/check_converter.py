"""The converter against Transformers, on tiny random models. It needs torch, so `.ci/tune` runs it."""

import json

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer, Regex, normalizers, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast, Qwen2Tokenizer

from hdflow_cli.models.vocabulary import LLAMA_3_SPLIT
from tests.cli.llama_cpp import PROMPT, llama_cpp, worst_error

TEXT = "She'd weigh 12345 crates at the café,  then 12345 more.\n\n<think>Twice?</think><|im_end|>"
SHAPE = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 5,  # SmolLM3's fourth has no rotary embedding.
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 320,
    "max_position_embeddings": 512,
    "rope_parameters": {"rope_type": "default", "rope_theta": 500},
    "bos_token_id": 1,  # As SmolLM3's config.json names one that its tokenizer never adds.
    "eos_token_id": 0,
    "pad_token_id": None,
}


def save_tokenizer(folder, architecture):
    learned = ByteLevelBPETokenizer()
    learned.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    # Its merges cross words and digits, so only the right way of splitting gives the right tokens.
    learned.train_from_iterator([TEXT.partition("<")[0]] * 2, vocab_size=300, special_tokens=["<|im_end|>", "<s>"])
    if architecture.startswith("qwen"):
        model = json.loads(learned.to_str())["model"]
        merges = list(map(tuple, model["merges"]))
        tokenizer = Qwen2Tokenizer(vocab=model["vocab"], merges=merges, eos_token="<|im_end|>")
        assert isinstance(tokenizer.backend_tokenizer.normalizer, normalizers.NFC)
    else:
        words = pre_tokenizers.Split(Regex(LLAMA_3_SPLIT), "isolated")
        learned.pre_tokenizer = pre_tokenizers.Sequence([words, learned.pre_tokenizer])
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=learned._tokenizer, eos_token="<|im_end|>")
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }}<|im_end|>{% endfor %}"
    tokenizer.save_pretrained(folder)


@pytest.mark.parametrize(
    ("architecture", "more"),
    [
        ("llama", {}),
        ("smollm3", {"tie_word_embeddings": True}),
        ("qwen2", {"tie_word_embeddings": True}),
        ("qwen2", {}),
        ("qwen3", {"head_dim": 32, "tie_word_embeddings": True}),
        ("qwen3", {}),
    ],
)
async def test_a_converted_model_predicts_and_tokenizes_as_in_transformers(tmp_path, architecture, more):
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **SHAPE, **more)).eval()
    with torch.no_grad():
        # Fresh biases are 0 and fresh norms 1, which would hide a mistake in either.
        for name, weight in model.named_parameters():
            weight.normal_("norm" in name, 0.15)
        expected, shuffled = (
            model(torch.tensor([tokens])).logits[0, -1].log_softmax(-1).tolist()
            for tokens in (PROMPT, PROMPT[-2::-1] + PROMPT[-1:])
        )
    model.save_pretrained(tmp_path)
    save_tokenizer(tmp_path, architecture)

    async with llama_cpp(tmp_path, "f16") as client:
        assert await worst_error(client, expected) < 0.03
        assert await worst_error(client, shuffled) > 0.1
        tokens = (await client.post("/tokenize", json={"content": TEXT, "add_special": True})).json()["tokens"]
        assert tokens == AutoTokenizer.from_pretrained(tmp_path).encode(TEXT)
