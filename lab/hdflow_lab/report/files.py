"""Writes the report's files."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2

from hdflow.events import Event
from hdflow_lab.evaluation.outcomes import ModeRun, Outcome
from hdflow_lab.evaluation.summary import Summary, summarise
from hdflow_lab.grading import calls
from hdflow_lab.journal import replace
from hdflow_lab.report import findings, plot, tables, traces, words

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("hdflow_lab.report"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(
    percent=tables.percent, sureness=tables.sureness, plain=words.plain, count="{:,.0f}".format, calls=calls.written
)
_TEMPLATES.globals.update(findings=findings, tables=tables, trials=traces.trials)


def rendered_trace(name: str, outcome: Outcome, events: Sequence[Event]) -> str:
    return str(vars(_TEMPLATES.get_template("trace.html").module)["trace"](name, outcome, events))


def stored_trace(run: ModeRun, outcome: Outcome) -> str:
    return rendered_trace(run.name, outcome, run.folder.results(run.mode).at(outcome.offset).events)


def write_report(
    runs: Sequence[ModeRun], out: Path, precision: float, trace: Callable[[ModeRun, Outcome], str] = stored_trace
) -> dict[str, Summary]:
    """Writes `summary.json`, `plot.svg` and `report.html`. The page is streamed, one trace in memory at a time."""
    summaries = summarise(runs, precision)
    figures = {name: summary.model_dump(mode="json") for name, summary in summaries.items()}
    replace(out / "summary.json", [json.dumps(figures, indent=2), "\n"])
    laid_out = plot.lay_out(summaries, plot.WIDE)
    replace(out / "plot.svg", _TEMPLATES.get_template("plot.svg").generate(plot=laid_out))
    problems = {id: problem for run in runs for id, problem in run.folder.problems.items() if id in run.outcomes}
    shown_by = {id: _filters_of(runs, id) for id in problems}
    page = _TEMPLATES.get_template("report.html").generate(
        title=out.resolve().name,
        runs=runs,
        trace=trace,
        shown_by=shown_by,
        matches=Counter(name for names in shown_by.values() for name in names),
        summaries=summaries,
        plots={"wide": laid_out, "narrow": plot.lay_out(summaries, plot.NARROW)},
        problems=problems,
    )
    replace(out / "report.html", page)
    return summaries


def _filters_of(runs: Sequence[ModeRun], id: str) -> list[str]:
    """Which of the page's filters show a problem."""
    outcomes = [run.outcomes[id] for run in runs if id in run.outcomes]
    wrong = [outcome for outcome in outcomes if not outcome.right]
    shows = {
        "missed": wrong,
        "split": 0 < len(wrong) < len(outcomes),
        "misverified": any(outcome.result.verified_by for outcome in wrong),
        "failed": any(outcome.failed for outcome in wrong),
    }
    return [name for name, is_shown in shows.items() if is_shown]
