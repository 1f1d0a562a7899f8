"""The gateway's settings."""

from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator
from pydantic_settings import NoDecode

from hdflow.files import MOST_FILE_BYTES
from hdflow.settings.accounts import Account, Accounts
from hdflow.settings.presets import Presets
from hdflow.settings.role import RoleSettings


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class GatewaySettings(RoleSettings):
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on."""
    api_keys: Annotated[list[str], NoDecode] = Field(default_factory=list, repr=False)
    """The keys that callers may use, separated by commas."""
    accounts: Path | None = None
    """A YAML file of more keys, with names and daily token quotas."""
    presets: Path | None = None
    """A YAML file of presets: named tasks, which callers pick by `model`."""
    allow_no_keys: bool = False
    """Listen beyond loopback without API keys, so that anyone who can reach the port may use it."""
    allowed_hosts: Annotated[list[str], NoDecode] = Field(default_factory=list)
    """Host names, besides localhost, by which a gateway without keys may be called, separated by commas."""

    max_body_bytes: int = Field(4 * 2**20, ge=1)
    """The largest request body, apart from its files."""
    max_body_files_bytes: int = Field(3 * MOST_FILE_BYTES + 2**16, ge=0)
    """What files may add to a body. JSON's escapes can make a text three times as long."""
    max_problem_chars: int = Field(100_000, ge=1)
    """The longest problem, and likewise check, tests, instructions, proposed answer, and labels with descriptions."""
    max_document_chars: int = Field(500_000, ge=1)
    """The most text in one job's documents together."""
    max_tokens: int = Field(200_000, ge=1)
    """The most tokens that one job may generate."""
    default_timeout_s: float = Field(1800, gt=0)
    """The time that a job has if it asks for none."""
    max_timeout_s: float = Field(7200, gt=0)
    """The most time that a job may ask for."""
    max_experts: int = Field(10, ge=2)
    """The cap on options.max_experts."""
    max_repairs: int = Field(10, ge=0)
    """The cap on options.max_repairs."""
    max_redesigns: int = Field(5, ge=0)
    """The cap on options.max_redesigns."""
    max_trials: int = Field(200, ge=1)
    """The most trials in one job."""

    max_open_jobs: int = Field(256, ge=1)
    """The most jobs that one key may have queued or running. Without keys, all callers count as one."""
    max_jobs_per_minute: int = Field(0, ge=0)
    """The most jobs that one key may submit in a minute. 0 is no limit."""
    max_queue_depth: int = Field(10_000, ge=1)
    """The most jobs in each queue: that of waiting callers and that of background jobs."""
    max_tries: int = Field(5, ge=1)
    """A job fails once this many workers have died while running it."""
    result_ttl_s: int = Field(3600, ge=1)
    """How long a result, its trace and its Idempotency-Key are kept after the job ends."""
    max_learnt_mb: int = Field(512, ge=1)
    """The most that one account's labelled rows and versions of one preset may take in Redis, in megabytes."""
    keepalive_s: float = Field(10, gt=0)
    """The longest silence on an event stream."""

    @cached_property
    def caps(self) -> dict[str, int]:
        """By the name of the request's field, or of its option."""
        same = ("max_tokens", "max_experts", "max_repairs", "max_redesigns")
        return {name: getattr(self, name) for name in same} | {
            "trials": self.max_trials,
            "thinking_tokens": self.max_tokens,
        }

    @cached_property
    def catalog(self) -> Presets:
        return Presets.read(self.presets) if self.presets else Presets()

    @cached_property
    def named_accounts(self) -> dict[str, Account]:
        return Accounts.read(self.accounts).accounts if self.accounts else {}

    @field_validator("api_keys", "allowed_hosts", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _not_open_by_accident(self) -> Self:
        if self.accounts and not self.named_accounts:
            raise ValueError(f"{self.accounts} has no accounts")
        if not (self.api_keys or self.accounts or self.allow_no_keys or is_loopback(self.host)):
            raise ValueError(
                f"a gateway on {self.host} can be reached from other machines, so it needs HDFLOW_API_KEYS. "
                "To let anyone in, set HDFLOW_ALLOW_NO_KEYS=true."
            )
        return self

    @model_validator(mode="after")
    def _presets_are_within_the_caps(self) -> Self:
        for name, preset in self.catalog.presets.items():
            values = preset.options.model_dump(exclude_unset=True) | {"max_tokens": preset.max_tokens}
            for field, cap in self.caps.items():
                if (values.get(field) or 0) > cap:
                    raise ValueError(f"{self.presets}: {field} may be at most {cap}, and {name} has {values[field]}")
        return self

    @model_validator(mode="after")
    def _presets_name_known_accounts(self) -> Self:
        for name, preset in self.catalog.presets.items():
            named = {*(preset.publishers or ()), *(() if preset.shared is True else preset.shared)}
            if unknown := named - self.named_accounts.keys():
                raise ValueError(f"{self.presets}: {name} names {min(unknown)}, and there is no such account")
        return self
