"""Whose rows a caller's requests teach, and what the caller may do with them."""

from hdflow.settings.accounts import UNNAMED
from hdflow.settings.presets import Preset
from hdflow_service.access import ANYONE, Identity
from hdflow_service.errors import Refusal


def shelf_name(name: str, preset: Preset, caller: Identity) -> str:
    if _shares(preset, caller):
        return f"{name}:shared"
    return f"{name}:key:{caller.tenant}" if caller.account == UNNAMED else f"{name}:account:{caller.account}"


def may_publish(preset: Preset, caller: Identity) -> bool:
    if preset.publishers is not None:
        return caller.account in preset.publishers
    return caller.tenant == ANYONE or not _shares(preset, caller)


def require_publisher(name: str, preset: Preset, caller: Identity) -> None:
    if not may_publish(preset, caller):
        raise Refusal(403, "not_a_publisher", f"This key's account is not among the `publishers` of {name}.")


def _shares(preset: Preset, caller: Identity) -> bool:
    return preset.shared is True or caller.account in preset.shared
