"""An operator's named tasks, which a caller chooses by `model`."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from hdflow.job import DEFAULT_POOL
from hdflow.learning import Form
from hdflow.preset_terms import Terms
from hdflow.request import ModeName, SolveRequest
from hdflow.schema_faults import fault_of
from hdflow.settings.operator_file import Name, OperatorFile

DEFAULT_MODEL = "hdflow"
MODE_MODELS: dict[str, ModeName] = {f"{DEFAULT_MODEL}-{mode}": mode for mode in get_args(ModeName)}

CALLERS_OWN = "problem", "model", "stream", "background"
FORMS = "labels", "answer_schema", "tests"
"""An answer has one of these at most."""
NOT_THE_TASK = {
    *CALLERS_OWN,
    *("metadata", "timeout_s", "seed", "temperature", "top_p", "max_tokens", "min_confidence"),
    *("learn", "audit", "shared", "publishers"),
}
"""They may change under a certified threshold."""
SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}


class Preset(Terms, SolveRequest):
    """Values for the fields that a request leaves out, and what only an operator may say."""

    problem: str = ""
    pool: Name = DEFAULT_POOL
    """The pool whose workers take its jobs."""
    policy: dict[str, Any] | None = None
    """The path of its own policy file, from the folder of the presets file."""
    shared: list[Name] | Literal[True] = Field(default_factory=list)
    """The accounts that have its rows and versions in common, or true for every key. Any other has its own."""
    publishers: list[Name] | None = None
    """The accounts that may add and delete rows, and publish. By default any may, except where they are shared."""

    @model_validator(mode="before")
    @classmethod
    def _leaves_the_callers_own(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and (own := next((name for name in CALLERS_OWN if name in fields), None)):
            raise ValueError(f"{own} is for each request to say, so a preset cannot have it")
        return fields

    @field_validator("thinking", mode="before")
    @classmethod
    def _as_a_word(cls, value: object) -> object:
        return {True: "on", False: "off", None: value}[SWITCHES.get(str(value).lower())]

    @field_validator("shared", "publishers", mode="before")
    @classmethod
    def _as_a_list(cls, value: object) -> object:
        value = SWITCHES.get(str(value).lower(), value)
        return [value] if isinstance(value, str) else [] if value is False else value

    @field_validator("policy", mode="before")
    @classmethod
    def _read_policy(cls, path: object, info: ValidationInfo) -> object:
        """Each job carries it, so that workers need no copy."""
        if not isinstance(path, str):
            raise ValueError("must be the path of a policy file")
        file = Path(info.context["folder"] if info.context else "", Path(path).expanduser())
        try:
            return json.loads(file.read_bytes())
        except OSError as error:
            raise ValueError(f"{file} cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise ValueError(f"{file} is not JSON: {error}") from None

    @model_validator(mode="after")
    def _has_one_sound_form(self) -> Self:
        if len(forms := [name for name in FORMS if getattr(self, name) is not None]) > 1:
            raise ValueError(f"an answer has one form, and this has both {forms[0]} and {forms[1]}")
        try:
            if self.form.validator and (cause := fault_of(self.answer_schema or {})):
                raise ValueError(cause)
        except ValueError as fault:
            raise ValueError(f"answer_schema {fault}") from None
        return self

    @cached_property
    def form(self) -> Form:
        return Form.of(dict(self))

    @cached_property
    def task(self) -> str:
        """Defaults are left out, so that a release that adds a field keeps the fingerprint."""
        fields = self.model_dump(mode="json", exclude=NOT_THE_TASK, exclude_defaults=True)
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]

    def fill(self, request: SolveRequest) -> SolveRequest:
        given = {name for name in request.model_fields_set if getattr(request, name) not in (None, [])}
        if given.intersection(FORMS):
            given.update(FORMS)
        own = (self.model_fields_set & SolveRequest.model_fields.keys()) - given
        options = self.options.model_copy(update=request.options.model_dump(exclude_unset=True))
        merged = {"options": options, "metadata": self.metadata | request.metadata}
        return request.model_copy(update={name: getattr(self, name) for name in own} | merged)

    def changed_by(self, filled: SolveRequest) -> list[str]:
        """The fields in which a request differs from this task. Documents are its input, unless the preset has some."""
        free = NOT_THE_TASK if self.documents else {*NOT_THE_TASK, "documents"}
        return [name for name, value in filled if name not in free and value != getattr(self, name)]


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
