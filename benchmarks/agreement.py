"""How often the vote splits equal answers, and how often it joins different ones.

    python benchmarks/agreement.py DATA_DIR [--show]

DATA_DIR/math_equivalence holds two public sets, both of which were in view when the rules were written.
hardverify/HardVerify-Math.json, from uw-nsl/TinyV, has a right and a wrong answer, labelled by its authors, for each of
250 problems. Its right answers are those that graders miss, such as prose or a close value, so about a third split.
math500_answers/*.json, from rasbt/reasoning-from-scratch, has MATH-500's answers beside two models' replies.

math-verify labels the MATH-500 pairs. It is run in the sandbox, as the vote's own formulas are. It reads a bare `pi`
as p times i, so the pairs are labelled a second time with that written as `\\pi`.
The exit status is 1 if, by those labels, over 2% split or over 0.5% are joined.
"""

import asyncio
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

from rig import argument_parser, role, until_ok

from hdflow_worker import SandboxClient, extract
from hdflow_worker.reasoning.answers.text import Text

MOST_SPLIT, MOST_JOINED = 0.02, 0.005
BATCH = 100
BARE_PI = re.compile(r"(?<![\\a-z])pi\b")
LABEL = """
import json, sys
from math_verify import parse, verify

for pair in json.load(sys.stdin):
    print(verify(*(parse("\\\\boxed{" + answer + "}") for answer in pair)))
"""


class Pair(NamedTuple):
    first: str
    second: str
    problem: str = ""


def math500(folder: Path) -> list[Pair]:
    """Each reference answer with a model's, where the model gave one."""
    rows = [row for path in sorted(folder.glob("math500_answers/*.json")) for row in json.loads(path.read_text())]
    return [Pair(row["answer"], answer) for row in rows if (answer := extract(row["prediction"] or ""))]


async def labels(sandbox: SandboxClient, pairs: list[Pair]) -> list[bool]:
    lines = []
    for start in range(0, len(pairs), BATCH):
        run = await sandbox.run(LABEL, json.dumps([pair[:2] for pair in pairs[start : start + BATCH]]), 60)
        if run.status != "ok":
            sys.exit(f"math-verify ended with {run.status}: {run.stderr}")
        lines += run.stdout.split()
    return [line == "True" for line in lines]


async def measure(sandbox: SandboxClient, folder: Path, show: bool) -> bool:
    verdicts: dict[Pair, bool] = {}

    async def share_wrong(name: str, pairs: list[Pair], are_equal: bool) -> float:
        for pair in set(pairs) - verdicts.keys():
            answers = Text(pair.problem, sandbox.run)
            verdicts[pair] = await answers.agree(pair.first, pair.second)
        wrong = [pair for pair in pairs if verdicts[pair] != are_equal]
        outcome = "split" if are_equal else "joined"
        print(f"{name:32} {len(wrong):4} of {len(pairs):4} {outcome:6} {len(wrong) / len(pairs):6.1%}", flush=True)
        for pair in wrong if show else ():
            print(f"    {pair.first!r:.90}  {pair.second!r:.90}")
        return len(wrong) / len(pairs)

    pairs = math500(folder)
    typeset = [Pair(*(BARE_PI.sub(r"\\pi", answer) for answer in pair)) for pair in pairs]
    for name, spelt in (("MATH-500", pairs), ("MATH-500, pi typeset", typeset)):
        labelled = list(zip(pairs, await labels(sandbox, spelt), strict=True))
        split = await share_wrong(f"{name}, equal", [pair for pair, equal in labelled if equal], True)
        joined = await share_wrong(f"{name}, different", [pair for pair, equal in labelled if not equal], False)
    rows = json.loads((folder / "hardverify/HardVerify-Math.json").read_text())
    for name, column, are_equal in (("equal", "fn_output", True), ("different", "tn_output", False)):
        hard = [Pair(str(row["ground_truth"]), str(row[column]), row["question"]) for row in rows]
        await share_wrong(f"HardVerify-Math, {name}", hard, are_equal)
    return split <= MOST_SPLIT and joined <= MOST_JOINED


async def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print the pairs that were judged otherwise")
    args = parser.parse_args()
    with role("sandbox") as process:
        until_ok(f"{process.url}/readyz")
        sandbox = SandboxClient(process.url)
        try:
            is_met = await measure(sandbox, args.data / "math_equivalence", args.show)
        finally:
            await sandbox.aclose()
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    asyncio.run(main())
