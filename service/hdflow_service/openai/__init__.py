"""OpenAI's chat completions, responses and models, over the same jobs as `/solve`."""

from hdflow_service.openai import models
from hdflow_service.openai.chat import routes as chat
from hdflow_service.openai.responses import routes as responses

routers = (chat.router, responses.router, models.router)

__all__ = ["routers"]
