"""Causal attention as plain matrix products. In bfloat16 without AMX, PyTorch's own kernel takes twice as long."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from transformers import AttentionInterface

IN_BLOCKS = "hdflow_blocks"
"""Its name, for a model's `set_attn_implementation`."""
BLOCK = 128


def in_blocks(
    _: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sees: Tensor | None,
    scaling: float,
    dropout: float = 0,
    **__: Any,
) -> tuple[Tensor, None]:
    """`sees` may hide more than the tokens that come later. Each block of queries meets only the keys up to its end."""
    length = query.shape[2]
    sees = torch.ones(length, length, dtype=torch.bool).tril() if sees is None else sees
    blocks = []
    for number, queries in enumerate((query * scaling).split(BLOCK, dim=2)):
        start, end = number * BLOCK, (number + 1) * BLOCK
        given = queries, key[:, :, :end], value[:, :, :end], sees[..., start:end, :end], dropout
        # Kept for the gradients, the weights would take memory by the square of the length.
        blocks.append(checkpoint(_attend, *given, use_reentrant=False).transpose(1, 2))
    return torch.cat(blocks, dim=1), None


def _attend(query: Tensor, key: Tensor, value: Tensor, sees: Tensor, dropout: float) -> Tensor:
    """Heads that share their keys are stacked, so that no key is copied."""
    by_head, stacked = (*query.shape[:3], -1), (*key.shape[:2], -1)
    scores = (query.reshape(*stacked, key.shape[3]) @ key.mT).view(by_head)
    weights = functional.dropout((scores + sees.to(scores.dtype).log()).softmax(-1), dropout)
    return (weights.view(*stacked, key.shape[2]) @ value).view(by_head)


AttentionInterface.register(IN_BLOCKS, in_blocks)
