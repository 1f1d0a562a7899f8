"""The flags that say what the task is. Every command that sends problems takes the same ones."""

import json
import os
import re
from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from pydantic import ValidationError

from hdflow.files import File
from hdflow_cli.errors import CommandError
from hdflow_cli.row_flags import flag
from hdflow_cli.terminal import printable

TASK = "The task"

Instructions = Annotated[str | None, flag(TASK, "What a system message would say.", "TEXT|FILE")]
Labels = Annotated[
    str | None,
    flag(TASK, "The answer is one of these. A file has one a line, JSON, or a `label` column.", "A,B,...|FILE"),
]
Documents = Annotated[
    list[Path] | None,
    flag(TASK, "A text that the answer must rest on. Repeatable.", "FILE", "--document", "--documents"),
]
Schema = Annotated[Path | None, flag(TASK, "A JSON Schema for the answer.", "FILE", "--schema", "--answer-schema")]
Files = Annotated[list[Path] | None, flag(TASK, "A table or other file for programs. Repeatable.", "FILE", "--file")]
ProposedAnswer = Annotated[str | None, flag(TASK, "An answer from elsewhere, to be scored.", "TEXT")]

_FILE_NAME = re.compile(r"[^\s,]+\.(?:txt|md|json|jsonl|csv|tsv|xlsx|ya?ml)", re.IGNORECASE)


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags of `_inputs`, whose request fields fill its parameter `shared`."""
    flags = signature(_inputs).parameters
    parameters = {name: each for name, each in (signature(command).parameters | flags).items() if name != "shared"}

    @wraps(command)
    def run(**given: Any) -> None:
        shared = _inputs(**{name: given.pop(name) for name in flags})
        command(**given, shared=shared)

    run.__signature__ = signature(command).replace(parameters=list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def _inputs(
    *,
    instructions: Instructions = None,
    labels: Labels = None,
    documents: Documents = None,
    schema: Schema = None,
    files: Files = None,
    proposed_answer: ProposedAnswer = None,
) -> dict[str, Any]:
    """The request fields that were given, as JSON. They are checked here, so that a slip waits for no model."""
    flags: list[tuple[str, str, Any, Callable[[Any], Any]]] = [
        ("--instructions", "instructions", instructions, _instructions),
        ("--labels", "labels", labels, _labels),
        ("--document", "documents", documents or None, _documents),
        ("--schema", "answer_schema", schema, _json),
        ("--file", "files", files or None, lambda paths: [_file(path).model_dump() for path in paths]),
        ("--proposed-answer", "proposed_answer", proposed_answer, str),
    ]
    return {field: _read(name, field, given, read) for name, field, given, read in flags if given is not None}


def _read(name: str, field: str, given: Any, read: Callable[[Any], Any]) -> Any:
    from hdflow_lab.errors import LabError
    from hdflow_lab.inputs import checked

    try:
        return checked(field, read(given))
    except OSError as error:
        raise CommandError(printable(f"Cannot read {error.filename}: {error.strerror}.")) from None
    except LabError as error:
        raise CommandError(printable(str(error))) from None
    except ValueError as error:
        raise CommandError(printable(f"{name} {error}.")) from None


def _names_a_file(given: str) -> bool:
    """A mistyped name is not taken for the text itself."""
    return os.path.exists(given) or bool(_FILE_NAME.fullmatch(given))  # noqa: PTH110 - it takes a text of any length


def _instructions(given: str) -> str:
    return _text(Path(given)).strip() if _names_a_file(given) else given


def _labels(given: str) -> Any:
    from hdflow_lab.inputs import structure_in
    from hdflow_lab.labels_file import labels_in, read_labels

    return read_labels(Path(given)) if _names_a_file(given) else structure_in(given) or labels_in(given)


def _documents(paths: list[Path]) -> list[dict[str, str]]:
    has_namesakes = len({path.name for path in paths}) < len(paths)
    return [{"id": str(path) if has_namesakes else path.name, "text": _text(path)} for path in paths]


def _json(path: Path) -> Any:
    try:
        return json.loads(_text(path))
    except json.JSONDecodeError as error:
        raise CommandError(f"{path} is not JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None
    except RecursionError:
        raise CommandError(f"{path} is nested too deeply.") from None


def _text(path: Path) -> str:
    from hdflow_lab.rows import read_text

    return read_text(path)


def _file(path: Path) -> File:
    try:
        return File.read(path)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise CommandError(f"The name of {str(path)!r} {reason}.") from None
    except ValueError as error:
        raise CommandError(f"{error}.") from None
