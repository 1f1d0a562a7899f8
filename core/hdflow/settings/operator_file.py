"""The YAML files that an operator gives the gateway."""

from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9._-]{0,62}$"), BeforeValidator(lambda name: folded(str(name)))]


def folded(name: str) -> str:
    return name.strip().lower()


class OperatorFile(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises a `ValueError` that says where the fault is. It quotes no value, since that may be a key."""
        try:
            return cls.model_validate(yaml.load(path.read_bytes(), _NoRepeats), context={"folder": path.parent})
        except OSError as error:
            raise ValueError(f"{path} cannot be read: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise ValueError(f"{path}, line {line}, is not valid YAML: {error.problem}") from None
        except yaml.YAMLError:
            raise ValueError(f"{path} is not text in UTF-8") from None
        except ValidationError as error:
            fault = error.errors()[-1]
            place = ".".join(map(str, fault["loc"])) or "the file"
            raise ValueError(f"{path}: {place}: {fault['msg'].removeprefix('Value error, ')}") from None


class _NoRepeats(yaml.SafeLoader):
    """PyYAML would let the second of two entries of one name replace the first in silence."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """As in YAML 1.2, `yes`, `off` and a date are text, since they may be labels."""
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        is_text = tag.endswith(":timestamp") or (tag.endswith(":bool") and value.lower() not in ("true", "false"))
        return self.DEFAULT_SCALAR_TAG if is_text else tag

    def compose_mapping_node(self, anchor: dict[object, yaml.Node]) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if (name := folded(str(key.value))) in seen:
                raise yaml.MarkedYAMLError(problem="this name is there twice", problem_mark=key.start_mark)
            seen.add(name)
        return node
