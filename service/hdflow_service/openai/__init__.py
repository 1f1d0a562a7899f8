"""OpenAI's chat completions, responses and models, over the same jobs as `/solve`."""

from fastapi import APIRouter

from hdflow_service.openai import models
from hdflow_service.openai.chat import routes as chat
from hdflow_service.openai.responses import routes as responses

router = APIRouter()
router.include_router(chat.router)
router.include_router(responses.router)
router.include_router(models.router)

__all__ = ["router"]
