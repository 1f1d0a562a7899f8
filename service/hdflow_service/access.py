"""Who may call: the holder of a key or, where there are no keys, anyone but another site's page."""

import hashlib
import re
from typing import NamedTuple

from starlette.datastructures import Headers

from hdflow.settings import GatewaySettings, is_loopback
from hdflow.settings.accounts import UNNAMED
from hdflow_service.errors import Refusal, shown

ANYONE = "anyone"


class Identity(NamedTuple):
    tenant: str
    """Stands for the key, whose jobs are kept apart from all others."""
    account: str = UNNAMED


NO_KEY = Identity(ANYONE)


class Access:
    def __init__(self, settings: GatewaySettings) -> None:
        named = {key: name for name, account in settings.named_accounts.items() for key in account.keys}
        accounts = dict.fromkeys(settings.api_keys, UNNAMED) | named
        # Only digests are compared, so the time that a look-up takes says nothing of a key.
        self._accounts = {hashlib.sha256(key.encode()).digest(): name for key, name in accounts.items()}
        self._allowed_hosts = {_name(host) for host in settings.allowed_hosts}
        self._checks_host = is_loopback(settings.host) or bool(settings.allowed_hosts)

    def identify(self, headers: Headers) -> Identity:
        """Names the caller, or raises `Refusal`."""
        if self._accounts:
            return self._key_holder(headers.get("authorization", ""))
        self._refuse_other_sites(headers.get("host", ""), headers.get("origin"))
        return NO_KEY

    def _key_holder(self, authorization: str) -> Identity:
        scheme, _, key = authorization.partition(" ")
        digest = hashlib.sha256(key.strip().encode("latin-1")).digest()
        if digest not in self._accounts or scheme.lower() != "bearer":
            message = "The API key is not valid." if key else "Send an API key, as Authorization: Bearer KEY."
            raise Refusal(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})
        return Identity(digest[:16].hex(), self._accounts[digest])

    def _refuse_other_sites(self, host: str, origin: str | None) -> None:
        way_out = "Set HDFLOW_API_KEYS, or add the name to HDFLOW_ALLOWED_HOSTS."
        # A page can reach loopback under its own name by rebinding that name, and is then of the same origin.
        if self._checks_host and not (is_loopback(_name(host)) or _name(host) in self._allowed_hosts):
            raise Refusal(403, "host_not_allowed", f"A gateway without keys is not called {shown(host)}. {way_out}")
        site = host if origin is None else origin.partition("://")[2]
        if site.lower() != host.lower() and _name(site) not in self._allowed_hosts:
            message = f"A gateway without keys refuses pages from {shown(origin)}. {way_out}"
            raise Refusal(403, "origin_not_allowed", message)


def _name(authority: str) -> str:
    return re.sub(r":\d+$", "", authority.lower()).strip("[]")
