"""What `hdflow learn` prints."""

from collections.abc import Iterator

from hdflow.learning import PresetStatus, Version
from hdflow_lab.learning.publishing import Outcome


def report(outcome: Outcome, preset: PresetStatus) -> Iterator[str]:
    """`preset` is as it was before."""
    version = outcome.version
    yield {
        "published": f"Published version {version.number} of {preset.name}.",
        "same": f"Nothing has changed, so version {version.number} of {preset.name} stays in use.",
        "worse": f"This version of {preset.name} was not published.",
    }[outcome.end]
    figures = {"examples": f"{version.examples:,}"}
    if version.precedents:
        figures["precedents"] = f"{version.precedents:,} jobs show which methods to trust"
    if version.accuracy is not None:
        rival = (
            f" (version {preset.version}: {outcome.rival_accuracy:.1%})" if outcome.rival_accuracy is not None else ""
        )
        figures["accuracy"] = f"{version.accuracy:.1%} of {version.held_out:,} held-out rows{rival}"
    figures |= _certificate(version) if version.threshold is not None else {"accepted": f"none. {version.shortfall}"}
    if version.tokens is not None and version.fast_tokens is not None:
        unasked = "" if version.asks_model else ". The model did not help on doubtful rows, so it is not asked"
        figures["tokens"] = f"{version.tokens:,.1f} a job, against {version.fast_tokens:,.1f} for fast{unasked}"
    yield from (f"  {name:<10} {text}" for name, text in figures.items())
    if preset.precision is None:
        yield "The preset has no `precision`, so the threshold decides no result's `decision`."


def _certificate(version: Version) -> dict[str, str]:
    thresholds = {"the classifier": version.classifier_threshold, "the model": version.model_threshold}
    return {
        "threshold": ", ".join(f"{value:.4g} for {name}" for name, value in thresholds.items() if value is not None),
        "accepted": f"{version.share_accepted:.1%}",
        "bound": f"at least {version.bound:.1%} of accepted answers are right, with 90% confidence",
    }
