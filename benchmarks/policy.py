"""Fits a policy on half of each trial file, replays it on the other half, and compares it with Adaptive-Consistency.

    python benchmarks/policy.py FILE... [--cascade SMALL_FILE LARGER_FILE] [--seeds N] [--general]

Adaptive-Consistency (Aggarwal et al., 2023) samples one prompt, up to 40 times, until its leader is 95% likely to hold.
The figure in docs/benchmarks.md is for --seeds 2, on other people's samples, put into the trial format:
MurongYue/LLM_MoT_cascade (dates), jkomiyama/BoInf-code-publish (math500, gpqa_diamond) and zhengkid/AutoTTS (contests).
"""

import argparse
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from hdflow_lab.calibration.assessment import (
    Outcome,
    claims,
    error_by_chance,
    plain_vote,
    scored,
    vote_of_all,
)
from hdflow_lab.calibration.cases import Case, cases_of, models_in
from hdflow_lab.calibration.fitting import fit
from hdflow_lab.calibration.trial_file import Recorded, read_trials
from hdflow_lab.evaluation.confidence import calibration_error
from hdflow_worker import shipped_policy

LEAST_TRIALS = 20
MOST_SAMPLES = 40
BASELINE_ORDERS = 8


def adaptive_consistency(case: Case, rng: random.Random) -> Outcome:
    """Aggarwal et al., 2023: samples the first method until the leader is 95% likely to beat the runner-up."""
    pool = next(iter(case.pools.values()))
    samples = rng.sample(pool, min(len(pool), MOST_SAMPLES))
    counts: Counter[object] = Counter()
    for taken, vote in enumerate(samples, 1):
        counts[vote.candidate] += vote.candidate is not None
        first, second, *_ = [*sorted(counts.values(), reverse=True), 0]
        # The tail of a Beta distribution with whole parameters is that of a binomial.
        total = first + second + 1
        if sum(math.comb(total, fewer) for fewer in range(second + 1)) <= 0.05 * 2**total:
            return plain_vote(case, samples[:taken])
    return plain_vote(case, samples)


def held_out(problems: Sequence[Recorded], seeds: int, general: bool) -> Iterator[tuple[list[Case], list[Outcome]]]:
    """Each half of each seed's split, scored by the policy of the other half. Seed 0 keeps the trials' order."""
    models = models_in(problems)
    for seed in range(seeds):
        rng = random.Random(seed)
        cases = [case.shuffled(rng) if seed else case for case in cases_of(problems, models)]
        rng.shuffle(cases)
        for seen, unseen in ((cases[::2], cases[1::2]), (cases[1::2], cases[::2])):
            yield unseen, scored(shipped_policy() if general else fit(seen, models, "half"), unseen)


def percent(outcomes: Sequence[Outcome]) -> float:
    return 100 * fmean(outcome.is_right for outcome in outcomes) if outcomes else math.nan


def tokens(outcomes: Sequence[Outcome]) -> float:
    return fmean(outcome.tokens for outcome in outcomes)


def mean_error(halves: Sequence[Sequence[Outcome]]) -> float:
    return fmean(calibration_error(claims(half)) for half in halves)


def sure(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if (outcome.confidence or 0) >= 0.9]


def show(name: str, figures: Sequence[float]) -> None:
    cells = map(format, figures, (".1f", ".1f", ".2f", ".3f", ".3f", ".3f", ".1f"))
    print(f"| {name} |", " | ".join(cells).replace("nan", "none given"), "|", flush=True)


def compare(paths: Sequence[Path], seeds: int, general: bool) -> None:
    print("| File | Right, % | Baseline, % | Share of its tokens | Error, pooled | Error, a half | By chance ", end="")
    print("| Right at 0.9, % |\n|" + "---|" * 8)
    rows, spent, everything = [], [], []
    for path in paths:
        problems = read_trials(path, with_gold=True)
        cases, rng = cases_of(problems, models_in(problems)), random.Random(0)
        if max(len(pool) for case in cases for pool in case.pools.values()) < LEAST_TRIALS:
            continue
        theirs = [adaptive_consistency(case, rng) for case in cases * BASELINE_ORDERS]
        halves = [outcomes for _, outcomes in held_out(problems, seeds, general)]
        ours = [outcome for half in halves for outcome in half]
        by_chance = fmean(error_by_chance(claims(half)) for half in halves)
        errors = calibration_error(claims(ours)), mean_error(halves), by_chance
        rows.append((percent(ours), percent(theirs), tokens(ours) / tokens(theirs), *errors, percent(sure(ours))))
        show(path.name.partition(".jsonl")[0], rows[-1])
        spent.append((tokens(ours), tokens(theirs)))
        everything.append(halves)
    if rows:
        show(
            "Mean",
            [fmean([x for x in column if not math.isnan(x)] or [math.nan]) for column in zip(*rows, strict=True)],
        )
        ours_spent, theirs_spent = map(sum, zip(*spent, strict=True))
        together = [[outcome for half in halves for outcome in half] for halves in zip(*everything, strict=True)]
        print(f"\nAll files together: {ours_spent / theirs_spent:.2f} of the baseline's tokens", end=", ")
        print(f"a calibration error of {mean_error(together):.3f} on a half", end=", ")
        print(f"and {fmean(percent(sure(half)) for half in together):.1f}% right at 0.9 or more.")


def cascade(small: Path, larger: Path, seeds: int, general: bool) -> None:
    above = {problem.id: problem.trials for problem in read_trials(larger, with_gold=True)}
    problems = [
        problem.model_copy(update={"trials": problem.trials + above[problem.id]})
        for problem in read_trials(small, with_gold=True)
    ]
    figures = [
        (percent(ours), percent([vote_of_all(case, True) for case in cases]), fmean(one.is_passed_up for one in ours))
        for cases, ours in held_out(problems, seeds, general)
    ]
    right, own, passed_up = zip(*figures, strict=True)
    gaps = [ours - theirs for ours, theirs in zip(right, own, strict=True)]
    print(f"\nCascade: {fmean(right):.1f}% right against the larger model's own vote of {fmean(own):.1f}%", end=" ")
    print(f"(halves differ by {min(gaps):+.1f} to {max(gaps):+.1f}),", end=" ")
    print(f"with {fmean(passed_up):.0%} passed up ({min(passed_up):.0%} to {max(passed_up):.0%}).")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "files", nargs="*", type=Path, help=f"those without {LEAST_TRIALS} trials of a method are skipped"
    )
    parser.add_argument("--cascade", nargs=2, type=Path, metavar=("SMALL_FILE", "LARGER_FILE"))
    parser.add_argument("--seeds", type=int, default=4, help="how many splits into halves")
    parser.add_argument("--general", action="store_true", help="replay the general policy, and fit nothing")
    arguments = parser.parse_args()
    if arguments.files:
        compare(arguments.files, arguments.seeds, arguments.general)
    if arguments.cascade:
        cascade(*arguments.cascade, arguments.seeds, arguments.general)
