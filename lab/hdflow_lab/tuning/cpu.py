"""What makes tuning quicker on a CPU, where the time goes to arithmetic and not to waiting for it."""

import ctypes
import platform
from typing import Any

import torch
from transformers import Trainer
from trl import SFTTrainer

from hdflow_lab.tuning.attention import IN_BLOCKS
from hdflow_lab.tuning.prefix_tree import prefix_tree
from hdflow_lab.tuning.tokens import NO_LOSS

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
LENGTH_STEP = 32
"""oneDNN compiles and keeps kernels for each new length, and they break up the memory that is kept for reuse."""
TAKE_A_TREE = {"llama", "mistral", "qwen2", "qwen3", "smollm3"}
"""Their tokens meet only where the mask says. A recurrent layer would carry one pair over into the next."""


class CpuTrainer(SFTTrainer):  # type: ignore[misc]
    """Reads once what a micro-batch's prompts share, and works out logits only where there is loss."""

    def __init__(self, model: Any, *more: Any, **named: Any) -> None:
        super().__init__(model, *more, **named)
        config = model.config
        self._takes_a_tree = config.model_type in TAKE_A_TREE and not getattr(config, "sliding_window", None)
        if self._takes_a_tree and self.args.bf16 and not torch.cpu.get_capabilities().get("amx_bf16"):
            model.set_attn_implementation(IN_BLOCKS)

    def compute_loss(self, model: Any, inputs: dict[str, Any], *more: Any, **named: Any) -> Any:
        laid_out = as_a_tree(inputs) if self._takes_a_tree and len(inputs["labels"]) > 1 else side_by_side(inputs)
        return Trainer.compute_loss(self, model, {**laid_out, "use_cache": False}, *more, **named)


def side_by_side(batch: dict[str, Any]) -> dict[str, Any]:
    """Padding comes last, where no token sees it, so it needs no mask."""
    labels = batch["labels"]
    # The last token of a prompt foretells the first of its answer.
    start = int((labels != NO_LOSS).any(dim=0).nonzero()[0]) - 1
    # Given a count, the model takes a slice, and PyTorch then copies the whole output layer to multiply by it.
    kept = torch.arange(start, labels.shape[1])
    return {"input_ids": batch["input_ids"], "labels": labels[:, start:], "logits_to_keep": kept}


def as_a_tree(batch: dict[str, Any]) -> dict[str, Any]:
    rows = zip(batch["input_ids"], batch["labels"], batch["attention_mask"].bool(), strict=True)
    pairs = ((tokens[unpadded].tolist(), labels[unpadded].tolist()) for tokens, labels, unpadded in rows)
    tree = prefix_tree(pairs, LENGTH_STEP)
    targets = torch.tensor([tree.targets])
    return {
        "input_ids": torch.tensor([tree.tokens]),
        "position_ids": torch.tensor([tree.positions]),
        "attention_mask": torch.from_numpy(tree.sees)[None, None],
        "logits_to_keep": torch.tensor(tree.askers),
        "labels": targets,
        "shift_labels": targets,
    }


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, which must then map and clear its pages for the next."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, -1)
