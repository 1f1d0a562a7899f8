"""The ways of thinking. Nothing here knows of Redis, HTTP or Prometheus."""

from hdflow_worker.reasoning.runtime.context import Resources
from hdflow_worker.reasoning.runtime.prompts import Prompts
from hdflow_worker.reasoning.solving import solve
from hdflow_worker.reasoning.standalone import Context

__all__ = ["Context", "Prompts", "Resources", "solve"]
