"""A folder of `hdflow tune` is served with its base's profile, since its pairs had that profile's prompts."""

import json
from pathlib import Path

from hdflow_worker import profile_for


def profile_of_base(model: str) -> str | None:
    try:
        base = str(json.loads((Path(model) / "tuning.json").read_bytes())["recipe"]["model"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return profile.name if (profile := profile_for(base)) else None
