"""The mark on a job that measures a model, so that nothing is ever trained on it or taught by it."""

from collections.abc import Mapping

HELD_OUT = "held_out"
"""A name in a request's `metadata`. Its value says what is being measured."""


def held_out(purpose: str) -> dict[str, str]:
    """The `metadata` of such a job. The purpose is `eval`, `calibrate`, `certify` or any word of a caller's."""
    return {HELD_OUT: purpose}


def is_held_out(metadata: Mapping[str, str]) -> bool:
    return HELD_OUT in metadata
