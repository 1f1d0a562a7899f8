"""How the architectures that the converter takes differ. Transformers and llama.cpp call them by the same names."""

from dataclasses import dataclass

from gguf import MODEL_ARCH


@dataclass(frozen=True)
class Architecture:
    gguf: MODEL_ARCH
    rotates_neighbours: bool
    """Transformers rotates a head's first half against its second. For some models llama.cpp rotates neighbours."""
    has_biases: bool = False
    rope_types: tuple[str, ...] = ("default",)
    # What Transformers takes where config.json is silent.
    rope_theta: int = 10_000
    head_dim: int | None = None


ARCHITECTURES = {
    "llama": Architecture(MODEL_ARCH.LLAMA, rotates_neighbours=True, rope_types=("default", "llama3")),
    "smollm3": Architecture(MODEL_ARCH.SMOLLM3, rotates_neighbours=True, rope_theta=2_000_000),
    "qwen2": Architecture(MODEL_ARCH.QWEN2, rotates_neighbours=False, has_biases=True),
    "qwen3": Architecture(MODEL_ARCH.QWEN3, rotates_neighbours=False, head_dim=128),
}
