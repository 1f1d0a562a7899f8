"""The client for an OpenAI-compatible engine, and the ways in which engines differ."""

from hdflow_worker.engine.client import Engine

__all__ = ["Engine"]
