"""What makes tuning quicker on a CPU. On a GPU, TRL and PyTorch already do the like."""

import ctypes
import platform
from typing import Any

from transformers import Trainer
from trl import SFTTrainer

from hdflow_lab.tuning.tokens import NO_LOSS

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


class CpuTrainer(SFTTrainer):  # type: ignore[misc]
    """Works out logits only where there is loss. Without Triton, TRL works them out for the prompt too."""

    def compute_loss(self, model: Any, inputs: dict[str, Any], *more: Any, **named: Any) -> Any:
        labels = inputs["labels"]
        # The last token of a prompt foretells the first of its answer.
        start = int((labels != NO_LOSS).any(dim=0).nonzero()[0]) - 1
        answers = {"labels": labels[:, start:], "logits_to_keep": labels.shape[1] - start, "use_cache": False}
        return Trainer.compute_loss(self, model, {**inputs, **answers}, *more, **named)


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, which must then map and clear its pages for the next."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, -1)
