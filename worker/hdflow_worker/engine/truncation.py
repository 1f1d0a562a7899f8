"""Notices that an engine has dropped a part of the prompt, as Ollama does without a word."""

import re

from hdflow.errors import JobError
from hdflow.job import Message
from hdflow_worker.reasoning.runtime.fitting import text_of

# No engine cuts a prompt to less, so a lower count is of something else, such as the part that was not cached.
LEAST_KEPT_TOKENS = 500
PIECE = re.compile(
    r"""
    [\u3040-\u9fff]{1,2} | [^\W\d_]{1,16} | \d{1,3} | [^\w\s]{1,16}    # 12345 apples. is 123, 45, apples and .
    """,
    re.VERBOSE,
)


def require_whole(messages: list[Message], read: int, context_length: int) -> None:
    """Compares the tokens that the engine read with the fewest that any tokenizer makes of the text."""
    text = "\n".join(map(text_of, messages))
    if not LEAST_KEPT_TOKENS <= read < len(text):
        return
    fewest = 0.9 * len(text.split())
    # Ollama keeps about half of its context, or all of it.
    if read >= 0.45 * context_length:
        fewest = max(fewest, 0.7 * len(PIECE.findall(text)))
    if read < fewest:
        raise JobError(
            "context_length_exceeded",
            f"The engine read only {read} tokens of a prompt that has over {fewest:.0f}, and dropped the rest. "
            "Shorten `problem`, or raise the engine's context length.",
            "problem",
        )
