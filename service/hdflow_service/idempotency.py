"""Tells a retry from another request under the same Idempotency-Key."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from hdflow.job import Chat
from hdflow.request import SolveRequest
from hdflow.store import Idempotency, unused_fields


def idempotency(key: str, asked: Iterable[tuple[SolveRequest, Chat | None]]) -> Idempotency:
    body = json.dumps([_fields(request, chat) for request, chat in asked], sort_keys=True)
    return Idempotency(*(hashlib.sha256(text.encode()).hexdigest() for text in (key, body)))


def _fields(request: SolveRequest, chat: Chat | None) -> dict[str, Any]:
    # Stored fingerprints have a chat's sampling in the chat alone.
    in_chat = {name: True for name in ("temperature", "top_p") if getattr(chat, name, None) is not None}
    fields = request.model_dump(exclude=unused_fields(request) | in_chat)
    if "max_experts" not in request.options.model_fields_set:
        fields["options"]["max_experts"] = 5  # Stored fingerprints have the default of release 0.1.0.
    return {"request": fields, "chat": chat and chat.model_dump(exclude=unused_fields(chat))}
