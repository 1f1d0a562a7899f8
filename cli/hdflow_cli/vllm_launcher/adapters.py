"""The flags that make vLLM serve a folder's LoRA adapters beside their base model."""

import json
import sys
from pathlib import Path

from .pickles import Refused

CONFIG = "adapter_config.json"
RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
"""What vLLM takes as the highest rank."""
MOST_IN_A_BATCH = 8
"""Each holds GPU memory. vLLM's own 1 would make presets wait for each other."""


def adapter_flags(folder: Path, model: str) -> dict[str, list[str]]:
    """Each folder in it is served under its name. Pools may share it, so adapters of other models are passed over."""
    modules, ranks = [], []
    for config in _configs(folder):
        name = config.relative_to(folder).parts[0]
        try:
            stated = json.loads(config.read_bytes())
            base, rank = stated["base_model_name_or_path"] or model, next(r for r in RANKS if r >= stated["r"])
        except (OSError, ValueError, LookupError, TypeError, StopIteration) as error:
            raise Refused(f"{config} is not that of a LoRA adapter of rank {RANKS[-1]} or less: {error!r}") from error
        if _last_name(base) == _last_name(model):
            modules.append(json.dumps({"name": name, "path": str(config.parent.absolute())}))
            ranks.append(rank)
        else:
            print(f"The adapter {name} is not served: it was tuned from {base}, not {model}.", file=sys.stderr)
    if not modules:
        return {}
    return {
        "--lora-modules": modules,
        "--max-lora-rank": [str(max(ranks))],
        "--max-loras": [str(min(len(modules), MOST_IN_A_BATCH))],
        "--enable-lora": [],
    }


def _configs(folder: Path) -> list[Path]:
    """In a folder of `hdflow tune`, or in an adapter's own."""
    if not folder.is_dir():
        raise Refused(f"{folder} is not a folder of adapters.")
    if (folder / CONFIG).exists() or (folder / "tuning.json").exists():
        raise Refused(f"{folder} is one tuned model. Name the folder that holds it, and it is served under its name.")
    return sorted((*folder.glob(f"*/adapter/{CONFIG}"), *folder.glob(f"*/{CONFIG}")))


def _last_name(model: str) -> str:
    """A model may be named by the hub in one place and by its folder in another."""
    return Path(model).name.lower()
