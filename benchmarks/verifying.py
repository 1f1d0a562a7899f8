"""Compares prompts for `hybrid`'s verdict, on right and wrong answers that a real model worked out.

    hdflow eval gsm8k:train --sample 60 --mode fast --out runs/worked
    python benchmarks/verifying.py runs/worked --url http://127.0.0.1:8000

Any run of `hdflow eval` will do: its trials in words are read from the traces, and graded. Half of the answers taken
are right and half wrong, as far as the runs have them. The service's model judges each under each prompt, greedily and
with its thinking off, all at once. A prompt is `built-in`, `paper`, or a folder that --prompts-dir would take. As in
`hybrid`, a reply with no verdict rejects the answer, so look at `no verdict` before trusting a row.
"""

import argparse
import asyncio
import random
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from statistics import fmean

import httpx

from hdflow.events import Program
from hdflow.job import Message
from hdflow_lab.collection.sifting import solutions
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.intervals import wilson
from hdflow_lab.sandbox import Sandbox
from hdflow_worker import verdict_in, without_markers, without_thinking
from hdflow_worker.reasoning import Prompts
from hdflow_worker.reasoning.runtime.profiles import GENERAL


@dataclass(frozen=True)
class Worked:
    problem: str
    working: str
    answer: str
    is_right: bool


@dataclass(frozen=True)
class Judged:
    is_right: bool
    verdict: bool | None
    tokens: int


async def worked_answers(runs: list[Path]) -> list[Worked]:
    """For each problem, at most one right and one wrong answer, each from a single whole reply in words."""
    found: dict[tuple[str, bool], Worked] = {}
    async with Sandbox() as sandbox:
        for folder in map(RunFolder, runs):
            for record in (record for mode in folder.manifest.modes for _, record in folder.records(mode)):
                problem, truth = folder.problems[record.problem].problem, await folder.grades(record, sandbox)
                for solution in solutions(record.events):
                    call, answer = solution.calls[0], solution.attempt.answer
                    if answer and call.is_whole and not any(isinstance(step, Program) for step in solution.steps):
                        working = without_markers(without_thinking(call.reply))
                        if call.stage in ("fast", "trial"):
                            found.setdefault((problem, truth[answer]), Worked(problem, working, answer, truth[answer]))
    return list(found.values())


def balanced(answers: list[Worked], count: int) -> list[Worked]:
    random.Random(0).shuffle(answers)
    wrong, right = ([each for each in answers if each.is_right is kind] for kind in (False, True))
    if not (wrong and right):
        raise SystemExit(f"The runs have {len(right)} right and {len(wrong)} wrong answers in words. Both are needed.")
    return [each for pair in zip_longest(wrong, right) for each in pair if each][:count]


def questions(prompt: str, answers: list[Worked]) -> list[list[Message]]:
    prompts = Prompts(None if prompt in ("built-in", "paper") else prompt)
    profile = GENERAL.changed({"prompts": "paper"}) if prompt == "paper" else GENERAL
    return [prompts.render("verify", profile, instructions="", history="", **vars(each)) for each in answers]


async def judge(http: httpx.AsyncClient, messages: list[Message], worked: Worked, tokens: int) -> Judged:
    body = {"model": "hdflow-direct", "messages": messages, "temperature": 0, "thinking": "off", "max_tokens": tokens}
    reply = (await http.post("/v1/chat/completions", json=body | {"timeout_s": 3600})).raise_for_status().json()
    verdict = verdict_in(reply["choices"][0]["message"]["content"] or "")
    return Judged(worked.is_right, verdict, reply["usage"]["completion_tokens"])


def row(prompt: str, judged: list[Judged]) -> str:
    def rejected(is_right: bool) -> str:
        verdicts = [each.verdict for each in judged if each.is_right is is_right]
        count = sum(not verdict for verdict in verdicts)
        low, high = wilson(count, len(verdicts))
        return f"{count} of {len(verdicts)} ({low:.0%} to {high:.0%})"

    unread, tokens = sum(each.verdict is None for each in judged), fmean(each.tokens for each in judged)
    return f"| {Path(prompt).name} | {rejected(False)} | {rejected(True)} | {unread} | {tokens:.0f} |"


async def main(arguments: argparse.Namespace) -> None:
    answers = balanced(await worked_answers(arguments.runs), arguments.answers)
    async with httpx.AsyncClient(base_url=arguments.url, timeout=None) as http:

        async def measure(prompt: str) -> str:
            asked = zip(questions(prompt, answers), answers, strict=True)
            return row(prompt, await asyncio.gather(*(judge(http, *each, arguments.call_tokens) for each in asked)))

        rows = await asyncio.gather(*map(measure, arguments.prompts))
    print("| Prompt | Wrong answers rejected | Right answers rejected | No verdict | Tokens a verdict |")
    print("|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path, help="folders of hdflow eval")
    parser.add_argument("--url", default="http://127.0.0.1:8000", help="the service")
    parser.add_argument("--prompts", nargs="+", default=["built-in", "paper"])
    parser.add_argument("--answers", type=int, default=24)
    parser.add_argument("--call-tokens", type=int, default=320, help="the most tokens in a verdict")
    asyncio.run(main(parser.parse_args()))
