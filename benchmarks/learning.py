"""Presets that learn, on Banking77, through the real service and `hdflow learn`.

    python benchmarks/learning.py accuracy|month|shift|speed|search [--data-dir DIR] [--model-url URL]

accuracy  learns from 3,000 training rows and answers the test rows. Then it certifies on random splits of those.
month     starts from 300 rows. Each week, every answer in the review queue is corrected, and the preset learns again.
shift     learns three quarters of the topics, sends the others too, and counts the audits until acceptance stops.
speed     is rung 0 through HTTP, and the memory that it adds to a worker.
search    finds the examples for a text among 100,000.

Without --model-url the engine is a mock that is never right, so the classifier answers everything.
"""

import asyncio
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import numpy as np
import psutil
import rig

from hdflow import Result
from hdflow.certifying import certify
from hdflow.held_out import held_out
from hdflow_lab.benchmarks import banking77
from hdflow_lab.benchmarks.data import Data
from hdflow_lab.problem_file import write_problems
from hdflow_lab.problems import Problem

PRECISION = 0.95
SPLITS = 500
WEEK = 1500
CALLERS = 16
WAIT_S = 7200
"""For a real model on a processor."""


@dataclass
class Preset:
    """A running service with one preset."""

    service: rig.Service
    http: aiohttp.ClientSession
    folder: Path
    callers: int

    def learn(self, problems: Sequence[Problem] = ()) -> None:
        write_problems(file := self.folder / "rows.jsonl", problems)
        command = [sys.executable, "-m", "hdflow_cli", "learn", "task", *[str(file)] * bool(problems)]
        command += ["--url", self.service.gateway.url, "--api-key", rig.KEY, "--concurrency", str(self.callers)]
        began, ran = time.monotonic(), subprocess.run(command, stderr=subprocess.PIPE, text=True)
        print(
            ran.stderr.splitlines()[-1] if ran.returncode else f"  It took {time.monotonic() - began:.0f} s.",
            flush=True,
        )

    async def call(self, path: str, body: object = None) -> Any:
        async with self.http.request("POST" if body else "GET", self.service.gateway.url + path, json=body) as reply:
            return await reply.json()

    async def solve(self, problems: Sequence[Problem], **fields: object) -> list[Result]:
        async def solve(problem: Problem) -> Result:
            body = {"problem": problem.problem, "model": "task", **fields}
            return Result.model_validate(await self.call("/solve", body))

        return await rig.in_turn(solve, problems, self.callers)

    async def review(self, answers: dict[str, str | None]) -> int:
        """Gives the right answer for all that waits, and counts them."""
        count = 0
        while items := (await self.call("/presets/task/review?limit=1000"))["items"]:
            for item in items:
                await self.call(f"/solve/{item['id']}/feedback", {"answer": answers[item["id"]]})
            count += len(items)
        return count


@asynccontextmanager
async def preset(model_url: str | None, callers: int = CALLERS, **fields: object) -> AsyncIterator[Preset]:
    with TemporaryDirectory() as folder, nullcontext(model_url) if model_url else rig.mock_engine(tokens=8) as url:
        presets = Path(folder, "presets.json")
        presets.write_text(json.dumps({"presets": {"task": {"learn": True, "precision": PRECISION, **fields}}}))
        key = os.environ.get("HDFLOW_MODEL_API_KEY", "")
        with rig.service(url, presets=presets, model_api_key=key, default_timeout_s=WAIT_S) as service:
            async with rig.session(rig.KEY, WAIT_S) as http:
                yield Preset(service, http, Path(folder), callers)


def shuffled(problems: Any, seed: int) -> list[Problem]:
    problems = list(problems)
    return random.Random(seed).sample(problems, len(problems))


def figures(problems: Sequence[Problem], results: Sequence[Result]) -> list[str]:
    rights = [result.answer == problem.answer for problem, result in zip(problems, results, strict=True)]
    accepted = [right for right, result in zip(rights, results, strict=True) if result.decision == "accept"]
    unasked = sum(result.decision == "accept" and result.rung == 0 for result in results)
    precision = f"{statistics.fmean(accepted):.1%}" if accepted else ""
    return [
        f"{statistics.fmean(rights):.1%}",
        f"{len(accepted) / len(rights):.1%}",
        precision,
        f"{unasked / len(rights):.1%}",
    ]


HEADINGS = "Right", "Accepted", "Right, of those", "Accepted with no model call"


async def accuracy(train: list[Problem], test: list[Problem], model_url: str | None) -> None:
    async with preset(model_url, **train[0].inputs) as task:
        task.learn(train[:3000])
        results = await task.solve(test, metadata=held_out("eval"))
    sizes = sorted({min(1000, len(test)), len(test)})
    rig.print_table(("Test rows", *HEADINGS), ([f"{size:,}", *figures(test[:size], results[:size])] for size in sizes))
    claims = [
        (result.confidence or 0, result.answer == each.answer) for each, result in zip(test, results, strict=True)
    ]
    headings = "Precision", "Rows that certify", "Splits that accept", "Broken on the other rows", "Broken, drawn anew"
    if len(claims) >= 2000:
        rig.print_table(headings, (guarantee(claims, aim, size) for aim in (0.95, 0.98) for size in (200, 750)))


def guarantee(claims: list[tuple[float, bool]], precision: float, size: int) -> list[str]:
    """The other rows of a split are a sample too, and lack the errors that it drew. Rows that are drawn with
    replacement are independent, and the precision over all rows is then the very one that is promised."""

    def is_broken(certifying: list[tuple[float, bool]], rest: list[tuple[float, bool]]) -> bool | None:
        found = certify(certifying, precision)
        return found and statistics.fmean(right for chance, right in rest if chance >= found.threshold) < precision

    draws = random.Random(0)
    orders = (draws.sample(claims, len(claims)) for _ in range(SPLITS))
    splits = [is_broken(order[:size], order[size:]) for order in orders]
    anew = [is_broken(draws.choices(claims, k=size), claims) for _ in range(SPLITS)]
    counts = SPLITS - splits.count(None), splits.count(True), anew.count(True)
    return [f"{precision:.0%}", str(size), *(f"{count / SPLITS:.1%}" for count in counts)]


async def month(train: list[Problem], test: list[Problem], model_url: str | None) -> None:
    weeks = []
    async with preset(model_url, **train[0].inputs) as task:
        task.learn(train[:300])
        for week in range(4):
            problems = train[300 + week * WEEK :][:WEEK]
            results = await task.solve(problems)
            reviewed = await task.review(
                {result.id: each.answer for each, result in zip(problems, results, strict=True)}
            )
            weeks.append([str(week + 1), *figures(problems, results)[:3], f"{reviewed:,}"])
            if week < 3:
                task.learn()
    rig.print_table(("Week", *HEADINGS[:3], "Reviewed"), weeks)


async def shift(train: list[Problem], test: list[Problem], model_url: str | None) -> None:
    """Every accepted answer is audited, since it is the audits that are counted."""
    new_topics = set(random.Random(0).sample(train[0].inputs["labels"], 19))
    old, new = ([each for each in train if (each.answer in new_topics) == is_new] for is_new in (False, True))
    runs = []
    for share in (1, 0.25):
        async with preset(model_url, audit=1, **train[0].inputs) as task:
            task.learn(old[:1500])
            traffic = shuffled(new[: round(1000 * share)] + old[1500:][: round(1000 * (1 - share))], 0)
            for problem in traffic:
                [result] = await task.solve([problem])
                await task.call(f"/solve/{result.id}/feedback", {"answer": problem.answer})
                if (status := await task.call("/presets/task"))["stopped"]:
                    break
        stopped = "yes" if status["stopped"] else "no"
        runs.append([f"{share:.0%}", stopped, str(status["audits"]), f"{status['audited_accuracy']:.0%}"])
    rig.print_table(("New topics", "Stopped", "Audits", "Right, of those"), runs)


async def speed(train: list[Problem], test: list[Problem], model_url: str | None) -> None:
    async with preset(model_url, **train[0].inputs) as task:
        worker, roles = psutil.Process(task.service.worker.child.pid), task.service[:3]
        await task.solve(test[:16], metadata=held_out("eval"))
        before = worker.memory_info().rss
        task.learn(train[:3000])
        began, used = time.monotonic(), rig.cpu_s(*roles)
        await task.solve(test)
        rate, cpu_ms = len(test) / (time.monotonic() - began), 1000 * (rig.cpu_s(*roles) - used) / len(test)
        waits = [(await task.solve([problem]))[0].timing.total_s or 0 for problem in test[:100]]
        added = (worker.memory_info().rss - before) / 2**20
    headings = "Requests a second", "Processor time for each", "Median time, alone", "Added to the worker"
    rig.print_table(
        headings, [[f"{rate:.0f}", f"{cpu_ms:.1f} ms", f"{1000 * statistics.median(waits):.1f} ms", f"{added:.0f} MB"]]
    )


async def search(train: list[Problem], test: list[Problem], model_url: str | None) -> None:
    """Every vector is read whatever it holds, so random ones take as long as real ones."""
    from hdflow.learning.embedder import Embedder, unit
    from hdflow.learning.fitted import Fitted, Index
    from hdflow.preset_terms import DEFAULT_EMBEDDER
    from hdflow_worker.learning.hints import CANDIDATES

    embedder = Embedder(DEFAULT_EMBEDDER)
    vectors = unit(np.random.default_rng(0).standard_normal((100_000, len(embedder.probe)), np.float32))
    examples = Index([f"{at:032x}" for at in range(len(vectors))], vectors)
    data = Fitted(embedder.probe, examples, Index([], vectors[:0])).to_bytes()
    fitted, times = Fitted.from_bytes(data), []
    for problem in test[:100]:
        began = time.process_time()
        vector, embedded = await embedder.embed(problem.problem), time.process_time()
        fitted.examples.nearest(vector, CANDIDATES)
        times.append((embedded - began, time.process_time() - embedded))
    sizes = [f"{size / 2**20:.0f} MB" for size in (len(data), fitted.size_bytes)]
    medians = [f"{1000 * statistics.median(each):.1f} ms" for each in zip(*times, strict=True)]
    rig.print_table(("Embedding", "Search", "In Redis", "In a worker"), [[*medians, *sizes]])


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, month, shift, speed, search)}
    parser = rig.argument_parser(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--model-url")
    parser.add_argument("--seed", type=int, default=0, help="Chooses the rows.")
    parser.add_argument("--test", type=int, help="The test rows to answer. Else all.")
    flags = parser.parse_args()
    train, test = (shuffled(banking77.load(Data(flags.data_dir), split), flags.seed) for split in ("train", "test"))
    asyncio.run(parts[flags.part](train, test[: flags.test], flags.model_url))


if __name__ == "__main__":
    main()
