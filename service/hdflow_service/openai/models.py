"""The model names. Each stands for a mode, or for one of the operator's presets."""

import time
from typing import Literal

from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from hdflow.settings.operator_file import folded
from hdflow.settings.presets import DEFAULT_MODEL, MODE_MODELS, Presets
from hdflow_service.caller import CurrentCaller
from hdflow_service.errors import Refusal, shown
from hdflow_service.openai.routing import NO_SUCH_MODEL, openai_router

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
async def list_models(caller: CurrentCaller) -> ModelList:
    """`hdflow` for the default, `hdflow-MODE` for each mode, and the operator's presets."""
    return {"object": "list", "data": [_card(name) for name in _names(caller.presets)]}


@router.get("/v1/models/{id:path}", responses=NO_SUCH_MODEL)
async def read_model(id: str, caller: CurrentCaller) -> Model:
    """One of the listed models."""
    return _card(find(id, caller.presets))


def find(name: str, presets: Presets) -> str:
    """The model's name as it is listed."""
    if (listed := folded(name)) in (names := _names(presets)):
        return listed
    message = f"The model {shown(name)} does not exist. The models are {', '.join(names)}."
    raise Refusal(404, "model_not_found", message, "model")


def _names(presets: Presets) -> list[str]:
    return [DEFAULT_MODEL, *MODE_MODELS, *presets.presets]


def _card(name: str) -> Model:
    return {"id": name, "object": "model", "created": _STARTED_AT, "owned_by": "hdflow"}
