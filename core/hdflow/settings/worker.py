"""The worker's settings."""

from pathlib import Path
from typing import Self

from pydantic import DirectoryPath, Field, FilePath, model_validator

from hdflow.job import DEFAULT_POOL
from hdflow.settings.role import RoleSettings


class WorkerSettings(RoleSettings):
    port: int = Field(8001, ge=0, le=65535)
    """The port for health checks and metrics."""
    model_url: str = Field("http://127.0.0.1:8080/v1", pattern=r"^https?://")
    """An OpenAI-compatible engine. The URL ends in /v1."""
    model: str | None = None
    """The model's name at the engine. By default, the first that it lists."""
    model_api_key: str | None = Field(None, repr=False)
    """The engine's API key."""
    context_length: int | None = Field(None, ge=1)
    """The model's context length in tokens. By default, what the engine reports."""
    profile: str | None = None
    """How the model thinks and samples, such as qwen3 or r1. By default, found from its name and from what it does."""
    profile_file: FilePath | None = None
    """A JSON object whose fields replace those of the profile."""
    policy: FilePath | None = None
    """A policy for `auto`, from `hdflow calibrate`. By default, the profile's own, or else the general one."""
    larger_model_url: str | None = Field(None, pattern=r"^https?://")
    """An OpenAI-compatible engine for the problems that `auto` cannot settle with the model. The URL ends in /v1."""
    larger_model: str | None = None
    """The larger model's name at its engine. By default, the first that it lists."""
    larger_model_api_key: str | None = Field(None, repr=False)
    """That engine's API key."""
    call_tokens: int = Field(2048, ge=16)
    """The most tokens in one reply of the model's. Its own thinking has a budget besides."""
    program_timeout_s: float = Field(10, gt=0, le=60)
    """The time that a model's program, or a caller's check, has in the sandbox."""
    prompts_dir: DirectoryPath | None = None
    """A folder of templates that replace the built-in prompts of the same names."""
    sandbox_url: str = Field("http://127.0.0.1:8002", pattern=r"^https?://")
    """The sandbox."""
    sandbox_token: str | None = Field(None, repr=False)
    """The sandbox's token."""

    archive_dir: Path | None = None
    """A folder in which ended jobs are kept for later tuning. It holds callers' text."""
    archive_mb: int = Field(1024, ge=1)
    """The most that the archive may hold, in megabytes. The oldest jobs go first."""

    pool: str = Field(DEFAULT_POOL, pattern=r"^[a-z0-9][a-z0-9._-]{0,62}$")
    """The pool whose jobs this worker takes. All workers of a pool serve one model."""
    concurrency: int = Field(64, ge=1)
    """The most jobs at once."""
    reserved_share: float = Field(0.125, ge=0, lt=1)
    """The share of those jobs, rounded down, that is kept free of background jobs for callers who wait."""
    lease_s: float = Field(15, gt=0)
    """How long a worker may be silent before its jobs are taken over."""
    drain_s: float = Field(20, ge=0)
    """How long running jobs get to finish at shutdown, before they are handed back."""

    @model_validator(mode="after")
    def _larger_model_has_an_engine(self) -> Self:
        if self.larger_model and not self.larger_model_url:
            raise ValueError("--larger-model needs --larger-model-url, even if one engine serves both models.")
        return self
