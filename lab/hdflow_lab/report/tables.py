"""The report's tables as plain text, for the terminal and the page alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from itertools import combinations, compress

from hdflow_lab.evaluation.confidence import Reliability
from hdflow_lab.evaluation.intervals import Interval
from hdflow_lab.evaluation.parts import Share
from hdflow_lab.evaluation.summary import Difference, Figures, Summary, Verification
from hdflow_lab.report.words import plain

NOTHING = "-"
_INDENT = "\N{NO-BREAK SPACE}" * 3
_RELIABILITY = "AUROC of the confidence", "Calibration error"
_ACCEPTANCE = "Accepted", "Right, of those accepted", "Accepted, of those right"


@dataclass(frozen=True)
class Table:
    headings: list[str]
    labels: int
    """How many of the first columns hold names, not figures."""
    rows: list[list[str]]


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    return NOTHING if share is None else f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def sureness(confidence: float) -> str:
    """Rounded down, so that no answer looks surer than it was."""
    return f"{(100 * Decimal(str(confidence))).quantize(Decimal('0.1'), ROUND_FLOOR)}".removesuffix(".0") + "%"


def share_with_interval(share: float | None, interval: Interval | None, lead: str = "") -> str:
    return f"{percent(share)} ({lead}{100 * interval[0]:.0f} to {100 * interval[1]:.0f})" if interval else NOTHING


def points_between(interval: Interval) -> str:
    """An end near zero keeps a decimal, since its sign decides the verdict."""
    return " to ".join(f"{100 * end:+.{int(abs(end) < 0.01)}f}" for end in interval)


def times(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 2 else f"{ratio:,.1f}"


def modes(summaries: dict[str, Summary]) -> Table:
    headings = [*_headings(summaries), "Prompt tokens", "Time", "Some trial was right", "Took the slow route"]
    headings += ["Used the larger model", "No answer", "Errors", "Out of time"]
    rows = [[name, *_cells(summary), *_more_cells(summary)] for name, summary in summaries.items()]
    return _table(["Mode", *headings], 1, rows)


def pairs(summaries: dict[str, Summary]) -> Table:
    """Each mode against each earlier one, on the problems that both have."""
    changes = [(name, summaries[name].against.get(other)) for other, name in combinations(summaries, 2)]
    rows = [
        [name, change.against, f"{change.problems:,}", f"{change.gained:,}", f"{change.lost:,}", *_change(change)]
        for name, change in sorted(changes, key=lambda change: list(summaries).index(change[0]))
        if change
    ]
    counts = "Shared problems", "Only it was right", "Only the other was"
    return _table(["Mode", "Against", *counts, "Points gained", "Times the generated tokens"], 2, rows)


def confidence(summaries: dict[str, Summary]) -> Table:
    rows = [
        [
            name,
            f"{band.least:.0%} to {band.most:.0%}",
            f"{band.answers:,}",
            percent(band.mean_confidence),
            share_with_interval(band.right / band.answers, band.interval),
        ]
        for name, summary in summaries.items()
        if summary.confidence
        for band in reversed(summary.confidence.bands)
    ]
    return _table(["Mode", "Confidence", "Answers", "Expected to be right", "Were right"], 2, rows)


def thresholds(summaries: dict[str, Summary]) -> Table:
    rows = [
        [
            name,
            f"{each.least} or more" + " (safe)" * (each == found.safe) if each.least or each == found.safe else "any",
            f"{each.kept:,} of {summary.problems:,}",
            percent(each.kept / summary.problems),
            share_with_interval(each.right / each.kept, each.interval),
        ]
        for name, summary in summaries.items()
        if (found := summary.thresholds)
        for each in found.each
    ]
    return _table(["Mode", "Confidence", "Kept", "Share kept", "Right, of those kept"], 2, rows)


def fields(summaries: dict[str, Summary]) -> Table:
    names = dict.fromkeys(field for summary in summaries.values() for field in summary.fields)
    rows = [
        [field, name, *_counted(found.right), *_reliable(found.confidence)]
        for field in names
        for name, summary in summaries.items()
        if (found := summary.fields.get(field))
    ]
    return _table(["Field", "Mode", "Right", "Accuracy", *_RELIABILITY], 2, rows)


def refusals(summaries: dict[str, Summary]) -> Table:
    rows = [
        [name, *_counted(found.unanswerable_refused), *_counted(found.answerable_answered)]
        for name, summary in summaries.items()
        if (found := summary.refusals)
    ]
    return _table(
        ["Mode", "Unanswerable ones refused", "Share refused", "Answerable ones answered", "Share answered"], 1, rows
    )


def confidence_by_subject(summaries: dict[str, Summary]) -> Table:
    found = (each for each in _by_subject(summaries, finest=False) if each[2].confidence)
    rows = [[subject, name, *_reliable(figures.confidence)] for subject, name, figures in found]
    return _table(["Subject", "Mode", *_RELIABILITY], 2, rows)


def verification(summaries: dict[str, Summary]) -> Table:
    rows = [[name, *cells] for name, summary in summaries.items() for cells in _acceptance(summary.verified_by)]
    return _table(["Mode", "Verified by", *_ACCEPTANCE], 2, rows)


def verdicts(summaries: dict[str, Summary]) -> Table:
    rows = [[name, *cells] for name, summary in summaries.items() for cells in _acceptance(summary.verdicts)]
    return _table(["Mode", "Judged by", *_ACCEPTANCE], 2, rows)


def subjects(summaries: dict[str, Summary], finest: bool = False) -> Table:
    rows = [[subject, name, *_cells(figures)] for subject, name, figures in _by_subject(summaries, finest)]
    return _table(["Subject", "Mode", *_headings(summaries)], 2, rows)


def verification_by_subject(summaries: dict[str, Summary]) -> Table:
    found = _by_subject(summaries, finest=True)
    rows = [[subject, name, *cells] for subject, name, figures in found for cells in _acceptance(figures.verified_by)]
    return _table(["Subject", "Mode", "Verified by", *_ACCEPTANCE], 3, rows)


def _table(headings: list[str], labels: int, rows: list[list[str]]) -> Table:
    """Without the columns that have nothing to say."""
    kept = [at < labels or any(row[at] != NOTHING for row in rows) for at in range(len(headings))]
    return Table(list(compress(headings, kept)), labels, [list(compress(row, kept)) for row in rows])


def _by_subject(summaries: dict[str, Summary], finest: bool) -> Iterator[tuple[str, str, Figures]]:
    """Nothing where there is one subject, whose figures would repeat those of the modes."""
    names = {subject for summary in summaries.values() for subject in summary.subjects}
    if not finest and len(broad := {name for name in names if "/" not in name}) > 1:
        names = broad
    for subject in sorted(names, key=lambda name: name.split("/")) if len(names) > 1 else ():
        label = _INDENT + subject.partition("/")[2].replace("_", " ") if "/" in subject else subject
        for name, summary in summaries.items():
            if subject in summary.subjects:
                yield label, name, summary.subjects[subject]


def _counted(found: Share | None) -> list[str]:
    return (
        [f"{found.count:,} of {found.of:,}", share_with_interval(found.share, found.interval)]
        if found
        else [NOTHING] * 2
    )


def _reliable(found: Reliability | None) -> list[str]:
    if not found:
        return [NOTHING] * 2
    return [NOTHING if found.auroc is None else f"{found.auroc:.2f}", f"{100 * found.calibration_error:.1f} points"]


def _acceptance(kinds: dict[str, Verification]) -> Iterator[list[str]]:
    for kind, found in kinds.items():
        if kind != "any" or len(kinds) > 2:
            right = share_with_interval(found.precision, found.precision_interval)
            yield [plain(kind, "verifier"), f"{found.accepted:,} of {found.judged:,}", right, percent(found.recall)]


def _headings(summaries: dict[str, Summary]) -> list[str]:
    return ["Right", "Accuracy", f"Points above {next(iter(summaries))}", "Generated tokens"]


def _cells(figures: Figures) -> list[str]:
    return [
        f"{figures.right:,} of {figures.problems:,}",
        share_with_interval(figures.accuracy, figures.interval),
        _change(figures.paired)[0] if figures.paired else NOTHING,
        f"{figures.completion_tokens:,.0f}",
    ]


def _more_cells(figures: Figures) -> list[str]:
    counts = figures.routes["slow"], figures.rungs.get(3), figures.unanswered, figures.errors, figures.timeouts
    return [
        f"{figures.prompt_tokens:,.0f}",
        NOTHING if figures.mean_s is None else f"{figures.mean_s:,.1f} s",
        percent(figures.perfect_chooser),
        *(f"{count:,}" if count else NOTHING for count in counts),
    ]


def _change(change: Difference) -> list[str]:
    ends = " ({} to {})".format(*map(times, change.token_ratio_interval)) if change.token_ratio_interval else ""
    cost = times(change.token_ratio) + ends if change.token_ratio else NOTHING
    return [f"{100 * change.difference:+.1f} ({points_between(change.interval)})", cost]
