"""The settings that belong to the command rather than to a role."""

import shlex
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], ANY_CASE]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]

DEFAULT_MODELS = {
    "llama.cpp": "HuggingFaceTB/SmolLM3-3B",
    "vllm": "wenlinyao/HDFlow-Llama-3-8B-Instruct",
}
ADDRESS_ARGUMENTS = {"--host", "--port", "--uds", "--api-key", "hostnames", "port", "api_keys"}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HDFLOW_", env_ignore_empty=True, use_attribute_docstrings=True)


class ProcessSettings(Settings):
    """For a role in a process of its own."""

    log_level: LogLevel = "info"
    """The least severe JSON log lines to write to standard error."""
    shutdown_s: int = Field(20, ge=0)
    """How long open requests get to finish at shutdown."""


class EngineSettings(Settings):
    """The model of a local stack, and what runs it."""

    model: str | None = None
    """A Hugging Face name, a folder or a GGUF file. By default, SmolLM3-3B for llama.cpp and HDFlow-Llama-3-8B for
    vLLM. With --model-url, the model's name at that engine."""
    model_url: str | None = Field(None, pattern=r"^https?://")
    """An OpenAI-compatible engine to use in place of starting one. The URL ends in /v1."""
    model_api_key: str | None = Field(None, repr=False)
    """The engine's API key. An engine that is started here gets a random one by default."""
    engine: Annotated[Literal["llama.cpp", "vllm"], ANY_CASE] = "llama.cpp"
    """The engine to start."""
    engine_args: Annotated[list[str], NoDecode] = Field(default_factory=list, repr=False)
    """More arguments for the engine, in one string: flags for vLLM, NAME=VALUE for llama.cpp."""
    context_length: int | None = Field(None, ge=256)
    """Tokens for one call's prompt and reply. By default, 8192 for llama.cpp and the model's own for other engines."""
    slots: int = Field(2, ge=1, le=256)
    """llama.cpp: the calls that run at once. Each holds a whole context in memory."""
    quantization: str | None = None
    """llama.cpp: q4_0, q5_0, q8_0 or f16 to convert to, or the build to take from a repository of GGUF files."""
    adapters: Folder | None = None
    """vLLM: a folder that holds folders of `hdflow tune --lora`. Each is served beside the model, under its name."""
    cache_dir: Folder | None = None
    """Where converted models are kept. By default, hdflow/models in the user's cache folder."""

    @field_validator("engine_args", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return shlex.split(value) if isinstance(value, str) else value

    @field_validator("engine_args")
    @classmethod
    def _leave_the_address(cls, arguments: list[str]) -> list[str]:
        if taken := ADDRESS_ARGUMENTS & {argument.partition("=")[0] for argument in arguments}:
            raise ValueError(
                f"{min(taken)} is hdflow's to set. To choose it, run the engine apart and use --model-url."
            )
        return arguments

    @model_validator(mode="after")
    def _adapters_need_vllm(self) -> Self:
        if self.adapters and (self.engine != "vllm" or self.model_url):
            raise ValueError("--adapters needs --engine vllm and no --model-url. Or serve one with --model DIR.")
        return self

    @property
    def started_model(self) -> str:
        return self.model or DEFAULT_MODELS[self.engine]


class SandboxChoice(Settings):
    """Where a local stack runs programs."""

    sandbox: Annotated[Literal["process", "docker"], ANY_CASE] = "process"
    """Where programs run: in a confined process, which needs Linux, or in a container."""
    sandbox_image: str | None = None
    """An image for --sandbox docker to run, in place of building one."""
    sandbox_url: str | None = Field(None, pattern=r"^https?://")
    """A running sandbox to use in place of starting one."""

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if self.sandbox_url and self.sandbox == "docker":
            raise ValueError("--sandbox docker starts a sandbox and --sandbox-url names a running one. Give only one.")
        return self


class StackSettings(Settings):
    """For `hdflow serve`. Where a role has a setting of the same name, the default here suits one machine."""

    data_dir: Folder | None = None
    """Where the queue and the logs of Redis and the engine are kept. By default, hdflow in the user's data folder."""
    redis_url: str | None = Field(None, pattern=r"^(rediss?(\+sentinel)?|unix)://", repr=False)
    """A running Redis or Valkey to use in place of starting one."""
    concurrency: int | None = Field(None, ge=1)
    """The most jobs at once. By default, one for each slot of llama.cpp, or as for `hdflow worker`."""
    drain_s: float = Field(5, ge=0)
    """How long running jobs get to finish at shutdown, before they go back to the queue."""
    log_level: LogLevel = "warning"
    """The least severe JSON log lines to write to standard error."""
