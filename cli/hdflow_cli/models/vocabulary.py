"""Carries a byte-level BPE tokenizer and its chat template over to GGUF."""

from pathlib import Path
from typing import Any

from gguf import GGUFWriter, SpecialVocab, TokenType

from hdflow_cli.models.checkpoint import Unconvertible, read_json
from hdflow_cli.vllm_launcher.template import showing_tool_calls

LLAMA_3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN_SPLIT = LLAMA_3_SPLIT.replace(r"\p{N}{1,3}", r"\p{N}")
BYTES = {"type": "ByteLevel", "add_prefix_space": False}

# llama.cpp knows each way of splitting text by a name. Under the wrong one a model still talks, but worse.
PRE_TOKENIZERS: dict[str, list[dict[str, Any]]] = {
    "gpt-2": [BYTES | {"use_regex": True}],
    "smollm": [{"type": "Digits", "individual_digits": True}, BYTES | {"use_regex": True}],
    "llama-bpe": [{"type": "Split", "pattern": {"Regex": LLAMA_3_SPLIT}}, BYTES | {"use_regex": False}],
    "qwen2": [{"type": "Split", "pattern": {"Regex": QWEN_SPLIT}}, BYTES | {"use_regex": False}],
}
NORMALIZERS = [None, {"type": "NFC"}]
"""llama.cpp does not normalise. NFC, which Qwen asks for, is the form that nearly all text already has."""


class Vocabulary:
    def __init__(self, folder: Path, size: int) -> None:
        tokenizer = read_json(folder / "tokenizer.json")
        self.pre_tokenizer = _pre_tokenizer_name(tokenizer)
        self.special = SpecialVocab(folder, load_merges=True, n_vocab=size)
        if not self.special.chat_template:
            raise Unconvertible("it has no chat template, so it is probably a base model and not an instruct model")
        if isinstance(self.special.chat_template, str):
            self.special.chat_template = showing_tool_calls(self.special.chat_template)
        # llama.cpp starts every prompt of Llama 3's tokenizer with its first token, which SmolLM3 has never seen.
        if not read_json(folder / "tokenizer_config.json").get("bos_token"):
            self.special.add_special_token.setdefault("bos", False)

        known = {id: (text, TokenType.NORMAL) for text, id in tokenizer["model"]["vocab"].items()}
        for added in tokenizer.get("added_tokens", []):
            known[added["id"]] = (added["content"], TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED)
        # The embedding matrix is often padded past the last token.
        self.tokens = [known.get(id, (f"[PAD{id}]", TokenType.UNUSED)) for id in range(size)]

    def write(self, writer: GGUFWriter) -> None:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self.pre_tokenizer)
        writer.add_token_list([text for text, _ in self.tokens])
        writer.add_token_types([kind for _, kind in self.tokens])
        self.special.add_to_gguf(writer, quiet=True)


def _pre_tokenizer_name(tokenizer: dict[str, Any]) -> str:
    if tokenizer["model"].get("type") == "BPE" and tokenizer.get("normalizer") in NORMALIZERS:
        whole = tokenizer.get("pre_tokenizer") or {}
        steps = whole.get("pretokenizers", [whole])
        for name, expected in PRE_TOKENIZERS.items():
            if len(steps) == len(expected) and all(
                step | wanted == step for step, wanted in zip(steps, expected, strict=True)
            ):
                return name
    raise Unconvertible("its tokenizer is not that of Llama 3, SmolLM, Qwen or GPT-2")
