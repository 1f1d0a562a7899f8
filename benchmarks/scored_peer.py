"""uqlm's default ensemble, on items that `scored.py` has run, and the same engine.

    pip install --editable '.[eval]' && pip install uqlm langchain-openai          in an environment of its own
    python benchmarks/scored_peer.py SET --url URL --model-url URL --data-dir DATA

The peer is given our first call, and scores that call's answer: by five samples, a judge and an entailment model. A
record is scored field by field, on the same samples. Rows go to results/scored/peer.jsonl, for `scored.py report`.
"""

import argparse
import asyncio
import json
import os
from pathlib import Path

import rig
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_openai import ChatOpenAI
from scored import EACH_TURN, RESULTS, Row, first_call, grades, held_to_form, rows_of, solve, unseen
from uqlm import UQEnsemble

from hdflow import AsyncClient
from hdflow.events import Call
from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problems import NOT_FOUND, Problem
from hdflow_worker import Engine
from hdflow_worker.reasoning.answers.passage import NOT_STATED, stated
from hdflow_worker.reasoning.reading.leaves import spans_in

SAMPLES = 5
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


async def reply(engine: Engine, problem: Problem, first: Call, temperature: float, seed: int) -> tuple[str, int]:
    """Its text, and the tokens of prompt and reply."""
    request = held_to_form(problem, first) | NO_THINKING | {"temperature": temperature, "seed": seed}
    chunks = [chunk async for chunk in engine.stream("read", request)]
    count = next(chunk.count for chunk in reversed(chunks) if chunk.count)
    return "".join(chunk.text for chunk in chunks).strip(), count.prompt + count.completion


def values(problem: Problem, text: str) -> dict[str, str]:
    return (
        {at: text[start:end] for at, (start, end) in spans_in(text).items()} if problem.grader == "json" else {"": text}
    )


async def measure(ensemble: UQEnsemble, engine: Engine, problem: Problem, first: Call) -> Row:
    made = [await reply(engine, problem, first, min(seed, 1), seed) for seed in range(SAMPLES + 1)]
    answer = made[0][0]
    own, *samples = (values(problem, text) for text, _ in made)
    question = "\n\n".join(
        turn["content"] for turn in first.messages[:1] + first.messages[-1:] if turn["role"] != "assistant"
    )
    with get_usage_metadata_callback() as judge:
        scored = await ensemble.score(
            prompts=[f"{question} Give only the field {at[1:]}." if at else question for at in own],
            responses=list(own.values()),
            sampled_responses=[[sample.get(at, "") for sample in samples] for at in own],
            show_progress_bars=False,
        )
    refused = problem.grader == "span" and stated(answer) == NOT_STATED
    return {
        "set": problem.subject,
        "origin": problem.origin,
        "right": await grades(problem, NOT_FOUND if refused else answer),
        "confidence": {at: round(float(each), 5) for at, each in zip(own, scored.data["ensemble_scores"], strict=True)},
        "tokens": sum(tokens for _, tokens in made)
        + sum(each["total_tokens"] for each in judge.usage_metadata.values()),
    }


async def run(flags: argparse.Namespace) -> None:
    path, key = RESULTS / "peer.jsonl", os.environ.get("HDFLOW_MODEL_API_KEY", "none")
    engine = Engine(flags.model_url, api_key=key)
    judge = ChatOpenAI(
        model=await engine.name(),
        base_url=flags.model_url,
        api_key=key,
        temperature=0,
        max_tokens=16,
        streaming=True,
        stream_usage=True,
        extra_body=NO_THINKING,
    )
    ensemble = UQEnsemble(llm=judge, nli_model_name=flags.entailment_model, use_best=False, device="cpu")
    problems = {each.origin: each for each in unseen(Data(flags.data_dir))[flags.set]}
    done = [row["origin"] for row in (rows_of(path) if path.exists() else []) if row["set"] == flags.set]
    ours = [row["origin"] for row in rows_of(RESULTS / "unseen.jsonl") if row["set"] == flags.set]
    left = [problems[origin] for origin in reversed(ours) if origin not in done][: max(0, flags.items - len(done))]
    async with AsyncClient(flags.url) as client:
        for problem in left:
            if first := await first_call(client, await solve(client, problem)):
                row = await measure(ensemble, engine, problem, first)
                with path.open("a") as file:
                    print(json.dumps(row), file=file)
    await engine.aclose()


def main() -> None:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("set", choices=EACH_TURN)
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--model-url", required=True)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--items", type=int, default=50)
    parser.add_argument("--entailment-model", default="facebook/bart-large-mnli")
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
