"""How often `auto` takes a question for talk, and talk for a problem.

    python benchmarks/triage.py --model-url URL --data-dir DATA

DATA has wikitables/ (WikiTableQuestions), squad2/ and gsm8k/. The questions are drawn by seed, and none says what form
its answer should have. To spare a slow engine, tables and passages are short, and each is asked two questions.
"""

import asyncio
import csv
import io
import json
import random
import tarfile
import time
from collections import defaultdict
from contextlib import aclosing
from pathlib import Path

import rig

from hdflow.job import Job
from hdflow.request import SolveRequest
from hdflow_lab.benchmarks.data import Data
from hdflow_worker import Engine, SandboxClient
from hdflow_worker.reasoning import Prompts, Resources
from hdflow_worker.reasoning.modes.auto.triage import has_one_answer
from hdflow_worker.reasoning.resolving import context_for
from hdflow_worker.reasoning.runtime.journal import Journal

EACH = 50
LONGEST_TEXT = 700

Texts = dict[str, list[str]]
"""The questions on each table or passage."""


def tables(folder: Path) -> Texts:
    texts: Texts = defaultdict(list)
    with tarfile.open(folder / "csv.tar.gz") as archive:
        files = {member.name: file.read().decode() for member in archive if (file := archive.extractfile(member))}
    lines = (folder / "pristine-unseen-tables.tsv").read_text(encoding="utf-8").splitlines()
    for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
        header, *body = csv.reader(io.StringIO(files[row["context"]]), escapechar="\\")
        shown = (
            " | ".join(" ".join(cell.split()) for cell in cells) for cells in (header, ["---"] * len(header), *body)
        )
        texts["\n".join(f"| {line} |" for line in shown)].append(row["utterance"])
    return texts


def passages(folder: Path) -> Texts:
    articles = json.loads((folder / "dev-v2.0.json").read_bytes())["data"]
    return {part["context"]: [qa["question"] for qa in part["qas"]] for each in articles for part in each["paragraphs"]}


def drawn(texts: Texts, rng: random.Random) -> list[str]:
    short = [text for text, questions in texts.items() if len(text) <= LONGEST_TEXT and len(questions) > 1]
    return [f"{text}\n\n{asked}" for text in rng.sample(short, EACH // 2) for asked in rng.sample(texts[text], 2)]


def requests_in(name: str) -> list[str]:
    lines = (Path(__file__).parent / f"problems/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["request"] for line in lines]


async def is_talk(resources: Resources, request: str) -> bool:
    job = Job(id="triage", request=SolveRequest(problem=request), accepted_at=time.time(), deadline=time.time() + 3600)
    return not await has_one_answer(await context_for(job, resources, Journal(lambda _: None, ())))


async def main() -> None:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("--model-url", required=True)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--callers", type=int, default=2)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    word_problems = [row["question"] for row in Data(args.data_dir).json_lines("gsm8k/test.jsonl")]
    sets = {
        "talk or writing": requests_in("talk"),
        "short tasks": requests_in("tasks"),
        "questions on a table": drawn(tables(args.data_dir / "wikitables"), rng),
        "questions on a passage": drawn(passages(args.data_dir / "squad2"), rng),
        "word problems": rng.sample(word_problems, EACH),
    }
    with rig.role("sandbox") as process:
        rig.until_ok(f"{process.url}/readyz")
        async with aclosing(Engine(args.model_url)) as engine, aclosing(SandboxClient(process.url)) as sandbox:
            resources = Resources(engine, sandbox, Prompts())
            print("| Requests | Taken for talk |\n|---|--:|")
            for name, requests in sets.items():
                taken = await rig.in_turn(lambda request: is_talk(resources, request), requests, args.callers)
                print(f"| {name} | {sum(taken)} of {len(taken)} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
