"""The model names. Each stands for a mode."""

import time
from typing import Literal, get_args

from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from hdflow.request import DEFAULT_MODE, ModeName
from hdflow_service.errors import Refusal, shown
from hdflow_service.openai.fields import DEFAULT_MODEL
from hdflow_service.openai.routing import NO_SUCH_MODEL, openai_router

MODES: dict[str, ModeName] = {DEFAULT_MODEL: DEFAULT_MODE} | {f"hdflow-{mode}": mode for mode in get_args(ModeName)}

_STARTED_AT = int(time.time())

router = openai_router()


class Model(TypedDict):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class ModelList(TypedDict):
    object: Literal["list"]
    data: list[Model]


@router.get("/v1/models")
async def list_models() -> ModelList:
    """`hdflow` for the default mode, and `hdflow-MODE` for each mode."""
    return {"object": "list", "data": [_card(name) for name in MODES]}


@router.get("/v1/models/{id:path}", responses=NO_SUCH_MODEL)
async def read_model(id: str) -> Model:
    """One of the listed models."""
    return _card(find(id))


def find(name: str) -> str:
    """The model's name as it is listed."""
    if (listed := name.strip().lower()) in MODES:
        return listed
    message = f"The model {shown(name)} does not exist. The models are {', '.join(MODES)}."
    raise Refusal(404, "model_not_found", message, "model")


def _card(name: str) -> Model:
    return {"id": name, "object": "model", "created": _STARTED_AT, "owned_by": "hdflow"}
