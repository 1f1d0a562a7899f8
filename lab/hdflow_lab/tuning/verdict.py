"""Whether to use a tuned model, from an evaluation of it, its base and its teacher on the same problems."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.summary import Difference, Summary
from hdflow_lab.report.tables import NOTHING, Table, percent, points_between, share_with_interval, times

BASE, TUNED, TEACHER = "base", "tuned", "teacher"
MARGIN = 0.05
"""The loss of accuracy that must be ruled out before one model is called as good as another."""
MOST_ERRORS = 0.05
LARGER_RUNG = 3


@dataclass(frozen=True)
class Verdict:
    use: bool
    sentences: list[str]
    table: Table


def verdict(summaries: dict[str, Summary]) -> Verdict:
    """Raises where the runs would mislead."""
    if fault := next(_faults(summaries), None):
        raise LabError(f"There is no verdict. {fault}")
    against = summaries[TUNED].against
    use, advice = _against_base(against[BASE])
    sentences = [advice, f"It was {_gap(against[BASE], 'its base')}."]
    if teacher := against.get(TEACHER):
        sentences.append(f"It was {_gap(teacher, 'its teacher')}.")
        if use:
            has_it_behind = bool(summaries[TUNED].rungs.get(LARGER_RUNG))
            alone = teacher.interval[0] > -MARGIN and not has_it_behind
            sentences.append("It can replace its teacher." if alone else "Keep the teacher as its larger model.")
    return Verdict(use, sentences, _table(summaries))


def _faults(summaries: dict[str, Summary]) -> Iterator[str]:
    for name in (BASE, TUNED):
        if name not in summaries:
            yield f"The results so far are kept. Give the same command with --{name}."
            return
    for name, summary in summaries.items():
        if summary.pending or summary.problems != summaries[TUNED].problems:
            yield f"The {name} model has not had the same problems. Give the same command with --{name}."
        if summary.errors > MOST_ERRORS * summary.problems:
            codes = ", ".join(summary.error_codes)
            yield f"{summary.errors:,} jobs of the {name} model failed ({codes}). --retry-errors runs them again."
    base, tuned = summaries[BASE], summaries[TUNED]
    if tuned.completion_tokens_by_model.keys() <= base.completion_tokens_by_model.keys():
        models = ", ".join(tuned.completion_tokens_by_model) or "no model"
        yield f"--tuned was answered by {models}, as --base was. Name where each is served, and give another --out."
    if tuned.rungs.get(LARGER_RUNG) and not base.rungs.get(LARGER_RUNG):
        yield "Only the tuned model had a larger one behind it, so a gain may be that one's. Serve the base alike."


def _against_base(change: Difference) -> tuple[bool, str]:
    low, high = change.interval
    if low > 0:
        return True, "Use it: it is more accurate than its base."
    if high < 0:
        return False, "Do not use it: it is less accurate than its base."
    if low > -MARGIN and change.token_ratio_interval and change.token_ratio_interval[1] < 1:
        return True, "Use it: it is about as accurate as its base, on fewer tokens."
    return False, f"Do not use it yet: {change.problems:,} problems show no gain that could not be chance."


def _gap(change: Difference, other: str) -> str:
    size = f"{abs(100 * change.difference):.1f} points {'above' if change.difference > 0 else 'below'}"
    cost = f", on {times(change.token_ratio)} times the generated tokens" if change.token_ratio else ""
    gap = size if change.difference else "level with"
    return f"{gap} {other} (95% interval: {points_between(change.interval)}){cost}"


def _table(summaries: dict[str, Summary]) -> Table:
    names = [name for name in (BASE, TUNED, TEACHER) if name in summaries]
    columns = [_figures(summaries[name]) for name in names]
    rows = dict.fromkeys(row for column in columns for row in column)
    return Table(["", *names], 1, [[row, *(column.get(row, NOTHING) for column in columns)] for row in rows])


def _figures(summary: Summary) -> dict[str, str]:
    return {
        "Right": f"{summary.right:,} of {summary.problems:,}",
        "Accuracy (95% interval)": share_with_interval(summary.accuracy, summary.interval),
        "Generated tokens a problem": f"{summary.completion_tokens:,.0f}",
        "Prompt tokens a problem": f"{summary.prompt_tokens:,.0f}",
        "Took the slow route": percent(summary.routes["slow"] / summary.problems),
        "Used the larger model": percent(summary.rungs.get(LARGER_RUNG, 0) / summary.problems),
        **{f"All tokens of {_short(name)}": f"{count:,.0f}" for name, count in summary.total_tokens_by_model.items()},
    }


def _short(model: str) -> str:
    """A card gets published, so it has no path."""
    return re.sub(r"[^\w.:-]+", " ", model.rstrip("/").rpartition("/")[2])
