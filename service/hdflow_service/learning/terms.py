"""What a job is told of its preset."""

from hdflow.job import CONSTRAINTS, Chat
from hdflow.preset_terms import JobPreset, Terms
from hdflow.request import SolveRequest
from hdflow.settings import GatewaySettings
from hdflow_service.access import Identity
from hdflow_service.learning.owners import shelf_name


def terms_for(
    name: str, request: SolveRequest, chat: Chat | None, caller: Identity, settings: GatewaySettings
) -> JobPreset:
    """`request` has been filled in by the preset."""
    preset = settings.catalog.presets[name]
    terms = JobPreset(
        name=name, policy=preset.policy, **{field: getattr(preset, field) for field in Terms.model_fields}
    )
    if preset.takes_examples:
        terms.shelf, terms.max_bytes = shelf_name(name, preset, caller), settings.max_learnt_mb * 2**20
        terms.task, terms.changed = preset.task, preset.changed_by(request) + _changed_by(chat, request)
    return terms


def _changed_by(chat: Chat | None, request: SolveRequest) -> list[str]:
    """A chat is the same task as a plain request if it is one turn of the user's, and asks for nothing more."""
    if chat is None:
        return []
    schema = (chat.response_format or {}).get("json_schema", {}).get("schema")
    changes = {
        "messages": len(chat.messages) > 1 or chat.direct_reason,
        "response_format": chat.response_format and (schema is None or schema != request.answer_schema),
    } | {name: chat.passthrough.get(name) for name in ("tools", *CONSTRAINTS)}
    return [name for name, is_changed in changes.items() if is_changed]
