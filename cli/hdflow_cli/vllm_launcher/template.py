"""Completes a chat template that asks for tool calls but never writes one, as SmolLM3's does.

Both engines would leave a conversation's earlier calls out of the prompt, and llama.cpp could not read new ones.
"""

from pathlib import Path


def showing_tool_calls(template: str) -> str:
    if "<tool_call>" in template and "tool_calls" not in template:
        return Path(__file__).with_name("tool_calls.jinja").read_text("utf-8") + template
    return template
