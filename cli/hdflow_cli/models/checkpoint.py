"""Reads a model in Hugging Face's layout, and refuses one that the converter would get wrong."""

import json
from pathlib import Path
from typing import Any

from gguf.utility import LocalTensor, SafetensorsLocal

from hdflow_cli.models.architectures import ARCHITECTURES

INDEX = "model.safetensors.index.json"
DESCRIPTION = ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja", INDEX]
"""Everything but the weights: enough to tell whether they are worth downloading."""
NO_ROPE_INTERVAL = 4
"""Every fourth layer of SmolLM3 has no rotary embedding. llama.cpp knows no other pattern."""


class Unconvertible(Exception):
    """Says what about the model the converter does not support."""


def read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except FileNotFoundError:
        raise Unconvertible(f"it has no {file.name}") from None
    except ValueError as error:
        raise Unconvertible(f"its {file.name} is not JSON ({error})") from None


def read_config(folder: Path) -> dict[str, Any]:
    """config.json, with the defaults that Transformers would fill in, and its rotary settings under `rope`."""
    config: dict[str, Any] = read_json(folder / "config.json")
    if not (architecture := ARCHITECTURES.get(config.get("model_type", ""))):
        raise Unconvertible(f"its architecture is {config.get('model_type')}, not one of {', '.join(ARCHITECTURES)}")
    if config.get("hidden_act", "silu") != "silu":
        raise Unconvertible(f"its activation is {config['hidden_act']}, not silu")
    for feature in ("quantization_config", "attention_bias", "mlp_bias", "use_sliding_window"):
        if config.get(feature):
            raise Unconvertible(f"its config.json sets {feature}")
    if config["model_type"] == "smollm3":
        _check_no_rope_layers(config)

    # Transformers 5 writes `rope_parameters`, and earlier versions `rope_scaling` and `rope_theta`.
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    theta = config.get("rope_theta", architecture.rope_theta)
    rope = {"rope_theta": theta, "rope_type": rope.get("type", "default"), **rope}
    if rope["rope_type"] not in architecture.rope_types:
        raise Unconvertible(f"its rope scaling is {rope['rope_type']}, not {' or '.join(architecture.rope_types)}")

    heads = config["num_attention_heads"]
    return config | {
        "rope": rope,
        "num_key_value_heads": config.get("num_key_value_heads") or heads,
        "head_dim": config.get("head_dim") or architecture.head_dim or config["hidden_size"] // heads,
    }


def _check_no_rope_layers(config: dict[str, Any]) -> None:
    def rotating(interval: int) -> list[int]:
        return [int(layer % interval != 0) for layer in range(1, config["num_hidden_layers"] + 1)]

    stated = config.get("no_rope_layers") or rotating(config.get("no_rope_layer_interval", NO_ROPE_INTERVAL))
    if stated[: config["num_hidden_layers"]] != rotating(NO_ROPE_INTERVAL):
        raise Unconvertible("its layers without rotary embeddings are not every fourth one")


def weight_files(folder: Path) -> list[str]:
    if (folder / INDEX).exists():
        return sorted(set(read_json(folder / INDEX)["weight_map"].values()))
    return ["model.safetensors"]


def read_tensors(folder: Path) -> dict[str, LocalTensor]:
    """Where each tensor lies on disk. None is loaded."""
    tensors: dict[str, LocalTensor] = {}
    for name in weight_files(folder):
        file = folder / name
        if not file.exists():
            raise Unconvertible(f"it has no {name}")
        try:
            shard = SafetensorsLocal(file).tensors
        except ValueError as error:
            raise Unconvertible(f"its {name} is not a safetensors file ({error})") from None
        size = file.stat().st_size
        if any(tensor.data_range.offset + tensor.data_range.size > size for tensor in shard.values()):
            raise Unconvertible(f"its {name} is cut short, at {size:,} bytes")
        tensors |= shard
    return tensors
