"""Turns a request into a job, within the operator's caps."""

import time
import uuid

from opentelemetry import propagate

from hdflow.job import Chat, Job
from hdflow.request import SolveRequest
from hdflow.settings import GatewaySettings
from hdflow.store import Refused
from hdflow_service.errors import Refusal, shown


def admit(request: SolveRequest, chat: Chat | None, settings: GatewaySettings) -> Job:
    """A value past its cap is refused. A default past its cap is lowered to it."""
    for field, text in (("problem", request.problem), ("check", request.check or ""), ("tests", request.tests or "")):
        if len(text) > settings.max_problem_chars:
            message = f"{field} may have {settings.max_problem_chars} characters, and has {len(text)}."
            raise Refusal(422, "string_too_long", message, field)
    _within("max_tokens", request.max_tokens, settings.max_tokens)
    _within("timeout_s", request.timeout_s, settings.max_timeout_s)
    _within("options.trials", request.options.trials, settings.max_trials)
    lowered = {}
    for name in ("max_experts", "max_repairs", "max_redesigns"):
        value, cap = getattr(request.options, name), getattr(settings, name)
        if name in request.options.model_fields_set:
            _within(f"options.{name}", value, cap)
        lowered[name] = min(value, cap)

    now = time.time()
    job = Job(
        id=uuid.uuid4().hex,
        request=request.model_copy(update={"options": request.options.model_copy(update=lowered)}),
        chat=chat,
        accepted_at=now,
        deadline=now + (request.timeout_s or min(settings.default_timeout_s, settings.max_timeout_s)),
        token_cap=settings.max_tokens,
        trial_cap=settings.max_trials,
    )
    if settings.otlp_endpoint:
        propagate.inject(job.trace_context)
    return job


def _within(field: str, value: float | None, cap: float) -> None:
    if value is not None and value > cap:
        raise Refusal(422, "above_limit", f"{field} may be at most {cap:.12g}, and is {shown(value)}.", field)


def explain(refused: Refused, count: int, settings: GatewaySettings) -> Refusal:
    """Why the store would not accept `count` jobs."""
    if refused.code == "idempotency_key_reused":
        return Refusal(422, refused.code, "This Idempotency-Key was used with another body.", "Idempotency-Key")
    status, limit = {
        "too_many_open_jobs": (429, f"A key may have {settings.max_open_jobs} open jobs"),
        "rate_limit_exceeded": (429, f"A key may submit {settings.max_jobs_per_minute} jobs a minute"),
        "queue_full": (503, f"The queue may hold {settings.max_queue_depth} jobs"),
    }[refused.code]
    message = f"{limit}, and this request would make it {refused.value + count}."
    return Refusal(status, refused.code, message, headers={"Retry-After": str(refused.retry_after_s)})
