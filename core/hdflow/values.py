"""Lets a Python type, such as a Pydantic model, stand for a JSON Schema, and gives the value back as that type."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from hdflow.result import Result

Schema = Mapping[str, Any] | type[Any] | TypeAdapter[Any]
"""A JSON Schema, or any type that Pydantic knows, such as `Invoice` or `list[Invoice]`."""


class InvalidValue(ValueError):
    """The value fits the type's JSON Schema, but one of the type's own validators refused it."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message, result)
        self.result = result
        """With the value as JSON."""

    def __str__(self) -> str:
        return str(self.args[0])


def json_schema(schema: Schema) -> Mapping[str, Any]:
    return schema if isinstance(schema, Mapping) else _adapter(schema).json_schema()


def typed(result: Result, schema: Schema | None) -> Result:
    """The result, with its value as an instance of the type, if it has a value and the schema is a type."""
    if schema is not None and not isinstance(schema, Mapping) and result.value is not None:
        try:
            result.value = _adapter(schema).validate_json(to_json(result.value))
        except ValidationError as error:
            raise InvalidValue(f"The value of job {result.id} is not valid: {error}", result) from error
    return result


def _adapter(schema: type[Any] | TypeAdapter[Any]) -> TypeAdapter[Any]:
    return schema if isinstance(schema, TypeAdapter) else TypeAdapter(schema)
