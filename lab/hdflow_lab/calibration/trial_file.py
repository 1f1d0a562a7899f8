"""A trial file: JSON Lines, perhaps gzipped, of problems and the answers that their trials gave."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
)

from hdflow.result import ScoredKind
from hdflow_lab.errors import LabError
from hdflow_worker import Kind

MAX_LINE_CHARS = 2**24
MAX_FILE_CHARS = 2**30
MOST_FEATURES = 200
GZIP_MAGIC = b"\x1f\x8b"

# For trials that do not state their kind: "program-2" is a program, and "chain-1" is words.
KIND_BY_NAME: dict[Kind, re.Pattern[str]] = {
    "thinking": re.compile("think", re.IGNORECASE),
    "workflow": re.compile("workflow", re.IGNORECASE),
    "program": re.compile("program|python|code|calculation|narrated|algebra|search", re.IGNORECASE),
}
# For trials that do not say whether their answer is easily guessed: "(B)", "yes", "0".
GUESSABLE = re.compile(
    r"""
    \(? [A-J] \)?                   # an option's letter
    | (?i: yes | no | true | false )
    | [01]
    """,
    re.VERBOSE,
)


def _as_text(value: Any) -> Any:
    """18, 18.0 and "18" are one answer, and a blank is none."""
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return (unicodedata.normalize("NFC", str(value)).strip() or None) if isinstance(value, str | int | float) else value


Answer = Annotated[str | None, BeforeValidator(_as_text)]


class Entry(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True, use_attribute_docstrings=True
    )

    @model_serializer(mode="wrap")
    def _without_nulls(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if value is not None or name == "answer"}


class RecordedTrial(Entry):
    model: str
    method: str
    answer: Answer
    tokens: int = Field(ge=0, lt=2**63)
    kind: Kind | None = None
    guessable: bool | None = None
    larger: bool | None = None
    """Whether its model is the larger of two."""
    trial: str | None = None
    """Its name in the job that made it."""
    program: str | None = None
    """A fingerprint of the program that printed the answer."""
    logprob: float | None = Field(None, ge=-1e6, le=1e6)

    @property
    def turn(self) -> int:
        """A survey writes trials as they end, the shortest first, and its names keep the order of their starts."""
        method, _, turn = (self.trial or "").rpartition("-")
        return int(turn) if method == self.method and turn.isdecimal() and len(turn) < 4 else 1

    @property
    def is_guessable(self) -> bool:
        return bool(GUESSABLE.fullmatch(self.answer or "")) if self.guessable is None else self.guessable


class RecordedScore(Entry):
    """What the confidence of a scored value rested on, and whether the value was right."""

    model: str
    kind: ScoredKind
    field: str = ""
    """Its JSON Pointer, in a record."""
    right: bool
    features: dict[str, Annotated[float, Field(ge=-1e6, le=1e6)]] = Field(min_length=1, max_length=MOST_FEATURES)


class Recorded(Entry):
    """One problem's trials."""

    id: int | str
    gold: Answer = None
    choices: int | None = Field(None, ge=1)
    digits: int | None = Field(None, ge=0, lt=2**31)
    """Those of its longest number."""
    trials: list[RecordedTrial]
    scores: list[RecordedScore] | None = None
    survey: dict[str, int] | None = None
    """Marks that all these trials have been made."""


def kind_of(trial: RecordedTrial) -> Kind:
    return trial.kind or next((kind for kind, name in KIND_BY_NAME.items() if name.search(trial.method)), "words")


def read_trials(path: Path, *, with_gold: bool) -> list[Recorded]:
    """Lines with one id are one problem, so the files of two models can be joined with `cat`."""
    problems: dict[str, Recorded] = {}
    for number, line in _lines(path):
        place = f"{path}, line {number}"
        try:
            row = Recorded.model_validate_json(line)
        except ValidationError as error:
            raise LabError(f"{place}: {_fault(error)}") from None
        if not with_gold:
            row.gold = None
        problem = problems.setdefault(str(row.id), row)
        if problem is not row:
            if None not in (problem.gold, row.gold) and problem.gold != row.gold:
                raise LabError(f"{place}: the id {row.id!r} came earlier, with another `gold`.")
            problem.gold, problem.choices = problem.gold or row.gold, problem.choices or row.choices
            problem.digits = problem.digits or row.digits
            problem.trials += row.trials
            problem.scores = [*(problem.scores or ()), *(row.scores or ())] or None
    if with_gold:
        problems = {name: problem for name, problem in problems.items() if problem.trials or problem.scores}
    if not problems:
        raise LabError(f"{path} has no trials.")
    if with_gold and (lacking := [problem.id for problem in problems.values() if problem.trials and not problem.gold]):
        raise LabError(
            f"{path}: {len(lacking):,} of the problems have no `gold`, such as {lacking[0]!r}. A fit needs it."
        )
    return list(problems.values())


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open("rb") as raw:
        is_zipped = raw.read(2) == GZIP_MAGIC
    size = 0
    try:
        with (gzip.open if is_zipped else open)(path, "rt", encoding="utf-8") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS + 1), ""), 1):
                size += len(line)
                if len(line) > MAX_LINE_CHARS or size > MAX_FILE_CHARS:
                    limits = f"{MAX_LINE_CHARS:,} characters a line and {MAX_FILE_CHARS:,} a file"
                    raise LabError(f"{path}, line {number}: the limits are {limits}.")
                if line := line.lstrip("\ufeff").strip():
                    yield number, line
    except UnicodeDecodeError:
        raise LabError(f"{path} is not UTF-8 text. Save it as JSON Lines, in UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise LabError(f"{path} is a damaged gzip file: {error}.") from None


def _fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    if not fault["loc"]:
        return f"{fault['msg']}. A trial file has one JSON object a line."
    if fault["type"] == "missing" and len(fault["loc"]) == 1:
        return f"it has no `{fault['loc'][0]}`. For a file of problems, `hdflow calibrate --url` makes the trials."
    return f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}."
