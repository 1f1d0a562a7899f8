"""Learns from an engine's refusals which fields it does not take."""

import re

from pydantic_core import to_json

from hdflow_worker.engine.dialects import Request
from hdflow_worker.reasoning.runtime.prompts import without_system_turn

NOT_TAKEN = re.compile(
    r"""
    unsupported | not\ (?:be\ )? (?:support|permit|allow|configur|enabl)    # 'max_tokens' is not supported
    | unrecogni[sz]ed | unknown | unexpected | requires | input\ should\ be | invalid
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A call can do without each of these. Beside it is how a refusal may name it.
DISPENSABLE = {
    "thinking_token_budget": "thinking_token_budget|reasoning[-_ ](parser|config)",
    "reasoning_budget_tokens": "reasoning_budget_tokens",
    "custom_params": "custom_params",
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_effort": "reasoning[_. ]effort|support thinking|think value",
    "max_tokens": "max_tokens.*use .?max_completion_tokens",
    "temperature": "unsupported.*temperature|temperature.*not support",
    "top_p": "unsupported.*top_p|top_p.*not support",
    "top_k": "(argument|parameter|field).*top_k|top_k.*not (support|permit)",
    "repetition_penalty": "(argument|parameter|field).*repetition_penalty|repetition_penalty.*not (support|permit)",
    "messages": "system role|role.{,12}system",
}
# A caller chooses some of the values.
MOST_REMEMBERED = 64


class Quirks:
    def __init__(self) -> None:
        self._refused: set[tuple[str, bytes]] = set()

    def mend(self, body: Request) -> Request:
        """The request without what the engine has refused before."""
        return without(body, [name for name, value in self._refused if name in body and value == _value(body, name)])

    def remember(self, body: Request, names: list[str]) -> None:
        if len(self._refused) < MOST_REMEMBERED:
            self._refused.update((name, _value(body, name)) for name in names)


def blamed(body: Request, refusal: str) -> list[str]:
    """The fields that a refusal names as ones that the engine does not take."""
    if not NOT_TAKEN.search(refusal):
        return []
    named = (name for name, words in DISPENSABLE.items() if name in body and re.search(words, refusal, re.IGNORECASE))
    return [name for name in named if without(body, [name]) != body]


def without(body: Request, names: list[str]) -> Request:
    if not names:
        return body
    mended = {name: value for name, value in body.items() if name not in names}
    if "max_tokens" in names:
        mended["max_completion_tokens"] = body["max_tokens"]
    if "messages" in names:
        mended["messages"] = without_system_turn(body["messages"])
    return mended


def _value(body: Request, name: str) -> bytes:
    """An engine that refuses one level of effort may take another."""
    return to_json(body[name]) if name in ("reasoning_effort", "chat_template_kwargs") else b""
