"""Adds self-consistency with adaptive stopping to a run of `hdflow eval`, as a mode of its own.

    python benchmarks/self_consistency.py RUN --url URL [--sample 80] [--most 8]

The rule is that of its_hub 1.2's AdaptiveSelfConsistency: two samples, and then as many again as there are, until three
quarters of the answers agree. The commonest answer wins. A sample is a job of `fast` that does not think, so the vote
has our prompt and our reading of answers, and answers are compared as `auto` compares them.
"""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from rig import argument_parser

from hdflow.result import Candidate, Result, Timing, Usage
from hdflow_lab.evaluation.commands import Service, evaluate
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.solvers import Solver
from hdflow_lab.evaluation.stored import ModeInfo, Record, Settings
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox
from hdflow_worker.reasoning.answers.text import Text

FIRST, MAJORITY = 2, 0.75


@dataclass
class Vote:
    samplers: Sequence[Solver]
    """Each has a seed of its own."""
    sandbox: Sandbox

    def __post_init__(self) -> None:
        self.name, self.url = self.samplers[0].name, self.samplers[0].url

    def info(self, planned: int) -> ModeInfo:
        return self.samplers[0].info(planned)

    async def solve(self, problem: Problem, attempt: str) -> Record:
        samples: list[Result] = []
        groups: list[list[str]] = []
        while (due := self.samplers[len(samples) : max(FIRST, 2 * len(samples))]) and not is_settled(groups):
            for record in await asyncio.gather(*(sampler.solve(problem, attempt) for sampler in due)):
                if record.result.status != "succeeded":
                    # Votes are not timed, so this one's time would be reported as the mode's.
                    return Record(problem=problem.id, result=record.result.model_copy(update={"timing": Timing()}))
                samples.append(record.result)
            groups = await self._grouped(problem, [sample.answer for sample in samples if sample.answer])
        return Record(problem=problem.id, result=joined(samples, groups))

    async def _grouped(self, problem: Problem, answers: Sequence[str]) -> list[list[str]]:
        """The largest first."""
        text, groups = Text(problem.problem, self.sandbox.run), list[list[str]]()
        for answer in answers:
            if (place := await text.place(answer, groups)) is None:
                groups.append([answer])
            else:
                groups[place].append(answer)
        return sorted(groups, key=len, reverse=True)


def is_settled(groups: Sequence[Sequence[str]]) -> bool:
    return bool(groups) and len(groups[0]) >= MAJORITY * sum(map(len, groups))


def joined(samples: Sequence[Result], groups: Sequence[Sequence[str]]) -> Result:
    usage = Usage()
    for sample in samples:
        for model, tokens in sample.usage.by_model.items():
            usage.charge("fast", tokens, model)
    candidates = [Candidate(answer=group[0], support=len(group), methods=["chain"]) for group in groups]
    answer = groups[0][0] if groups else None
    return Result(id=samples[0].id, status="succeeded", mode="fast", answer=answer, candidates=candidates, usage=usage)


@dataclass(frozen=True, kw_only=True)
class Voting(Service):
    most: int
    sandbox: Sandbox

    async def solvers(self, settings: Settings, stack: AsyncExitStack) -> list[Solver]:
        seeded = (settings.model_copy(update={"seed": settings.seed + number}) for number in range(self.most))
        samplers = [sampler for each in seeded for sampler in await Service.solvers(self, each, stack)]
        return [Vote(samplers, self.sandbox)]


async def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--url", required=True, help="the service that made the run")
    parser.add_argument("--sample", type=int, default=80, help="how many of the run's first problems")
    parser.add_argument("--most", type=int, default=8, help="samples for one problem")
    parser.add_argument("--temperature", type=float, default=0.6)
    parser.add_argument("--concurrency", type=int, default=16)
    args = parser.parse_args()
    folder, sandbox = RunFolder(args.run), Sandbox()
    if not (settings := folder.manifest.settings):
        parser.error(f"{args.run} is no run of the service.")
    mode = f"vote-{args.most}=fast:thinking=off:temperature={args.temperature}"
    voting = Voting(args.url, None, [mode], purpose="eval", most=args.most, sandbox=sandbox)
    problems = list(folder.problems.values())[: args.sample]
    await evaluate(problems, voting, settings, args.run, sandbox, concurrency=args.concurrency)


if __name__ == "__main__":
    asyncio.run(main())
