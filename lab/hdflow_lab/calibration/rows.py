"""What `hdflow replay` writes."""

import json
from collections import Counter
from collections.abc import Sequence

from hdflow_lab.calibration.cases import Case, Models, models_in
from hdflow_lab.calibration.replay import Replayed
from hdflow_lab.calibration.trial_file import Recorded
from hdflow_worker import Policy, profile_for, shipped_policy


def default_policy(problems: Sequence[Recorded], larger: str | None) -> Policy:
    """The one that a worker would take for the file's model."""
    profile = profile_for(models_in(problems, larger).small)
    return shipped_policy(profile.name) if profile else shipped_policy()


def models_for(policy: Policy, problems: Sequence[Recorded], larger: str | None) -> Models:
    """The policy's own names say which of two models is the larger, unless the user does."""
    models = models_in(problems, larger)
    is_reversed = models.small == policy.larger.model or models.larger == policy.small.model
    return Models(models.larger, models.small) if models.larger and not larger and is_reversed else models


def row(case: Case, replayed: Replayed, models: Models) -> str:
    by_model: Counter[str | None] = Counter()
    for vote in replayed.votes:
        by_model[models[vote.method.is_larger]] += vote.tokens
    fields = {
        "id": case.id,
        "answer": replayed.answer,
        "confidence": replayed.confidence,
        "tokens": replayed.tokens,
        "trials": len(replayed.votes),
        "verified_by": "agreement" if replayed.is_verified else None,
        "passed_up": replayed.is_passed_up,
        "by_model": by_model,
    }
    return json.dumps(fields, ensure_ascii=False) + "\n"
