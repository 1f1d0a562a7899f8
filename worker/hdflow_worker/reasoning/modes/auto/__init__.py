"""Ours: answer once cheap evidence suffices, and think longer when it does not."""

from hdflow_worker.reasoning.modes.auto.dispatch import auto

__all__ = ["auto"]
