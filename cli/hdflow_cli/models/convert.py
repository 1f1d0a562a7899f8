"""Writes a safetensors model as a quantised GGUF file, one tensor at a time."""

import math
import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from gguf.utility import LocalTensor
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress

from hdflow_cli.models.architectures import ARCHITECTURES
from hdflow_cli.models.checkpoint import Unconvertible, read_config, read_tensors
from hdflow_cli.models.vocabulary import Vocabulary

FORMAT = 1
"""Part of each cached file's name. Raise it when the converter's output changes."""

QUANTIZATIONS = ["q4_0", "q5_0", "q8_0", "f16"]
SOURCE_TYPES = {"BF16": Type.BF16, "F16": Type.F16, "F32": Type.F32}
ROWS_AT_ONCE = 1024
"""Bounds memory: Llama 3's embeddings alone take 2 GB as 32-bit floats."""


@dataclass
class Weight:
    name: str
    source: LocalTensor
    type: Type
    rotary_heads: int | None
    """Where set, the two halves of each head's rows are interleaved."""

    @property
    def size_bytes(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.source.shape, self.type))

    def encode(self) -> NDArray[Any]:
        rows = self.source.mmap_bytes().reshape(math.prod(self.source.shape[:-1]), -1)
        if self.rotary_heads:
            rows = rows.reshape(self.rotary_heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
        parts = np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))
        floats = (gguf.dequantize(part, SOURCE_TYPES[self.source.dtype]) for part in parts)
        return np.concatenate([gguf.quantize(part, self.type) for part in floats])


def default_quantization(config: dict[str, Any]) -> str:
    """The smaller a model, the more it loses with each bit. docs/benchmarks.md has the figures for SmolLM3."""
    width = config["hidden_size"]
    parameters = width * (config["num_hidden_layers"] * (4 * width + 3 * config["intermediate_size"]))
    return "q8_0" if parameters < 2.5e9 else "q5_0" if parameters < 4e9 else "q4_0"


def convert(folder: Path, target: Path, quantization: str) -> None:
    """`target` appears whole or not at all."""
    config = read_config(folder)
    weights = _plan(read_tensors(folder), config, Type[quantization.upper()])
    partial = target.with_suffix(".partial")
    try:
        with closing(gguf.GGUFWriter(partial, config["model_type"])) as writer:
            _describe(writer, config, quantization)
            Vocabulary(folder, config["vocab_size"]).write(writer)
            _write(writer, weights, _rope_factors(config), f"Converting to {quantization}")
        with partial.open("r+b") as file:
            os.fsync(file)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _plan(tensors: dict[str, LocalTensor], config: dict[str, Any], wanted: Type) -> list[Weight]:
    architecture = ARCHITECTURES[config["model_type"]]
    names = gguf.get_tensor_name_map(architecture.gguf, config["num_hidden_layers"])
    suffixes = [".weight", ".bias"] if architecture.has_biases else [".weight"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    weights = []
    for source_name, source in tensors.items():
        # llama.cpp computes the frequencies, and uses the embeddings where there is no output matrix.
        if source_name.endswith("inv_freq") or (source_name == "lm_head.weight" and config.get("tie_word_embeddings")):
            continue
        name = names.get_name(source_name, try_suffixes=suffixes)
        if name is None:
            raise Unconvertible(f"its tensor {source_name} is no part of the {config['model_type']} architecture")
        if source.dtype not in SOURCE_TYPES:
            raise Unconvertible(f"its tensor {source_name} is {source.dtype}, not one of {', '.join(SOURCE_TYPES)}")
        rotary_heads = heads.get(source_name.split(".")[-2]) if architecture.rotates_neighbours else None
        weights.append(Weight(name, source, _stored_type(name, source, wanted), rotary_heads))
    return weights


def _stored_type(name: str, source: LocalTensor, wanted: Type) -> Type:
    if len(source.shape) == 1:
        return Type.F32
    if wanted == Type.F16 or source.shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0]:
        return Type.F16
    # An error in the embeddings or the output matrix reaches the logits undamped.
    return wanted if name.startswith("blk.") else Type.Q8_0


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any], quantization: str) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization.upper()}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_rope_dimension_count(config["head_dim"])
    writer.add_rope_freq_base(config["rope"]["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _rope_factors(config: dict[str, Any]) -> NDArray[np.float32] | None:
    """What Llama 3.1 divides each rotary frequency by: 1 for the fast ones, `factor` for the slow, a blend between."""
    rope, size = config["rope"], config["head_dim"]
    if rope["rope_type"] != "llama3":
        return None
    frequencies = float(rope["rope_theta"]) ** (-np.arange(0, size, 2) / size)
    turns = frequencies * rope["original_max_position_embeddings"] / (2 * np.pi)
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), np.float32)


def _write(writer: gguf.GGUFWriter, weights: list[Weight], factors: NDArray[np.float32] | None, title: str) -> None:
    for weight in weights:
        writer.add_tensor_info(weight.name, weight.source.shape, np.dtype(np.float32), weight.size_bytes, weight.type)
    if factors is not None:
        writer.add_tensor_info("rope_freqs.weight", factors.shape, factors.dtype, factors.nbytes)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    with Progress(console=Console(stderr=True)) as progress:
        bar = progress.add_task(title, total=sum(weight.size_bytes for weight in weights))
        for weight in weights:
            writer.write_tensor_data(weight.encode())
            progress.advance(bar, weight.size_bytes)
    if factors is not None:
        writer.write_tensor_data(factors)
