"""A job as Redis holds it. A field that release 0.1.0 lacks is left out unless it is used, so that the workers of
that release can read the job, and a request has the fingerprint that it had there."""

from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_json

from hdflow.files import File
from hdflow.job import Chat, Job
from hdflow.request import Options, SolveRequest

_FIRST_FIELDS: dict[type[BaseModel], str] = {
    Job: "version id request chat accepted_at deadline token_cap trial_cap trace_context",
    SolveRequest: "problem mode check max_tokens effort options timeout_s seed stream background",
    Options: "max_experts max_repairs max_redesigns trials python reasoning_evaluator debugger "
    "aggregation_evaluator show_working",
    Chat: "messages temperature top_p stop response_format passthrough direct_reason",
}
_LATER_DEFAULTS = {
    kind: {
        name: field.get_default(call_default_factory=True)
        for name, field in kind.model_fields.items()
        if name not in first.split()
    }
    for kind, first in _FIRST_FIELDS.items()
}
_FILES = TypeAdapter(list[File])


def job_texts(job: Job) -> tuple[bytes, bytes]:
    """The job, and apart from it its files, which are large and are seldom needed once it has ended."""
    unused = unused_fields(job)
    unused["request"]["files"] = True
    return to_json(job, exclude=unused), to_json(job.request.files) if job.request.files else b""


def read_job(job_json: bytes, files_json: bytes = b"") -> Job:
    job = Job.model_validate_json(job_json)
    if files_json:
        job.request.files = _FILES.validate_json(files_json)
    return job


def unused_fields(model: Job | SolveRequest | Chat | Options) -> dict[str, Any]:
    """For pydantic's `exclude`."""
    defaults = _LATER_DEFAULTS[type(model)]
    unused: dict[str, Any] = {}
    for name, value in vars(model).items():
        if name in defaults and value == defaults[name]:
            unused[name] = True
        elif type(value) in _LATER_DEFAULTS:
            unused[name] = unused_fields(value)
    return unused
