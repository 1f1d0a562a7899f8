"""Which of vLLM's parsers find a model's thinking and its tool calls.

Without a reasoning parser, vLLM refuses a budget for thinking. With one that does not suit the model, it takes whole
replies for thinking. So an unknown model gets none.
"""

import re
from pathlib import Path
from typing import NamedTuple


class Parsers(NamedTuple):
    reasoning: str | None = None
    tools: str | None = None


# `qwen3` follows a request's `enable_thinking`, which SmolLM3 shares. `deepseek_r1` is for models that always think.
BY_NAME = {
    r"deepseek-?r1|r1-distill": Parsers("deepseek_r1"),
    r"qwen3\.\d+-": Parsers("qwen3", "qwen3_coder"),  # Qwen3.5-9B
    r"qwen3-coder": Parsers(tools="qwen3_coder"),
    r"qwq|qwen3.*thinking": Parsers("deepseek_r1", "hermes"),
    r"qwen3.*instruct|qwen2\.5": Parsers(tools="hermes"),
    r"qwen3|smollm3": Parsers("qwen3", "hermes"),
    r"gpt-oss": Parsers("openai_gptoss", "openai"),
    r"gemma-?4(?!b)": Parsers("gemma4", "gemma4"),
    r"^(meta-)?llama-?3\.[123]": Parsers(tools="llama3_json"),
}
"""The first that matches counts, so a distilled model is not taken for the one that it was tuned from."""

BY_TEMPLATE = {
    ("<|im_start|>", "<think>", "enable_thinking", "<function="): Parsers("qwen3", "qwen3_coder"),
    ("<|im_start|>", "<think>", "enable_thinking", "<tool_call>"): Parsers("qwen3", "hermes"),
    ("<|im_start|>", "<tool_call>", "args-json-object"): Parsers(tools="hermes"),
    ("Assistant\N{FULLWIDTH VERTICAL LINE}><think>\\n",): Parsers("deepseek_r1"),
    ("<|channel|>", "analysis"): Parsers("openai_gptoss", "openai"),
}
"""For a name that says nothing, such as a tuned model's folder: what its chat template must hold."""


def parsers_for(model: str, chat_template: str) -> Parsers:
    name = Path(model).name.lower().replace("_", "-")
    named = (parsers for pattern, parsers in BY_NAME.items() if re.search(pattern, name))
    shown = (parsers for marks, parsers in BY_TEMPLATE.items() if all(mark in chat_template for mark in marks))
    return next(named, None) or next(shown, Parsers())
