"""What each quantisation of a model costs in fidelity, and gains in speed and memory, on the embedded engine.

    python benchmarks/quantization.py [--model NAME] [--quantizations f16 q8_0 q5_0 q4_0] [--tokens N]

Each is converted, started as `hdflow serve` starts it, and shown one worked reply, a token at a time. Its next-token
distributions are compared with those of the first: the Kullback-Leibler divergence over the 40 likeliest tokens, with
the rest as one outcome, and how often the likeliest token is the same. Memory is the engine's resident size.
Speeds are in tokens for each second of the engine's processor time, which other work on the machine changes least.
"""

import argparse
import asyncio
import math
import statistics
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from hdflow_cli.local.engines import prepare_engine
from hdflow_cli.settings import EngineSettings

LIKELIEST = 40
GENERATED_TOKENS = 12
QUESTION = (
    "A ferry leaves at 7:45 and covers 38 km at 24 km/h. It waits 25 minutes, then returns at 19 km/h. When is it back?"
)
REPLY = """The way out takes 38 / 24 hours, which is 95 minutes, so the ferry docks at 9:20 and leaves again at 9:45.
Coming home is slower: 38 / 19 is exactly two hours. To be safe, I can add it up in a program.

```python
from datetime import datetime, timedelta

legs = [38 / speed for speed in (24, 19)]
back = datetime(2000, 1, 1, 7, 45) + timedelta(hours=sum(legs), minutes=25)
print(f"{back:%H:%M}")
```

Both ways agree, provided that the timetable allows nothing for turning in the harbour. The ferry is back at 11:45."""

Distribution = dict[int, float]


@dataclass
class Measured:
    predictions: list[Distribution]
    prompt_rate: float
    generation_rate: float
    file_bytes: int
    memory_bytes: int


async def measure(model: str | None, quantization: str, most_tokens: int | None) -> Measured:
    engine = prepare_engine(EngineSettings(model=model, quantization=quantization))
    headers = {"Authorization": f"Bearer {engine.api_key}"}
    with tempfile.TemporaryDirectory() as folder:
        async with (
            engine.child.running(Path(folder, "log")) as process,
            httpx.AsyncClient(base_url=engine.url, headers=headers, timeout=600, trust_env=False) as http,
        ):

            async def post(path: str, **body: object) -> dict:
                return (await http.post(path, json=body)).raise_for_status().json()

            while process.returncode is None:
                with suppress(httpx.TransportError):
                    if (await http.get("/health")).is_success:
                        break
                await asyncio.sleep(0.2)

            parent = psutil.Process(process.pid)
            parts = [parent, *parent.children(recursive=True)]

            async def processor_s(**body: object) -> float:
                before = sum(sum(part.cpu_times()[:2]) for part in parts)
                await post("/completion", **body, ignore_eos=True, id_slot=0)
                return sum(sum(part.cpu_times()[:2]) for part in parts) - before

            chat = {"messages": [{"role": "user", "content": QUESTION}]}
            text = (await post("/apply-template", **chat, chat_template_kwargs={"enable_thinking": False}))["prompt"]
            prompt = (await post("/tokenize", content=text, add_special=True))["tokens"]
            reply = (await post("/tokenize", content=REPLY))["tokens"][:most_tokens]
            prompt_rate = len(prompt) / await processor_s(prompt=prompt, n_predict=1)
            # The prompt is now cached.
            generation_rate = GENERATED_TOKENS / await processor_s(prompt=prompt, n_predict=GENERATED_TOKENS)
            predictions = []
            for length in range(len(reply)):
                tokens = prompt + reply[:length]
                step = await post("/completion", prompt=tokens, n_predict=1, n_probs=5 * LIKELIEST, id_slot=0)
                likeliest = step["completion_probabilities"][0]["top_logprobs"]
                predictions.append({token["id"]: math.exp(token["logprob"]) for token in likeliest})

            file = Path((await http.get("/props")).json()["model_path"])
            memory = sum(part.memory_info().rss for part in parts)
    return Measured(predictions, prompt_rate, generation_rate, file.stat().st_size, memory)


def divergence(reference: Distribution, other: Distribution) -> float:
    pairs = [(reference[token], other[token]) for token in list(reference)[:LIKELIEST] if token in other]
    rest = [max(1 - sum(side), 1e-9) for side in zip(*pairs, strict=True)]
    return sum(p * math.log(p / q) for p, q in [*pairs, rest] if p and q)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--quantizations", nargs="+", default=["f16", "q8_0", "q5_0", "q4_0"])
    parser.add_argument("--tokens", type=int, help="how much of the reply to compare; by default, all")
    arguments = parser.parse_args()

    print("| Quantisation | File, GB | Memory, GB | Divergence | Same token | Read, /CPU s | Written, /CPU s |")
    print("|---" * 7 + "|")
    reference = None
    for quantization in arguments.quantizations:
        run = await measure(arguments.model, quantization, arguments.tokens)
        reference = reference or run
        pairs = list(zip(reference.predictions, run.predictions, strict=True))
        mean = statistics.mean(divergence(*pair) for pair in pairs)
        same = sum(next(iter(one)) == next(iter(other)) for one, other in pairs)
        print(
            f"| `{quantization}` | {run.file_bytes / 1e9:.1f} | {run.memory_bytes / 1e9:.1f} | {mean:.4f} "
            f"| {same} of {len(pairs)} | {run.prompt_rate:.1f} | {run.generation_rate:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    asyncio.run(main())
