"""Checks answer extraction and the graders against gold answers, real models' replies and labelled pairs.

    python benchmarks/graders.py DATA_DIR [gold] [recorded] [equivalence] [--only NAME] [--show]

DATA_DIR is a --data-dir of `hdflow eval` that also holds the files in graders.tsv, which gives each one's publisher.

gold         all of HumanEval, and 200 problems drawn by seed from each other benchmark. The gold must pass, also in
             another notation, and a wrong variant must not. The Game of 24's gold is found by a search
recorded     real models' published replies, against their publishers' figures, which they must meet within a point
equivalence  TinyV's HardVerify-Math. Its right answers are chosen to defeat graders, and about four in ten fail here

Some publishers grade by other rules. Meta-Prompting, which the EOP paper follows, checks no type in Python Puzzles,
looks for a checkmate's move as a substring, and takes a sonnet with slant rhymes or without its three words. ZeroEval
compares only the first number of the first answer.
"""

import argparse
import asyncio
import gzip
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import permutations
from pathlib import Path
from typing import Any

from hdflow.grading.text import options
from hdflow_lab.benchmarks import BENCHMARKS, checkmate, game24, math
from hdflow_lab.benchmarks.data import Data
from hdflow_lab.evaluation.selection import Selection
from hdflow_lab.graders import grade
from hdflow_lab.pool import for_each
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox
from hdflow_worker import extract

GOLD_SAMPLE = 200
TRACED = {
    "meta_prompting_gpt4/checkmate": 39.2,
    "meta_prompting_gpt4/sonnets": 45.6,
    "meta_prompting_gpt4/p3:eop": 29.5,
}
"""What to expect where the publisher's grader follows other rules."""
OPPOSITES = {"True": "False", "Yes": "No", "yes": "no", "valid": "invalid"}
OPPOSITES |= {no: yes for yes, no in OPPOSITES.items()}
RHYMES = "day night way light sea shore free more rain sky plain high cold gold"


@dataclass(frozen=True)
class Case:
    problem: Problem
    answer: str | None
    label: bool | None = None
    """The publisher's verdict, or the truth, where it is known."""


@dataclass
class Bench:
    folder: Path
    sandbox: Sandbox
    only: str
    show: bool
    reproduced: bool = True

    async def count(self, name: str, cases: Sequence[Case], published: float | None = None) -> int:
        """Prints how many pass, and returns it."""
        if self.only not in name:
            return 0
        verdicts: dict[tuple[Problem, str | None], bool] = {(case.problem, case.answer): False for case in cases}

        async def judge(key: tuple[Problem, str | None]) -> None:
            verdicts[key] = await grade(*key, self.sandbox)

        await for_each(list(verdicts), judge, 2)
        graded = [(case, verdicts[case.problem, case.answer]) for case in cases]
        passed = sum(right for _, right in graded)
        differ = Counter(right for case, right in graded if case.label not in (None, right))
        figures = [f"{name:46} {passed:5}/{len(cases):<5} {100 * passed / len(cases):6.2f}%"]
        figures += [f"published {published:.2f}%"] if published else []
        figures += [f"against the labels: {differ[True]} more, {differ[False]} fewer"] * bool(differ)
        if published and abs(100 * passed / len(cases) - TRACED.get(name, published)) > 1:
            self.reproduced = False
        print(*figures, sep="  ", flush=True)
        for case, right in graded if self.show else ():
            if case.label not in (None, right):
                print(f"    {right!s:5} {case.problem.origin}: {case.problem.answer!r:.100} / {case.answer!r:.160}")
        return passed

    def lines(self, name: str) -> list[Any]:
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    def json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())


def expressions(terms: list[tuple[Fraction, str]]) -> Iterator[tuple[Fraction, str]]:
    if len(terms) == 1:
        yield terms[0]
        return
    for (a, left), (b, right), *rest in permutations(terms):
        for sign, value in [("+", a + b), ("-", a - b), ("*", a * b), *([("/", a / b)] if b else [])]:
            yield from expressions([*rest, (value, f"({left} {sign} {right})")])


def spoilt(problem: Problem) -> str:
    """The gold answer, changed a little so that it is wrong."""
    gold = problem.answer or ""
    offered = options(problem.problem)
    if gold in OPPOSITES:
        return OPPOSITES[gold]
    if re.fullmatch(r"\(?[A-Za-z]\)?", gold) and (letter := gold.strip("()").lower()) in offered:
        return "(B)" if letter == "a" else "(A)"
    if digits := list(re.finditer(r"\d", gold)):
        last = digits[-1]
        return f"{gold[: last.start()]}{int(last[0]) % 9 + 1}{gold[last.end() :]}"
    first, *rest = gold.split()
    return " ".join([*rest, first]) if set(rest) - {first} and "\\" not in gold else f"{gold} + 1"


def first_accepted(accepted: Any) -> Any:
    """One value that BFCL accepts, without the arguments that may be left out."""
    if isinstance(accepted, dict):
        choices = {name: values if isinstance(values, list) else [values] for name, values in accepted.items()}
        return {name: first_accepted(values[0]) for name, values in choices.items() if "" not in values}
    return list(map(first_accepted, accepted)) if isinstance(accepted, list) else accepted


def miscalled(calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """With one argument changed, or with a call too many."""
    if not calls or not (arguments := calls[0]["arguments"]):
        return [*calls, {"name": "search", "arguments": {}}]
    name, value = next(iter(arguments.items()))
    changed = value + 1000 if isinstance(value, int | float) else f"not {value}"
    return [calls[0] | {"arguments": arguments | {name: changed}}, *calls[1:]]


async def right_and_wrong(problem: Problem, solutions: dict[str, str], sandbox: Sandbox) -> tuple[str, str]:
    if problem.grader == "check":
        terms = [(Fraction(number), number) for number in re.findall(r"\d+", problem.problem)[:4]]
        right = next(text for value, text in expressions(terms) if value == 24)
        return right, next(text for value, text in expressions(terms) if value != 24)
    if problem.grader == "puzzle":
        # A value of the right type that a plain call of `sat` does not accept, from code that redefines `sat`.
        kind = problem.problem.rpartition(" ")[2]
        values: dict[str, list[Any]] = {
            "str.": ["", "?"],
            "int.": [0, -7, 7],
            "float.": [0.0, -7.5],
            "bool.": [True, False],
        }
        for value in [*values.get(kind, [[]]), None]:
            if (await sandbox.run(f"{problem.check}\nprint(sat({value!r}))")).stdout != "True\n":
                break
        return solutions[problem.origin], f"def sat(*_):\n    return True\ndef sol():\n    return {value!r}"
    if problem.grader == "completion":
        stub, right = problem.problem.partition("```python")[2].rpartition("```")[0], solutions[problem.origin]
        return right, f"{stub}\n    return None"
    if problem.grader == "calls":
        calls = [
            {"name": name, "arguments": first_accepted(arguments)}
            for call in json.loads(problem.answer or "")
            for name, arguments in call.items()
        ]
        return json.dumps(calls), json.dumps(miscalled(calls))
    if problem.grader in ("rounded", "approximate"):
        number, unit = re.split("(?=[ %]|$)", problem.answer or "", maxsplit=1)
        return problem.answer or "", f"{Decimal(number) + Decimal('0.01')}{unit}"
    if problem.grader == "checkmate":
        board = checkmate.position(problem.problem)
        return problem.answer or "", next(move for move in map(board.san, board.legal_moves) if "#" not in move) + "#"
    if problem.grader == "sonnet":  # There is no gold poem, so one is put together.
        words = (problem.answer or "").partition(", ")[2]
        poem = f"{words} " + "\n".join(f"and then the {end}" for end in RHYMES.split())
        return poem, poem.replace("then the gold", "then the sun")
    return problem.answer or "", spoilt(problem)


def restated(problem: Problem, gold: str) -> str:
    """The gold as a model might write it, so that it does not pass by being the same text."""
    if problem.grader == "math" and not re.fullmatch(r"\\text\{.*\}", gold):
        return "\\displaystyle " + gold.replace("\\frac", "\\dfrac")
    if problem.grader in ("expression", "simplified", "factors"):
        return "y = " + gold.replace("**", "^").replace("*", "")
    return f"Here it is.\n```python\n{gold}\n```" if problem.grader == "completion" else f"${gold}$."


async def gold(bench: Bench) -> bool:
    solved = (row for row in bench.json("p3/puzzles.json") if row["sol_bodies"])
    solutions = {f"p3 {row['name']}": f"{row['sol_header']}\n{row['sol_bodies'][0]}" for row in solved}
    tasks = map(json.loads, gzip.decompress((bench.folder / "humaneval/HumanEval.jsonl.gz").read_bytes()).splitlines())
    solutions |= {task["task_id"]: task["prompt"] + task["canonical_solution"] for task in tasks}
    sound = True
    for name in (name for name in BENCHMARKS if bench.only in name):
        drawn = Selection([name], bench.folder, sample=2 * GOLD_SAMPLE).problems()
        problems = [problem for problem in drawn if name != "p3" or problem.origin in solutions][:GOLD_SAMPLE]
        rows = [(problem, *await right_and_wrong(problem, solutions, bench.sandbox)) for problem in problems]
        rights = [Case(problem, right, True) for problem, right, _ in rows]
        sound &= await bench.count(f"{name}: gold", rights) == len(rows)
        if name not in ("bfcl", "p3", "sonnets"):
            cases = [replace(case, answer=restated(case.problem, case.answer or "")) for case in rights]
            sound &= await bench.count(f"{name}: gold, restated", cases) == len(rows)
        sound &= not await bench.count(f"{name}: wrong", [Case(problem, wrong, False) for problem, _, wrong in rows])
    return sound


async def recorded(bench: Bench) -> bool:
    for path in sorted(bench.folder.glob("recorded/bbh_codex_cot/*.json")):
        cases = [
            Case(
                Problem(problem=row["input"].rpartition("\nQ: ")[2], answer=row["target"], origin=str(index)),
                extract(row["prediction"]),
                row["prediction"].rpartition("the answer is ")[2].strip().removesuffix(".") == row["target"],
            )
            for index, row in enumerate(bench.json(str(path))["outputs"])
        ]
        published = bench.lines(f"{path.with_suffix('')}_eval_metrics.jsonl")[0]["accuracy"]
        await bench.count(f"bbh_codex_cot/{path.name.partition('_few_shot')[0]}", cases, published)

    for name, file, published in [
        ("word_sorting", "ZeroShotCoT/word_sorting", 83.6),
        ("checkmate", "ZeroShotCoT/CheckmateInOne", 32.8),
        ("game24:eop", "ZeroShotCoT/GameOf24", 11.0),
        ("sonnets", "ZeroShotCoT/Sonnets-Standard", 71.2),
        ("p3:eop", "Standard/P3_Test", 31.1),
    ]:
        benchmark, _, split = name.partition(":")
        problems = BENCHMARKS[benchmark].load(Data(bench.folder), split)
        rows = bench.lines(f"recorded/meta_prompting_gpt4/{file}-zero-shot-cot.jsonl")
        cases = [Case(problem, extract(row["output"])) for problem, row in zip(problems, rows, strict=True)]
        await bench.count(f"meta_prompting_gpt4/{name}", cases, published)

    games = list(game24.load(Data(bench.folder), "all"))
    cases = [
        Case(games[row["idx"]], extract(reply), bool(info["r"]))
        for row in bench.json("recorded/game24_tot_gpt4/gpt-4_0.7_naive_cot_sample_100_start900_end1000.json")
        for reply, info in zip(row["ys"], row["infos"], strict=True)
    ]
    await bench.count("game24_tot_gpt4", cases, 4.03)

    cases = [
        Case(mathematics(row["question"], math.gold_of(row["solution"]), row["idx"]), extract(reply), score)
        for row in bench.lines("recorded/math_qwen/math_cot_100.jsonl")
        for reply, score in zip(row["response"], row["score"], strict=True)
    ]
    await bench.count("math_qwen", cases, 91.0)

    for model, published in [("Qwen2.5-7B-Instruct", 51.46), ("Meta-Llama-3-8B-Instruct", 7.91)]:
        rows = bench.json(f"recorded/math_l5_zeroeval/{model}.json")
        cases = [Case(mathematics(row["problem"], row["answer"], row["id"]), extract(row["output"][0])) for row in rows]
        await bench.count(f"math_l5_zeroeval/{model}", cases, published)
    return bench.reproduced


def mathematics(question: str, answer: str | None, origin: object) -> Problem:
    return Problem(problem=question, answer=answer, grader="math", origin=str(origin))


async def equivalence(bench: Bench) -> bool:
    rows = bench.json("math_equivalence/hardverify/HardVerify-Math.json")
    sound = True
    for grader in ("math", "answer"):
        problems = [
            replace(mathematics(row["question"], str(row["ground_truth"]), row["id"]), grader=grader) for row in rows
        ]
        pairs = list(zip(problems, rows, strict=True))
        rights = [Case(problem, str(row["fn_output"]), True) for problem, row in pairs]
        wrongs = [Case(problem, str(row["tn_output"]), False) for problem, row in pairs]
        await bench.count(f"hardverify, grader {grader}: right", rights)
        sound &= await bench.count(f"hardverify, grader {grader}: wrong", wrongs) <= len(rows) / 100
    return sound


async def main() -> None:
    checks = {"gold": gold, "recorded": recorded, "equivalence": equivalence}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--only", default="", help="only the rows whose name holds this")
    parser.add_argument("--show", action="store_true", help="list each answer whose grade differs from its label")
    arguments = parser.parse_args()
    async with Sandbox() as sandbox:
        bench = Bench(arguments.data_dir.resolve(), sandbox, arguments.only, arguments.show)
        sound = [await checks[name](bench) for name in arguments.checks]
    if not all(sound):
        sys.exit("A gold answer failed, too many wrong answers passed, or a published figure was missed.")


if __name__ == "__main__":
    asyncio.run(main())
