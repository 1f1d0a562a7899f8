"""What a report says in sentences: which mode won, how far its confidence holds, and what to beware of."""

from collections.abc import Iterator

from hdflow.certifying import RISK
from hdflow_lab.evaluation.summary import Difference, Summary
from hdflow_lab.report.tables import percent, points_between, share_with_interval, times

_TOO_OFTEN_WRONG = "even the surest third of its answers is wrong too often"


def verdict(summaries: dict[str, Summary]) -> list[str]:
    """A mode whose every job failed was not measured, so it neither wins nor loses."""
    measured = {name: summary for name, summary in summaries.items() if not summary.has_only_failures}
    if not measured:
        return ["Every job failed, so nothing was measured."]
    failures = [f"Every job of {name} failed, so it was not measured." for name in summaries if name not in measured]
    if len(measured) > 1 and not any(summary.right for summary in measured.values()):
        return ["No mode was right on any problem.", *failures]
    return _ranking(measured) + failures


def _ranking(summaries: dict[str, Summary]) -> list[str]:
    """The first sentence sets the best mode against the baseline, or against the next best if it is the baseline."""
    ranked = sorted(summaries, key=lambda name: (-summaries[name].accuracy, summaries[name].completion_tokens))
    name, best = ranked[0], summaries[ranked[0]]
    baseline = next(iter(summaries))
    rivals = sorted((other for other in ranked if other in best.against), key=lambda other: other != baseline)
    if not rivals:
        accuracy = share_with_interval(best.accuracy, best.interval, "95% interval: ")
        return [
            f"{name} was right on {best.right:,} of {_problems(best.problems)}, or {accuracy}, "
            f"for {best.completion_tokens:,.0f} generated tokens a problem."
        ]
    lead = best.against[rivals[0]]
    # On different problems, the higher accuracy need not be ahead on those that are shared.
    did = "won" if lead.interval[0] > 0 else "led" if lead.difference > 0 else "was not beaten"
    did = "scored highest" if lead.difference < 0 else did
    first = f"{name} {did}, with {percent(best.accuracy)} of {_problems(best.problems)} right: {_gap(lead, best)}."
    sentences = [first, *(f"It was {_gap(best.against[other], best)}." for other in rivals[1:])]
    if close := [other for other in rivals if best.against[other].interval[0] <= 0 < best.against[other].difference]:
        sentences.append(f"Its lead over {' and '.join(close)} could be chance: more problems would tell.")
    return sentences


def confidence(summaries: dict[str, Summary]) -> Iterator[str]:
    for name, summary in summaries.items():
        if found := summary.confidence:
            top = found.bands[-1]
            yield (
                f"The confidence of {name} was off by {100 * found.calibration_error:.1f} points on average. "
                f"Of its answers at {top.least:.0%} or more, {top.right:,} of {top.answers:,} were right."
            ) + ("" if found.auroc is None else f" It tells right from wrong with an AUROC of {found.auroc:.2f}.")


def threshold(summaries: dict[str, Summary]) -> Iterator[str]:
    for name, summary in summaries.items():
        if not (found := summary.thresholds):
            continue
        aim = f"{100 * found.precision:g}%"
        if safe := found.safe:
            yield (
                f"To be right on {aim} of what you accept from {name}, accept a confidence of {safe.least} or more. "
                f"That keeps {percent(safe.kept / summary.problems)} of these problems, with {safe.right:,} of "
                f"{safe.kept:,} right. It is certified with {1 - RISK:.0%} confidence, for problems like these."
            )
        else:
            needed = found.answers_needed
            why = f"it would take about {needed:,} answers like these to show one" if needed else _TOO_OFTEN_WRONG
            yield f"No threshold is safe for {name}, if {aim} of what you accept must be right: {why}."


def notes(summaries: dict[str, Summary]) -> Iterator[str]:
    """What a reader must know before trusting the figures."""
    first = next(iter(summaries))
    for name, summary in summaries.items():
        if summary.checks_sent:
            yield f"{name} was given the check of {summary.checks_sent} of its {summary.problems} problems."
        if summary.pending:
            yield f"{name} is unfinished: {summary.pending} more problems have no result. Quick ones end first."
        if summary.error_codes:
            codes = ", ".join(f"{count} {code}" for code, count in summary.error_codes.items())
            yield f"{name} has failures, which count as wrong: {codes}. --retry-errors runs them again."
        if summary.cut_short:
            yield f"{name} was cut short by its budget or deadline on {summary.cut_short} of its problems."
        if not summary.completion_tokens and not summary.has_only_failures:
            yield f"{name} did not count its tokens, so they show as 0."
        if name != first and (shared := summary.paired.problems if summary.paired else 0) != summary.problems:
            yield f"{name} is paired with {first} on {shared} shared problems."
    unbroken = min(summary.unbroken for summary in summaries.values())
    if unbroken and any(summary.pending for summary in summaries.values()):
        yield f"Every mode has ended the first {_problems(unbroken)}. --sample {unbroken} reports on just those."
    if cuts := [f"{summary.left_out} of {name}" for name, summary in summaries.items() if summary.left_out]:
        yield f"Only the problems that every mode has are counted. Results left out: {', '.join(cuts)}."
    if len({summary.problems for summary in summaries.values()}) > 1:
        yield "The modes ran on different numbers of problems. --common reports only those that all have."
    if not any(summary.checks_sent for summary in summaries.values()):
        yield "No check was sent with the problems."


def _gap(change: Difference, own: Summary) -> str:
    size = f"{abs(100 * change.difference):.1f} points {'above' if change.difference > 0 else 'below'}"
    shared = f" on the {change.problems:,} that both ran" if change.problems != own.problems else ""
    gap = f"{size if change.difference else 'level with'} {change.against}{shared}"
    cost = f", for {times(change.token_ratio)} times its generated tokens" if change.token_ratio else ""
    return f"{gap} (95% interval: {points_between(change.interval)}){cost}"


def _problems(count: int) -> str:
    return f"{count:,} problem{'s' * (count != 1)}"
