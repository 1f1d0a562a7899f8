"""The figures of `summary.json`. Shares run from 0 to 1, and are null where nothing can be counted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from statistics import fmean, median
from typing import Any

from pydantic import BaseModel

from hdflow.certifying import Claim
from hdflow_lab.evaluation.confidence import Reliability, reliability
from hdflow_lab.evaluation.intervals import Interval, paired, ratio, wilson
from hdflow_lab.evaluation.outcomes import ModeRun, Outcome
from hdflow_lab.evaluation.parts import FieldFigures, Refusals, field_figures, refusals
from hdflow_lab.evaluation.stored import VERSION, PeerSettings, Settings
from hdflow_lab.evaluation.thresholds import PRECISION, Thresholds, thresholds


class Difference(BaseModel):
    """From another mode, on the problems that both have."""

    against: str
    problems: int
    gained: int
    lost: int
    difference: float
    interval: Interval
    token_ratio: float | None
    """Its generated tokens over the other's."""
    token_ratio_interval: Interval | None


class Verification(BaseModel):
    """How well accepting an answer foretold that it is right."""

    judged: int
    accepted: int
    accepted_right: int
    precision: float | None
    precision_interval: Interval | None
    recall: float | None
    f1: float | None


class Figures(BaseModel):
    """Tokens and time are for one problem, failed ones included."""

    accuracy: float
    interval: Interval
    problems: int
    right: int
    errors: int
    timeouts: int
    unanswered: int
    """Jobs that succeeded with no answer."""
    cut_short: int
    """Jobs that succeeded with what they had when their budget or deadline ended."""
    paired: Difference | None
    """From the first mode."""
    perfect_chooser: float
    """The share of problems in which some candidate was right."""
    prompt_tokens: float
    completion_tokens: float
    cached_tokens: float
    mean_s: float | None
    """From a worker's taking the job to its end."""
    median_s: float | None
    routes: dict[str, int]
    rungs: dict[int, int]
    confidence: Reliability | None
    fields: dict[str, FieldFigures]
    """Where the golds are JSON: `all`, and each field by its pointer."""
    refusals: Refusals | None
    verified_by: dict[str, Verification]
    """Final answers, by what the result says verified them, and `any`."""
    verdicts: dict[str, Verification]
    """Every verdict of a check or the model in the traces, by what gave it."""


class Summary(Figures):
    version: int = VERSION
    against: dict[str, Difference]
    """From each other mode with which it shares a problem."""
    thresholds: Thresholds | None
    pending: int
    unbroken: int
    """How many problems from the first on have a result, with no gap. Among these, quick ones are not favoured."""
    left_out: int
    checks_sent: int
    error_codes: dict[str, int]
    warning_codes: dict[str, int]
    completion_tokens_by_model: dict[str, float]
    total_tokens_by_model: dict[str, float] = {}
    settings: Settings | PeerSettings | None
    request: dict[str, Any]
    """The mode's own fields, which win over `settings`."""
    subjects: dict[str, Figures]

    @property
    def has_only_failures(self) -> bool:
        return self.errors + self.timeouts == self.problems


def summarise(runs: Sequence[ModeRun], precision: float = PRECISION) -> dict[str, Summary]:
    return {run.name: _summary(run, runs, precision) for run in runs}


def _summary(run: ModeRun, runs: Sequence[ModeRun], precision: float) -> Summary:
    first = None if run is runs[0] else runs[0]
    outcomes = list(run.outcomes.values())
    differences = (_difference(outcomes, other) for other in runs if other is not run)
    by_model: Counter[str] = Counter()
    in_all: Counter[str] = Counter()
    subjects = defaultdict(list)
    for outcome in outcomes:
        by_model.update({name: used.completion_tokens for name, used in outcome.result.usage.by_model.items()})
        in_all.update({name: used.total_tokens for name, used in outcome.result.usage.by_model.items()})
        subject = outcome.problem.subject
        for name in {subject, subject.partition("/")[0]}:
            subjects[name].append(outcome)
    return Summary(
        **dict(_figures(outcomes, first)),
        against={difference.against: difference for difference in differences if difference},
        thresholds=thresholds(_claims(outcomes), precision),
        pending=run.pending,
        unbroken=len(list(takewhile(run.outcomes.__contains__, run.folder.problems))),
        left_out=run.left_out,
        checks_sent=sum(outcome.check_sent for outcome in outcomes),
        error_codes=Counter(_error_code(outcome) for outcome in outcomes if outcome.failed),
        warning_codes=Counter(code for each in outcomes for code in {found.code for found in each.result.warnings}),
        completion_tokens_by_model={name: tokens / len(outcomes) for name, tokens in by_model.items()},
        total_tokens_by_model={name: tokens / len(outcomes) for name, tokens in in_all.items()},
        settings=run.info.peer or run.settings,
        request=run.info.request,
        subjects={name: _figures(subjects[name], first) for name in sorted(subjects)},
    )


def _figures(outcomes: list[Outcome], first: ModeRun | None) -> Figures:
    results = [outcome.result for outcome in outcomes]
    right = sum(outcome.right for outcome in outcomes)
    timeouts = sum(outcome.failed and _error_code(outcome) == "deadline_exceeded" for outcome in outcomes)
    timings = [result.timing for result in results]
    times_s = [timing.total_s - (timing.queued_s or 0) for timing in timings if timing.total_s is not None]
    return Figures(
        accuracy=right / len(outcomes),
        interval=wilson(right, len(outcomes)),
        problems=len(outcomes),
        right=right,
        errors=sum(outcome.failed for outcome in outcomes) - timeouts,
        timeouts=timeouts,
        unanswered=sum(not outcome.failed and outcome.result.answer is None for outcome in outcomes),
        cut_short=sum(not outcome.failed and outcome.result.stopped_by is not None for outcome in outcomes),
        paired=first and _difference(outcomes, first),
        perfect_chooser=fmean(any(outcome.grades.values()) for outcome in outcomes),
        prompt_tokens=fmean(result.usage.prompt_tokens for result in results),
        completion_tokens=fmean(result.usage.completion_tokens for result in results),
        cached_tokens=fmean(result.usage.cached_tokens for result in results),
        mean_s=fmean(times_s) if times_s else None,
        median_s=median(times_s) if times_s else None,
        routes={route: sum(result.route == route for result in results) for route in ("fast", "slow")},
        rungs=Counter(result.rung for result in results if result.rung),
        confidence=reliability(_claims(outcomes)),
        fields=field_figures(outcomes),
        refusals=refusals(outcomes),
        verified_by=_verified_by(outcomes),
        verdicts=_verdicts(outcomes),
    )


def _claims(outcomes: list[Outcome]) -> list[Claim]:
    return [(each.result.confidence, each.right) for each in outcomes if each.result.confidence is not None]


def _error_code(outcome: Outcome) -> str:
    return (outcome.result.error and outcome.result.error.code) or outcome.result.status


def _difference(outcomes: list[Outcome], rival: ModeRun) -> Difference | None:
    pairs = [(outcome, other) for outcome in outcomes if (other := rival.outcomes.get(outcome.problem.id))]
    if not (total := len(pairs)):
        return None
    changes = Counter(own.right - other.right for own, other in pairs)
    tokens = [(own.result.usage.completion_tokens, other.result.usage.completion_tokens) for own, other in pairs]
    own_tokens, other_tokens = map(sum, zip(*tokens, strict=True))
    gained, lost = changes[1], changes[-1]
    return Difference(
        against=rival.name,
        problems=total,
        gained=gained,
        lost=lost,
        difference=(gained - lost) / total,
        interval=paired(gained, lost, total),
        token_ratio=own_tokens / other_tokens if own_tokens and other_tokens else None,
        token_ratio_interval=ratio(tokens),
    )


def _verified_by(outcomes: list[Outcome]) -> dict[str, Verification]:
    claims = [(outcome.result.verified_by, outcome.right) for outcome in outcomes]
    kinds = sorted({kind for kind, _ in claims if kind})
    each: dict[str, Verification] = {kind: _verification((by == kind, right) for by, right in claims) for kind in kinds}
    return {"any": _verification((by is not None, right) for by, right in claims), **each} if kinds else {}


def _verdicts(outcomes: list[Outcome]) -> dict[str, Verification]:
    kinds = defaultdict(list)
    for outcome in outcomes:
        for judgement in outcome.judgements:
            for kind in judgement.kinds:
                kinds[kind].append((judgement.passed, judgement.right))
    return {kind: _verification(kinds[kind]) for kind in sorted(kinds)}


def _verification(cases: Iterable[tuple[bool, bool]]) -> Verification:
    """Each case is whether an answer was accepted, and whether it was right."""
    counts = Counter(cases)
    hits = counts[True, True]
    accepted, right = hits + counts[True, False], hits + counts[False, True]
    return Verification(
        judged=counts.total(),
        accepted=accepted,
        accepted_right=hits,
        precision=hits / accepted if accepted else None,
        precision_interval=wilson(hits, accepted) if accepted else None,
        recall=hits / right if right else None,
        f1=2 * hits / (accepted + right) if accepted + right else None,
    )
