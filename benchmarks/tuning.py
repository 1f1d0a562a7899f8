"""How fast `hdflow tune --lora` learns, in CPU seconds and by the clock. It needs the extra `tune`.

usage: python benchmarks/tuning.py [MODEL [STEPS]]

The pairs are made-up receipts of about 400 tokens, each with a record of about 50, four to a step. The first step is
not counted. `OMP_NUM_THREADS=1` gives the figure for one thread.
"""

import json
import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from transformers import TrainerCallback

from hdflow_lab.tuning.folder import Recipe, Run, TuningFolder
from hdflow_lab.tuning.training import Tuning, build_trainer

BATCH = 4
INSTRUCTIONS = "Read the receipt. Reply with JSON that has its company, date, address and total."
GOODS = ("BREAD", "GREEN TEA", "HAMMER", "A4 PAPER", "NOODLES", "SOAP BAR", "LAMP OIL", "RICE 5KG")


def receipt(draw: random.Random) -> dict[str, object]:
    prices = [draw.randint(100, 9999) / 100 for _ in range(draw.randint(8, 24))]
    record = {
        "company": f"{draw.choice(GOODS)} TRADING",
        "date": f"{draw.randint(1, 28)}/{draw.randint(1, 12)}/2026",
        "address": f"{draw.randint(1, 99)} HARBOUR ROAD",
        "total": f"{sum(prices):.2f}",
    }
    lines = [f"{draw.choice(GOODS)} {draw.randint(10000, 99999)} 1 X {price:.2f}" for price in prices]
    text = "\n".join([record["company"], record["address"], record["date"], *lines, f"TOTAL {record['total']}"])
    turns = {"system": INSTRUCTIONS, "user": text, "assistant": json.dumps(record)}
    return {"messages": [{"role": role, "content": content} for role, content in turns.items()]}


class Clock(TrainerCallback):
    """Reads the clocks and the count of tokens after each step."""

    def __init__(self) -> None:
        self.readings: list[tuple[float, ...]] = []

    def on_log(self, args, state, control, logs, **_):
        if "loss" in logs:
            spent = os.times()
            self.readings.append((state.num_input_tokens_seen, spent.user, spent.system, time.perf_counter()))


def main(model: str = "HuggingFaceTB/SmolLM2-135M-Instruct", steps: str = "3") -> None:
    with tempfile.TemporaryDirectory() as folder:
        pairs, draw = Path(folder) / "train.jsonl", random.Random(0)
        pairs.write_text("".join(json.dumps(receipt(draw)) + "\n" for _ in range(BATCH * int(steps))))
        how = {"epochs": 1, "batch_size": BATCH, "learning_rate": 5e-4, "max_length": 4096, "lora_rank": 16, "seed": 0}
        recipe = Recipe(model=model, pairs="", validation_pairs=None, **how)
        tuning = Tuning(recipe, {"train": pairs}, TuningFolder(Path(folder)), 1, int(steps), print)
        trainer = build_trainer(tuning, Run(recipe=recipe), 1, resuming=False)
        trainer.args.include_num_input_tokens_seen = "non_padding"
        trainer.add_callback(clock := Clock())
        trainer.train()
    tokens, user_s, kernel_s, wall_s = (last - first for first, *_, last in zip(*clock.readings, strict=True))
    cpu_s = user_s + kernel_s
    print(f"{tokens:,.0f} tokens: {1000 * cpu_s / tokens:.2f} ms of CPU each, {kernel_s / cpu_s:.0%} in the kernel")
    print(f"{tokens / wall_s:,.0f} tokens a second by the clock")
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB at the peak")


if __name__ == "__main__":
    main(*sys.argv[1:])
