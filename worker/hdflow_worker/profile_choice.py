"""The operator's say in which profile a model gets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hdflow_worker.reasoning.runtime.profiles import GENERAL, PROFILES, Profile


def override(name: str | None, file: Path | None) -> Callable[[Profile], Profile]:
    """From the profile that was found to the one to use. A wrong name or file fails here, at start-up."""
    named = PROFILES.get(name.strip().lower()) if name else None
    if name and not named:
        raise ValueError(f"There is no profile {name}. The profiles are {', '.join(PROFILES)}.")
    try:
        changes = TypeAdapter(dict[str, Any]).validate_json(file.read_text("utf-8-sig")) if file else {}
        GENERAL.changed(changes)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{file} is no profile: {': '.join(map(str, (*fault['loc'], fault['msg'])))}.") from None
    return lambda found: (named or found).changed(changes)
