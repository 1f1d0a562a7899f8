"""Writes the report's files."""

import json
from collections.abc import Sequence
from pathlib import Path

import jinja2

from hdflow_lab.evaluation.outcomes import ModeRun
from hdflow_lab.evaluation.summary import Summary, summarise
from hdflow_lab.grading import calls
from hdflow_lab.journal import replace
from hdflow_lab.report import findings, plot, tables, traces, words

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("hdflow_lab.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(percent=tables.percent, plain=words.plain, count="{:,.0f}".format, calls=calls.written)
_TEMPLATES.globals.update(findings=findings, tables=tables, trials=traces.trials)


def write_report(runs: Sequence[ModeRun], out: Path) -> dict[str, Summary]:
    """Writes `summary.json`, `plot.svg` and `report.html`. The page is streamed, one trace in memory at a time."""
    summaries = summarise(runs)
    figures = {name: summary.model_dump(mode="json") for name, summary in summaries.items()}
    replace(out / "summary.json", [json.dumps(figures, indent=2), "\n"])
    laid_out = plot.lay_out(summaries, plot.WIDE)
    replace(out / "plot.svg", _TEMPLATES.get_template("plot.svg").generate(plot=laid_out))
    page = _TEMPLATES.get_template("report.html").generate(
        title=out.resolve().name,
        runs=runs,
        summaries=summaries,
        plots={"wide": laid_out, "narrow": plot.lay_out(summaries, plot.NARROW)},
        problems={id: problem for run in runs for id, problem in run.folder.problems.items() if id in run.outcomes},
    )
    replace(out / "report.html", page)
    return summaries
