"""Turns a request into a job, within the operator's caps."""

import time
import uuid
from collections.abc import Sequence
from contextlib import suppress

from opentelemetry import propagate
from pydantic_core import from_json

from hdflow import schemas
from hdflow.job import DEFAULT_POOL, Chat, Job
from hdflow.material import described, texts_by_name
from hdflow.request import SolveRequest
from hdflow.schema_faults import fault_of
from hdflow.settings import GatewaySettings
from hdflow.settings.operator_file import folded
from hdflow.settings.presets import DEFAULT_MODEL, MODE_MODELS, Presets
from hdflow.store import Refused
from hdflow_service import metrics
from hdflow_service.access import NO_KEY, Identity
from hdflow_service.errors import Refusal, shown
from hdflow_service.learning.terms import terms_for


def with_preset(request: SolveRequest, presets: Presets) -> tuple[SolveRequest, str | None]:
    """The request with what its preset adds, and the preset's name."""
    name = folded(request.model or "") or DEFAULT_MODEL
    if mode := MODE_MODELS.get(name):
        if "mode" in request.model_fields_set and request.mode != mode:
            raise Refusal(422, "invalid_value", f"mode is {request.mode}, but the model {name} names another.", "mode")
        request = request.model_copy(update={"mode": mode})
    if mode or name == DEFAULT_MODEL:
        if presets.default is None:
            return request, None
        name = presets.default
    if preset := presets.presets.get(name):
        return preset.fill(request), name
    known = ", ".join([DEFAULT_MODEL, *MODE_MODELS, *presets.presets])
    message = f"The model {shown(request.model)} does not exist. The models are {known}."
    raise Refusal(404, "model_not_found", message, "model")


def within_caps(request: SolveRequest, settings: GatewaySettings) -> SolveRequest:
    """A value past its cap is refused. A default past its cap is lowered to it."""
    for field, length in _lengths(request).items():
        if length > (most := settings.max_document_chars if field == "documents" else settings.max_problem_chars):
            raise Refusal(422, "string_too_long", f"{field} may have {most} characters, and has {length}.", field)
    _within("max_tokens", request.max_tokens, settings.max_tokens)
    _within("timeout_s", request.timeout_s, settings.max_timeout_s)
    lowered = {}
    for name, cap in settings.caps.items():
        if (value := vars(request.options).get(name) or 0) > cap:
            if name in request.options.model_fields_set:
                _within(f"options.{name}", value, cap)
            lowered[name] = cap
    return request.model_copy(update={"options": request.options.model_copy(update=lowered)}) if lowered else request


def _lengths(request: SolveRequest) -> dict[str, int]:
    return {field: len(getattr(request, field) or "") for field in ("problem", "check", "tests", "instructions")} | {
        "proposed_answer": len(request.proposed_text or ""),
        "labels": sum(len(label) + len(text) for label, text in described(request.labels or []).items()),
        "documents": sum(map(len, texts_by_name(request.documents or []).values())),
    }


def admit(request: SolveRequest, chat: Chat | None, settings: GatewaySettings, caller: Identity = NO_KEY) -> Job:
    given = sorted(request.model_fields_set)
    request, preset = with_preset(request, settings.catalog)
    _require_one_form(request)
    if chat and request.mode != "direct":
        _require_useful_format(chat)
    now = time.time()
    job = Job(
        id=uuid.uuid4().hex,
        request=within_caps(request, settings),
        given=given,
        file_names=[file.name for file in request.files],
        chat=chat,
        preset=terms_for(preset, request, chat, caller, settings) if preset else None,
        pool=settings.catalog.presets[preset].pool if preset else DEFAULT_POOL,
        accepted_at=now,
        deadline=now + (request.timeout_s or min(settings.default_timeout_s, settings.max_timeout_s)),
        token_cap=settings.max_tokens,
        trial_cap=settings.max_trials,
    )
    if settings.otlp_endpoint:
        propagate.inject(job.trace_context)
    return job


def _require_one_form(request: SolveRequest) -> None:
    if request.labels is not None:
        if other := next((name for name in ("answer_schema", "tests") if getattr(request, name) is not None), None):
            raise Refusal(422, "invalid_value", f"With labels the answer is one of them, so it has no {other}.", other)
        if (proposed := request.proposed_text) is not None and proposed not in request.labels:
            message = f"proposed_answer must be one of the labels, and is {shown(proposed)}."
            raise Refusal(422, "invalid_value", message, "proposed_answer")
    if request.answer_schema is None:
        return
    if request.tests is not None:
        raise Refusal(422, "invalid_value", "With tests the answer is code, so it has no schema.", "answer_schema")
    try:
        validator = schemas.validator(request.answer_schema)
    except ValueError as fault:
        raise Refusal(422, "invalid_schema", f"answer_schema {fault}", "answer_schema") from None
    if cause := fault_of(request.answer_schema):
        raise Refusal(422, "invalid_schema", f"answer_schema {cause}", "answer_schema")
    if (text := request.proposed_text) is not None and not validator.is_valid(value := request.proposed_answer):
        with suppress(ValueError):
            value = from_json(text, allow_inf_nan=False)
        for error in validator.iter_errors(value):
            message = f"proposed_answer does not fit answer_schema: {error.message[:300]}"
            raise Refusal(422, "invalid_value", message, "proposed_answer")


def _require_useful_format(chat: Chat) -> None:
    """An empty schema asks for any JSON, and one that is not valid is left to the engine."""
    schema = (chat.response_format or {}).get("json_schema", {}).get("schema")
    with suppress(ValueError):
        if schema and schemas.validator(schema) and (cause := fault_of(schema)):
            raise Refusal(422, "invalid_schema", f"The format's schema {cause}", "response_format")


def _within(field: str, value: float | None, cap: float) -> None:
    if value is not None and value > cap:
        raise Refusal(422, "above_limit", f"{field} may be at most {cap:.12g}, and is {shown(value)}.", field)


def explain(refused: Refused, jobs: Sequence[Job], account: str, settings: GatewaySettings) -> Refusal:
    """Why the store would not accept the jobs."""
    value, job = refused.value, jobs[0]
    more = f"and this request would make it {value + len(jobs)}."
    match refused.code:
        case "idempotency_key_reused":
            return Refusal(422, refused.code, "This Idempotency-Key was used with another body.", "Idempotency-Key")
        case "too_many_open_jobs":
            status, message = 429, f"A key may have {settings.max_open_jobs} open jobs in a pool, {more}"
        case "rate_limit_exceeded":
            status, message = 429, f"A key may submit {settings.max_jobs_per_minute} jobs a minute, {more}"
        case "insufficient_quota":
            quota = settings.named_accounts[account].daily_tokens
            status, message = 429, f"{account} may spend {quota} tokens a day, and has spent {value} since 00:00 UTC."
        case "queue_full":
            status, message = 503, f"The queue may hold {settings.max_queue_depth} jobs, {more}"
        case "store_full":
            status, message = 503, "Redis is short of memory, so it takes no new job until results expire."
        case _:
            metrics.POOL_REFUSALS.labels(job.pool).inc()
            limit = f"and has {job.deadline - job.accepted_at:.6g} s"
            status, message = 503, f"The pool {job.pool} is overloaded: the job would take about {value} s, {limit}."
    return Refusal(status, refused.code, message, headers={"Retry-After": str(refused.retry_after_s)})
