"""A worker's resources, with what a job's preset puts in their place."""

from dataclasses import replace

from pydantic import ValidationError

from hdflow.errors import JobError
from hdflow.preset_terms import JobPreset
from hdflow_worker.reasoning import Resources
from hdflow_worker.reasoning.policy.rules import Policy


def for_preset(resources: Resources, preset: JobPreset | None) -> Resources:
    if preset is None or preset.policy is None:
        return resources
    try:
        return replace(resources, policy=Policy.model_validate(preset.policy))
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise JobError("unsupported_job", f"The workers cannot read `{field}` in the preset's policy.") from error
