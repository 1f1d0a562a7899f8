"""Labels, records and passages on a real model, against the one constrained call with which each job begins.

    python benchmarks/scored.py run --url URL --data-dir DATA     appends to results/scored/unseen.jsonl
    python benchmarks/scored.py report                            prints the tables of docs/results.md
    python benchmarks/scored.py fit                               writes SmolLM3's weights from development.jsonl

To spare a slow engine, passages and receipts are short, and a passage's questions follow each other. The sets take
turns, so a run that is stopped is still a fair sample. No row has any text.
"""

import asyncio
import json
import math
import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import rig

from hdflow import AsyncClient, Result
from hdflow.events import Call
from hdflow.held_out import held_out
from hdflow_lab.benchmarks import BENCHMARKS
from hdflow_lab.benchmarks.data import Data
from hdflow_lab.calibration.regression import Choice, Prior, regress
from hdflow_lab.evaluation.confidence import auroc, calibration_error
from hdflow_lab.evaluation.intervals import paired
from hdflow_lab.graders import grade, grade_fields
from hdflow_lab.problems import NOT_FOUND, Problem
from hdflow_worker import Engine, shipped_policy
from hdflow_worker.reasoning.answers.passage import NOT_STATED, stated
from hdflow_worker.reasoning.policy.rules import SHIPPED
from hdflow_worker.reasoning.reading.leaves import spans_in
from hdflow_worker.reasoning.reading.locating import stems
from hdflow_worker.reasoning.runtime.logprobs import Logprobs

RESULTS = Path(__file__).parent / "results/scored"
SEED = 23
QUESTIONS_A_PASSAGE, LONGEST_PASSAGE, LONGEST_RECEIPT = 8, 750, 500
DEVELOPMENT_RECEIPTS = ("005", "047", "059", "069", "139", "199", "217", "299", "316", "395")
EACH_TURN = {"banking77": 8, "squad2": QUESTIONS_A_PASSAGE, "sroie": 1}
SPREADS = {"likeness": 2, "base": 1, "none_base": 1}
SPREAD = 0.25
"""How far a weight is expected to lie from the general one. Most features are log-odds, which range widely."""

Row = dict[str, Any]


def unseen(data: Data) -> dict[str, Iterator[Problem]]:
    """Development had Banking77's training rows, SQuAD's even articles, and other shops."""
    rng = random.Random(SEED)
    messages = list(BENCHMARKS["banking77"].load(data, "test"))
    articles = data.json("squad2/dev-v2.0.json")["data"][1::2]
    passages: dict[str, list[Problem]] = {part["context"]: [] for each in articles for part in each["paragraphs"]}
    for problem in BENCHMARKS["squad2"].load(data, "dev"):
        passages.get(problem.inputs["documents"][0], []).append(problem)
    short = [
        each for text, each in passages.items() if len(text) < LONGEST_PASSAGE and len(each) >= QUESTIONS_A_PASSAGE
    ]
    receipts = list(BENCHMARKS["sroie"].load(data, "all"))
    shops = {_shop(each): each for each in rng.sample(receipts, len(receipts)) if len(each.problem) < LONGEST_RECEIPT}
    seen = {_shop(each) for each in receipts if each.origin.split()[-1] in DEVELOPMENT_RECEIPTS}
    questions = [problem for each in rng.sample(short, len(short)) for problem in rng.sample(each, QUESTIONS_A_PASSAGE)]
    return {
        "banking77": iter(rng.sample(messages, len(messages))),
        "squad2": iter(questions),
        "sroie": (each for shop, each in shops.items() if shop not in seen),
    }


def _shop(receipt: Problem) -> str:
    return "".join(filter(str.isalpha, json.loads(receipt.answer or "{}").get("company", "")))[:10]


async def grades(problem: Problem, answer: str | None) -> dict[str, bool]:
    """These graders need no sandbox."""
    if problem.grader == "json":
        return grade_fields(problem, answer or "")
    return {"": await grade(problem, answer, None)}  # type: ignore[arg-type]


def said(result: Result) -> str | None:
    return NOT_FOUND if result.found is False else result.answer


async def solve(client: AsyncClient, problem: Problem, **more: Any) -> Result:
    return await client.solve(problem.problem, **problem.inputs, **more, metadata=held_out("eval"), timeout_s=3600)


async def first_call(client: AsyncClient, result: Result) -> Call | None:
    events = (await client.trace(result.id)).events
    return next((event for event in events if isinstance(event, Call) and event.stage == "read"), None)


def held_to_form(problem: Problem, first: Call) -> Row:
    """The same call, as a request to an engine."""
    request: Row = {"messages": first.messages, "temperature": 0, "max_tokens": 160}
    if labels := problem.inputs.get("labels"):
        request["choice"] = labels
    if schema := problem.inputs.get("answer_schema"):
        request["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    return request


async def measure(client: AsyncClient, problem: Problem, other: Engine | None, proposes_gold: bool) -> Row:
    result = await solve(client, problem)
    right = await grades(problem, said(result))
    row: Row = {
        "set": problem.subject,
        "origin": problem.origin,
        "answerable": problem.answer != NOT_FOUND,
        "auto": {
            "right": right,
            "confidence": {at: each.confidence for at, each in result.fields.items()} or {"": result.confidence},
            "refused": result.found is False,
            "generated": result.usage.completion_tokens,
            "read": result.usage.prompt_tokens - result.usage.cached_tokens,
            "prompts": result.usage.prompt_tokens,
            "rung": result.rung,
            "features": result.scoring and result.scoring.features,
        },
    }
    if first := await first_call(client, result):
        refused = problem.grader == "span" and stated(first.reply) == NOT_STATED
        spans = spans_in(first.reply) if problem.grader == "json" else {"": (0, len(first.reply))}
        logprobs = {pointer: Logprobs.of_span(first, *span) for pointer, span in spans.items()}
        row["one call"] = {
            "right": await grades(problem, NOT_FOUND if refused else first.reply.strip()),
            "confidence": {pointer: each and round(math.exp(each.joint), 5) for pointer, each in logprobs.items()},
            "refused": refused,
            "generated": first.usage.completion_tokens,
        }
        if other and (mistake := await mistake_of(other, problem, first)):
            gold = NOT_STATED if problem.answer == NOT_FOUND else problem.answer
            judged = await solve(client, problem, proposed_answer=gold if proposes_gold else mistake)
            features = judged.scoring and judged.scoring.features
            row["proposed"] = {"right": proposes_gold, "confidence": judged.confidence, "features": features}
    return row


async def mistake_of(other: Engine, problem: Problem, first: Call) -> str | None:
    """What another model answers to the same call, if that is wrong in more than its wording."""
    chunks = [chunk async for chunk in other.stream("read", held_to_form(problem, first))]
    answer = "".join(chunk.text for chunk in chunks).strip()
    if not answer or "length" in (chunk.finish_reason for chunk in chunks):
        return None
    if problem.grader == "span" and stated(answer) == NOT_STATED:
        return NOT_STATED if problem.answer != NOT_FOUND else None
    if problem.grader == "span" and any(
        stems(answer) & stems(gold) for gold in (problem.answer or "", *problem.other_answers)
    ):
        return None
    return None if all((await grades(problem, answer)).values()) else answer


async def run(url: str, other_url: str | None, data: Data, turns: int) -> None:
    path, sets = RESULTS / "unseen.jsonl", unseen(data)
    earlier = rows_of(path) if path.exists() else []
    done, proposals = {row["origin"] for row in earlier}, Counter(row["set"] for row in earlier if "proposed" in row)
    other = Engine(other_url, api_key=os.environ.get("HDFLOW_MODEL_API_KEY")) if other_url else None
    async with AsyncClient(url) as client:
        for _ in range(turns):
            for problem in (each for name, count in EACH_TURN.items() for each in islice(sets[name], count)):
                if problem.origin not in done:
                    row = await measure(client, problem, other, proposals[problem.subject] % 2 == 0)
                    proposals[problem.subject] += "proposed" in row
                    with path.open("a") as file:
                        print(json.dumps(row), file=file)
    if other:
        await other.aclose()


def rows_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def claims(rows: Sequence[Row], way: str) -> list[tuple[float, bool]]:
    """A job that went straight to trials made no such call, and counts as it ended on both sides."""
    sides = [row.get(way, row["auto"]) for row in rows]
    return [(side["confidence"].get(at) or 0, right) for side in sides for at, right in side["right"].items()]


def report() -> None:
    sets = defaultdict(list)
    for row in rows_of(RESULTS / "unseen.jsonl"):
        sets[row["set"]].append(row)
    print("| Set | Items | Way | Right | Gain, 95% | Generated tokens | AUROC | Calibration error |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for name, rows in sets.items():
        pairs = [
            (ours, theirs)
            for (_, ours), (_, theirs) in zip(claims(rows, "auto"), claims(rows, "one call"), strict=True)
        ]
        low, high = paired(pairs.count((True, False)), pairs.count((False, True)), len(pairs))
        for way, gain in (("one call", ""), ("auto", f"{100 * low:+.0f} to {100 * high:+.0f}")):
            stated_, tokens = claims(rows, way), fmean(row.get(way, row["auto"])["generated"] for row in rows)
            figures = f"{fmean(right for _, right in stated_):.0%} | {gain} | {tokens:.1f} | {auroc(stated_) or 0:.2f}"
            print(f"| {name} | {len(rows)} | {way} | {figures} | {calibration_error(stated_):.2f} |")
    for way in ("one call", "auto"):
        refused = {
            each: [row.get(way, row["auto"])["refused"] for row in sets["squad2"] if row["answerable"] == each]
            for each in (False, True)
        }
        print(f"\n{way} refused {sum(refused[False])} of {len(refused[False])} unanswerable questions,", end=" ")
        print(f"and answered {refused[True].count(False)} of {len(refused[True])} answerable ones.")
    print("\n| Set | Proposed answers | AUROC | Calibration error |\n|---|--:|--:|--:|")
    for name, rows in (sets | {"all": [row for each in sets.values() for row in each]}).items():
        judged = [(row["proposed"]["confidence"], row["proposed"]["right"]) for row in rows if "proposed" in row]
        print(f"| {name} | {len(judged)} | {auroc(judged) or 0:.2f} | {calibration_error(judged):.2f} |")
    report_peer(sets)


def report_peer(sets: dict[str, list[Row]]) -> None:
    peer = {row["origin"]: row for row in rows_of(RESULTS / "peer.jsonl")}
    print("\n| Set | Items | Way | Right | AUROC | Tokens, with prompts |\n|---|--:|---|--:|--:|--:|")
    for name, rows in sets.items():
        both = [row | {"uqlm": peer[row["origin"]]} for row in rows if row["origin"] in peer]
        spent = {
            "uqlm": [row["uqlm"]["tokens"] for row in both],
            "auto": [row["auto"]["prompts"] + row["auto"]["generated"] for row in both],
        }
        for way, tokens in spent.items() if both else ():
            figures = f"{fmean(right for _, right in claims(both, way)):.0%} | {auroc(claims(both, way)) or 0:.2f}"
            print(f"| {name} | {len(both)} | {way} | {figures} | {fmean(tokens):,.0f} |")


def fit() -> None:
    """Unlike `hdflow calibrate` it starts from the general weights, and learns from the losing values too."""
    rows, scores = rows_of(RESULTS / "development.jsonl"), {}
    for kind, general in (shipped_policy().scores or {}).items():
        priors = {name: Prior(weight, SPREADS.get(name, SPREAD)) for name, weight in general.items()}
        if kind == "label":
            priors["base"] = Prior(0, 0.01)  # One set has one number of labels, so `rivals` has to carry this.
        values = [
            Choice([row["features"], {}], [row["right"], not row["right"]], 1) for row in rows if row["kind"] == kind
        ]
        scores[kind] = regress(values, priors).weights
    (SHIPPED / "scores/smollm3.json").write_text(json.dumps(scores, indent=2) + "\n")


def main() -> None:
    parser = rig.argument_parser(__doc__)
    parser.add_argument("action", choices=["run", "report", "fit"])
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--other-model-url", help="an engine whose mistakes are proposed, in turn with the gold")
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--turns", type=int, default=19)
    args = parser.parse_args()
    if args.action == "run":
        asyncio.run(run(args.url, args.other_model_url, Data(args.data_dir), args.turns))
    else:
        {"report": report, "fit": fit}[args.action]()


if __name__ == "__main__":
    main()
