"""Finds the code in a reply, where the code is the answer."""

import re
import textwrap

from hdflow_worker.reasoning.reading.program import python_blocks

DEFINITION = re.compile(r"^(?:async def|def|class) +(?![Tt]ests?(?![a-z]))(\w+)", re.MULTILINE)
PREAMBLE = re.compile(r"(?:import|from) |[A-Z][A-Z_\d]+ ?=[^(]*$|#|$")
"""A line that the definitions may need: an import, or a constant such as `RATE = 0.19`."""
EXAMPLE = re.compile(r"assert .*|print\(.*|#.*|\s*")


def defines_something(code: str) -> bool:
    return bool(DEFINITION.search(code))


def code_in(reply: str) -> str | None:
    """The blocks that define things, less any that a later one replaces, and so without examples of their use."""
    blocks = [textwrap.dedent(block).strip() for block in python_blocks(reply)]
    if not blocks:
        return reply.strip() if re.match(r"\s*(?:async def|def|class|import|from) ", reply) else None
    kept: list[str] = []
    defined: set[str] = set()
    for block in reversed(blocks):
        names = set(DEFINITION.findall(block))
        if names - defined or all(map(PREAMBLE.match, block.splitlines())):
            kept.insert(0, block)
            defined |= names
    return _without_examples("\n\n\n".join(kept)) if defined else blocks[-1]


def _without_examples(code: str) -> str:
    """A model often copies the tests below its code, where a failure would not say what the code gave."""
    lines = code.splitlines()
    while EXAMPLE.fullmatch(lines[-1]):
        lines.pop()
    return "\n".join(lines)


def fenced(code: str) -> str:
    return f"```python\n{code}\n```"
