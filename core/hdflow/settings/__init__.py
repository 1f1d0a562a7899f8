"""The settings of the gateway and the worker. Each is a flag, and a variable with the prefix `HDFLOW_`."""

from hdflow.settings.gateway import GatewaySettings, is_loopback
from hdflow.settings.role import RoleSettings
from hdflow.settings.worker import WorkerSettings

__all__ = ["GatewaySettings", "RoleSettings", "WorkerSettings", "is_loopback"]
