"""What `hdflow calibrate` does: from trials and scores, or from an evaluation's, to a policy."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hdflow_lab.calibration.cases import cases_of, models_in
from hdflow_lab.calibration.fitting import fit
from hdflow_lab.calibration.passing_up import own_confidences, report_share, threshold_for
from hdflow_lab.calibration.report import report
from hdflow_lab.calibration.scores import fit_scores, report_scores, scores_of, starting_policy
from hdflow_lab.calibration.trial_file import Recorded
from hdflow_lab.evaluation.folder import RunFolder
from hdflow_lab.evaluation.outcomes import load_runs
from hdflow_lab.sandbox import Sandbox
from hdflow_worker import Policy


class Fitted(NamedTuple):
    policy: Policy
    report: list[str]
    models: str
    """Whose it is, in words."""


def fitted(problems: Sequence[Recorded], name: str, larger_model: str | None, pass_up: float | None) -> Fitted:
    """What the problems say nothing of stays as it is shipped. `pass_up` is the share for a larger model."""
    tried, scored = [each for each in problems if each.trials], [each for each in problems if each.scores]
    if tried:
        cases = cases_of(tried, models := models_in(tried, larger_model))
        policy, whose = fit(cases, models, name), " up to ".join(filter(None, models))
    else:
        cases, policy = [], starting_policy(scored)
        whose = " and ".join(dict.fromkeys(score.model for each in scored for score in each.scores or ()))
    policy = policy.model_copy(update={"name": name, "problems": len(problems), "scores": fit_scores(scored) or None})
    confidences = list(own_confidences(policy, cases, scored))
    chosen = {} if pass_up is None else {"pass_up_below": threshold_for(pass_up, confidences)}
    policy = policy.model_copy(update=chosen)
    parts = [report(policy, cases, models, chosen) if tried else (), report_scores(scored) if scored else ()]
    lines = [line for part in parts if part for line in (*part, "")]
    return Fitted(policy, [*lines, report_share(policy, confidences)], whose)


async def scores_in_run(path: Path) -> list[Recorded]:
    """Of an evaluation's scored jobs. It has too few trials of each method to fit the rest."""
    problems: dict[str, Recorded] = {}
    async with Sandbox() as sandbox:
        for run in await load_runs([RunFolder(path)], sandbox):
            for id, outcome in run.outcomes.items():
                if scores := scores_of(outcome.result, outcome.right, outcome.field_grades):
                    problem = problems.setdefault(id, Recorded(id=id, trials=[]))
                    problem.scores = [*(problem.scores or ()), *scores]
    return list(problems.values())
