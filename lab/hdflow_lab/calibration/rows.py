"""What `hdflow replay` writes."""

import json
from collections import Counter
from collections.abc import Sequence

from hdflow_lab.calibration.cases import Case, Models, models_in
from hdflow_lab.calibration.replay import Replayed
from hdflow_lab.calibration.trial_file import Recorded
from hdflow_worker import Policy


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
