"""A worker's resources, with what a job's preset puts in their place."""

from dataclasses import replace

from pydantic import ValidationError

from hdflow.errors import JobError
from hdflow.preset_terms import JobPreset
from hdflow_worker.engine.engines import Engines
from hdflow_worker.reasoning import Resources
from hdflow_worker.reasoning.policy.rules import Policy


async def for_preset(resources: Resources, preset: JobPreset | None, engines: Engines) -> Resources:
    if preset is None:
        return resources
    return replace(
        resources,
        model=await engines.tuned(preset.tuned_model) if preset.tuned_model else resources.model,
        larger=await engines.teacher(preset.larger_model) if preset.larger_model else resources.larger,
        policy=resources.policy if preset.policy is None else _policy(preset),
    )


def _policy(preset: JobPreset) -> Policy:
    try:
        return Policy.model_validate(preset.policy)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise JobError("unsupported_job", f"The workers cannot read `{field}` in the preset's policy.") from error
