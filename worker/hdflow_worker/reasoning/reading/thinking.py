"""Tells a model's thinking from its reply."""

import re

THINKING = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
THINKING_END = re.compile(r"</(?:think|thinking)>", re.IGNORECASE)


def without_thinking(reply: str) -> str:
    """The reply less its thinking, whose opening tag may have been part of the prompt."""
    return THINKING_END.split(THINKING.sub("", reply))[-1].strip()
