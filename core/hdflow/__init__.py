"""The types that every part of hdflow-serve shares, and the Python client."""

from hdflow.client import AsyncClient, Client
from hdflow.errors import APIError
from hdflow.events import Event, Trace
from hdflow.files import File
from hdflow.material import Document
from hdflow.request import Options, SolveRequest
from hdflow.result import Result
from hdflow.values import InvalidValue

__all__ = [
    "APIError",
    "AsyncClient",
    "Client",
    "Document",
    "Event",
    "File",
    "InvalidValue",
    "Options",
    "Result",
    "SolveRequest",
    "Trace",
]
