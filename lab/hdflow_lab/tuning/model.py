"""Loads the base model, and writes the tuned one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import cached_file

from hdflow_lab.errors import LabError
from hdflow_lab.tuning.folder import ADAPTER, Recipe


def has_bf16() -> bool:
    """In hardware. Emulated, it is several times slower than float32."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def load_tokenizer(name: str) -> Any:
    with _loading(name):
        AutoConfig.from_pretrained(name)
        tokenizer = AutoTokenizer.from_pretrained(name)
    if not tokenizer.chat_template:
        raise LabError(f"{name} has no chat template. Tune an instruct model.")
    return tokenizer


def context_length(name: str) -> int | None:
    return getattr(AutoConfig.from_pretrained(name).get_text_config(), "max_position_embeddings", None)


def load_model(recipe: Recipe, dtype: torch.dtype) -> Any:
    with _loading(recipe.model):
        model = AutoModelForCausalLM.from_pretrained(recipe.model, dtype=dtype)
    if (rank := recipe.lora_rank) is None:
        return model
    torch.manual_seed(recipe.seed)
    adapter = LoraConfig(task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear")
    return get_peft_model(model, adapter)


def save_model(recipe: Recipe, weights: dict[str, Any], dtype: torch.dtype, out: Path) -> None:
    """Through a fresh copy, since the trainer's is sharded and patched, and its configuration changed."""
    model = load_model(recipe, dtype)
    model.load_state_dict(weights)
    if recipe.lora_rank:
        model.save_pretrained(out / ADAPTER, save_embedding_layers=False)
        (out / ADAPTER / "README.md").unlink(missing_ok=True)  # PEFT's blank card.
        model = model.merge_and_unload()
    model.save_pretrained(out)
    # They are written for their owner alone, but a server may be another user.
    for shard in (*out.glob("*.safetensors"), *out.glob(f"{ADAPTER}/*.safetensors")):
        shutil.copymode(out / "config.json", shard)
    load_tokenizer(recipe.model).save_pretrained(out)
    # Transformers rebuilds this file, and drops SmolLM2's rule for digits, which llama.cpp goes by.
    if original := cached_file(recipe.model, "tokenizer.json", _raise_exceptions_for_missing_entries=False):
        shutil.copyfile(original, out / "tokenizer.json")


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise LabError(f"Cannot load the model {name}: {error}") from error
