"""What every role that reads Redis is told."""

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class RoleSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HDFLOW_", env_ignore_empty=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )

    host: str = "127.0.0.1"
    """The address to listen on."""
    redis_url: str = Field("redis://127.0.0.1:6379", pattern=r"^(rediss?(\+sentinel)?|unix)://", repr=False)
    """Redis or Valkey, such as redis://:PASSWORD@HOST:6379/0. Use rediss:// for TLS, and
    redis+sentinel://HOST,HOST,HOST/SERVICE for Sentinels."""
    otlp_endpoint: str | None = Field(None, pattern=r"^https?://")
    """An OpenTelemetry collector to send spans to, such as http://127.0.0.1:4318. Needs the otel extra."""
