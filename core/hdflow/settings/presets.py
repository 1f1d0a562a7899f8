"""An operator's named ways to solve, which a caller chooses by `model`."""

from typing import Self, get_args

from pydantic import Field, field_validator, model_validator

from hdflow.job import DEFAULT_POOL
from hdflow.request import Effort, Input, Mode, ModeName, Options, SolveRequest, ThinkingChoice
from hdflow.settings.operator_file import Name, OperatorFile

DEFAULT_MODEL = "hdflow"
MODE_MODELS: dict[str, ModeName] = {f"{DEFAULT_MODEL}-{mode}": mode for mode in get_args(ModeName)}


class Preset(Input):
    """A pool, and values for the fields that a request leaves out."""

    pool: Name = DEFAULT_POOL
    """The pool whose workers take its jobs."""
    mode: Mode | None = None
    effort: Effort | None = None
    options: Options = Field(default_factory=Options)
    min_confidence: float | None = Field(None, ge=0, le=1)
    thinking: ThinkingChoice | None = None
    max_tokens: int | None = Field(None, ge=1)

    @field_validator("thinking", mode="before")
    @classmethod
    def _as_a_word(cls, value: object) -> object:
        """YAML reads a bare `on` or `off` as a boolean."""
        return ("on" if value else "off") if isinstance(value, bool) else value

    def fill(self, request: SolveRequest) -> SolveRequest:
        given = {name for name in request.model_fields_set if getattr(request, name) is not None}
        values = self.model_dump(exclude_none=True, exclude={"pool", "options", *given})
        options = self.options.model_copy(update=request.options.model_dump(exclude_unset=True))
        return request.model_copy(update=values | {"options": options})


class Presets(OperatorFile):
    presets: dict[Name, Preset] = Field(default_factory=dict)
    default: Name | None = None
    """The preset of a request that names none."""

    @property
    def pools(self) -> set[str]:
        """Those that a request can reach."""
        return {preset.pool for preset in self.presets.values()} | (set() if self.default else {DEFAULT_POOL})

    @model_validator(mode="after")
    def _names_are_sound(self) -> Self:
        if taken := self.presets.keys() & {DEFAULT_MODEL, *MODE_MODELS}:
            raise ValueError(f"{min(taken)} is a built-in model, so a preset needs another name")
        if self.default and self.default not in self.presets:
            raise ValueError(f"the default is {self.default}, and there is no such preset")
        return self
