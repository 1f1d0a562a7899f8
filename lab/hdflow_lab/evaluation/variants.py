"""A mode or preset of the service, with request fields of its own, as `--mode` spells it."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from hdflow.request import Options
from hdflow_lab.errors import LabError

FIELDS = "thinking", "min_confidence", "effort", "max_tokens", "timeout_s", "temperature", "top_p"
SERVICES_OWN = "default"
"""As a mode, it names none, so that the operator's default preset applies."""

# `fast`, `@careful` or `thinker=fast:thinking=on:thinking_tokens=1536`.
_VARIANT = re.compile(
    r"""(?: (?P<label>[^:=]+) = )?
    (?: @(?P<preset>[^=]+?) | (?P<mode>[^:=@]+) )
    (?P<fields> (?: :[^:=]+=[^:=]+ )* )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Variant:
    name: str
    request: dict[str, Any]
    """Its fields of `POST /solve`, which win over the run's."""

    @classmethod
    def parse(cls, spelling: str) -> Self:
        if not (parts := _VARIANT.fullmatch(spelling)):
            raise LabError(f"{spelling!r} is not [NAME=]MODE[:FIELD=VALUE...], such as fast:thinking=on.")
        request: dict[str, Any] = {"model": parts["preset"]} if parts["preset"] else {"mode": parts["mode"].lower()}
        if request == {"mode": SERVICES_OWN}:
            request = {}
        for field, value in re.findall(":([^:=]+)=([^:=]+)", parts["fields"]):
            name = field.replace("-", "_").removeprefix("options.")
            if name in Options.model_fields:
                request.setdefault("options", {})[name] = typed(value)
            elif name in FIELDS:
                request[name] = typed(value)
            else:
                raise LabError(f"{spelling}: {field} is not one of {', '.join([*FIELDS, *Options.model_fields])}.")
        return cls(parts["label"] or (parts["mode"].lower() if spelling == parts["mode"] else spelling), request)


def typed(value: str) -> Any:
    """A value from the command line is JSON, or else text."""
    try:
        return json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return value
