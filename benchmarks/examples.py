"""What a preset's examples do for a language model, through the real service and `hdflow learn`.

    python benchmarks/examples.py receipts|reasoning --model-url URL [--data-dir DIR] [--rows N] [--test N]

receipts   learns from labelled receipts of SROIE, and reads others, beside those that `learn` held out. With --before,
           it reads the others without examples too.
reasoning  serves problems from three modules of DeepMind Mathematics, with no answers, and learns from the solutions
           that it verified. It solves others before and after.
"""

import argparse
import asyncio
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import rig
from learning import PRECISION, Preset, preset, shuffled

from hdflow import Result
from hdflow.certifying import certify
from hdflow.held_out import held_out
from hdflow.learning import Row
from hdflow.learning.embedder import Embedder
from hdflow_lab.benchmarks import deepmind_math, sroie
from hdflow_lab.benchmarks.data import Data
from hdflow_lab.graders import grade, grade_fields
from hdflow_lab.learning.splitting import split
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox

MODULES = "algebra__linear_2d", "numbers__lcm", "algebra__sequence_next_term"
TOKENS = "Prompt tokens", "Generated tokens"
MEASURED = {"metadata": held_out("eval")}


def tokens(results: Sequence[Result]) -> list[str]:
    return [
        f"{fmean(getattr(each.usage, name) for each in results):.0f}" for name in ("prompt_tokens", "completion_tokens")
    ]


def field_claims(problems: Sequence[Problem], results: Sequence[Result]) -> list[tuple[float, bool]]:
    return [
        (((field := result.fields.get(pointer)) and field.confidence) or 0, is_right)
        for problem, result in zip(problems, results, strict=True)
        for pointer, is_right in grade_fields(problem, json.dumps(result.value)).items()
    ]


def receipt_figures(name: str, pairs: Sequence[tuple[Problem, Result]]) -> list[str]:
    wholly = fmean(all(right for _, right in field_claims([problem], [result])) for problem, result in pairs)
    problems, results = zip(*pairs, strict=True)
    fields = fmean(right for _, right in field_claims(problems, results))
    return [name, str(len(pairs)), f"{wholly:.1%}", f"{fields:.1%}", *tokens(results)]


async def divided(task: Preset) -> tuple[set[str], set[str]]:
    """The texts of the rows that teach, and of those that are held out, as `learn` divides them."""
    rows = [Row.model_validate(each) for each in (await task.call("/presets/task/rows?limit=1000"))["items"]]
    embedder = Embedder((await task.call("/presets/task"))["embedder"])
    parts = split(rows, np.stack([await embedder.embed(row.text) for row in rows]), 0)
    return {rows[at].problem for at in parts.teaching}, {rows[at].problem for at in parts.held_out}


async def receipts(data: Data, flags: argparse.Namespace) -> None:
    whole = [each for each in shuffled(sroie.load(data, "all"), flags.seed) if len(json.loads(each.answer or "")) == 4]
    rows, test = whole[: flags.rows or 150], whole[-flags.test :]
    async with preset(
        flags.model_url, flags.callers, max_tokens=flags.max_tokens, seed=flags.seed, **sroie.INPUTS
    ) as task:
        before = await task.solve(test, **MEASURED) if flags.before else []
        task.learn(rows)
        teaching, withheld = await divided(task)
        test += [each for each in rows if each.problem in withheld]
        after = await task.solve(test, **MEASURED)
    shops = {json.loads(each.answer or "")["company"] for each in rows if each.problem in teaching}
    groups = {"with examples": list(zip(test, after, strict=True))}
    for name, is_seen in (("shops seen", True), ("shops unseen", False)):
        groups[name] = [
            pair
            for pair in groups["with examples"]
            if (json.loads(pair[0].answer or "")["company"] in shops) == is_seen
        ]
    groups["no examples"] = list(zip(test, before, strict=False))
    headings = "", "Receipts", "Wholly right", "Fields right", *TOKENS
    rig.print_table(headings, (receipt_figures(name, pairs) for name, pairs in groups.items() if pairs))
    print_accepted_fields(test, after)


def print_accepted_fields(problems: Sequence[Problem], results: Sequence[Result]) -> None:
    """Each half of the receipts is accepted by the other's threshold. One receipt's fields are not independent, so
    this is an estimate and no certificate."""
    halves, accepted = [field_claims(problems[half::2], results[half::2]) for half in (0, 1)], []
    for own, other in (halves, halves[::-1]):
        if found := certify(other, PRECISION):
            accepted += [right for confidence, right in own if confidence >= found.threshold]
    right = f", and {fmean(accepted):.1%} of those are right" if accepted else ""
    print(f"\n{len(accepted) / sum(map(len, halves)):.1%} of fields are accepted at {PRECISION:.0%}{right}.")


async def reasoning(data: Data, flags: argparse.Namespace) -> None:
    subjects = {f"deepmind_math/{module}" for module in MODULES}
    problems = shuffled((each for each in deepmind_math.load(data, "test") if each.subject in subjects), flags.seed)
    served, test = problems[: flags.rows or 200], problems[-flags.test :]
    async with (
        preset(flags.model_url, flags.callers, max_tokens=flags.max_tokens, seed=flags.seed, precision=None) as task,
        Sandbox() as sandbox,
    ):
        await task.solve(served)
        runs = {"before": await task.solve(test, **MEASURED)}
        task.learn()
        runs["after"] = await task.solve(test, **MEASURED)
        table = []
        for name, results in runs.items():
            rights = [
                await grade(problem, result.answer, sandbox) for problem, result in zip(test, results, strict=True)
            ]
            slow = fmean(result.route == "slow" for result in results)
            table.append([name, f"{fmean(rights):.1%}", f"{slow:.1%}", *tokens(results)])
    rig.print_table(("", "Right", "Slow route", *TOKENS), table)


def main() -> None:
    parts = {part.__name__: part for part in (receipts, reasoning)}
    parser = rig.argument_parser(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--model-url", required=True)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--rows", type=int, help="To learn from. Else 150 receipts, or 200 problems.")
    parser.add_argument("--test", type=int, default=100)
    parser.add_argument("--before", action="store_true")
    parser.add_argument("--max-tokens", type=int, help="For each job.")
    parser.add_argument("--callers", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0, help="Chooses the rows, and seeds the samples.")
    flags = parser.parse_args()
    asyncio.run(parts[flags.part](Data(flags.data_dir), flags))


if __name__ == "__main__":
    main()
