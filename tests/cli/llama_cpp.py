"""A model on the embedded engine, and how far its predictions are from the expected ones."""

from contextlib import asynccontextmanager

import httpx

from hdflow_cli.local.engines import prepare_engine
from hdflow_cli.settings import EngineSettings
from tests.cli.commands import answers
from tests.support import eventually_async

PROMPT = list(range(40, 120))


def llama_cpp(folder, quantization):
    return running(folder, model=str(folder), quantization=quantization, cache_dir=folder / "cache")


@asynccontextmanager
async def running(folder, *engine_args, **model):
    arguments = ["cpuparams.n_threads=1", "warmup=False", *engine_args]
    settings = EngineSettings(context_length=256, engine_args=arguments, **model)
    engine = prepare_engine(settings)
    headers = {"Authorization": f"Bearer {engine.api_key}"}
    async with (
        engine.child.running(folder / "log"),
        httpx.AsyncClient(base_url=engine.url, headers=headers, timeout=60) as client,
    ):
        await eventually_async(lambda: answers(f"{engine.url}/health"))
        yield client


async def worst_error(client, expected):
    body = {"prompt": PROMPT, "n_predict": 1, "n_probs": 40, "temperature": 0, "logit_bias": [[65, 100]]}
    [step] = (await client.post("/completion", json=body)).json()["completion_probabilities"]
    return max(abs(token["logprob"] - expected[token["id"]]) for token in step["top_logprobs"])
