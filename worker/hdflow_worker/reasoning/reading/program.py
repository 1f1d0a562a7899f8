"""Finds the Python in a reply, to run or as the answer, and tells copies of a program apart."""

import ast
import hashlib
import re
import textwrap
from contextlib import suppress

from pydantic_core import to_json

from hdflow_worker.reasoning.reading.sections import section

CODE_BLOCK = re.compile(
    r"""^(?:FINAL\ ANSWER:)?[ \t]*```[ \t]*(\w*)[ \t]*\n (.*?)
    (?: ^[ \t]*``` | ```[ \t]*$ | \Z )      # Backticks within a line are the code's own.""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
CLOSING_LINE = re.compile(r"^FINAL ANSWER:.*+\s*+\Z", re.MULTILINE)
"""A model that is to end with this line often does so before it has closed its block."""
DEFINITION = re.compile(r"^(?:async def|def|class) +(?![Tt]ests?(?![a-z]))(\w+)", re.MULTILINE)
PREAMBLE = re.compile(r"(?:import|from) |[A-Z][A-Z_\d]+ ?=[^(]*$|#|$")
"""A line that the definitions may need: an import, or a constant such as `RATE = 0.19`."""
EXAMPLE = re.compile(r"assert .*|print\(.*|#.*|\s*")


def _python_blocks(reply: str) -> list[str]:
    blocks = [(language.lower(), code) for language, code in CODE_BLOCK.findall(reply) if code.strip()]
    python = [code for language, code in blocks if language.startswith("py")]
    return python or [code for language, code in blocks if not language]


def program_in(reply: str) -> str:
    """The reply's Python: its blocks up to the first that prints, or all of it if it has no block."""
    if not (python := _python_blocks(reply)):
        return section(reply, "Python Code").split("```")[0].strip()
    printing = [index for index, code in enumerate(python) if "print(" in code]
    # A model often defines things in one block and uses them in the next.
    joined = "\n".join(textwrap.dedent(code) for code in python[: printing[0] + 1 if printing else None])
    return CLOSING_LINE.sub("", joined).strip()


def goes_on_after_program(reply: str) -> bool:
    """Whether more has begun below the block at which `program_in` stops."""
    above, _, below = reply.rpartition("\n```\n")
    return bool(below.strip()) and any("print(" in code for code in _python_blocks(f"{above}\n```"))


def defines_something(code: str) -> bool:
    return bool(DEFINITION.search(code))


def code_in(reply: str) -> str | None:
    """The blocks that define things, less any that a later one replaces, and so without examples of their use."""
    blocks = [textwrap.dedent(block).strip() for block in _python_blocks(reply)]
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


def fingerprint(code: str) -> str:
    """Equal for programs that differ only in comments, layout and the names of their variables."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        tree = ast.parse(code)
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        assigned = dict.fromkeys(node.id for node in names if isinstance(node.ctx, ast.Store))
        renamed = {name: f"_{index}" for index, name in enumerate(assigned)}
        for node in names:
            node.id = renamed.get(node.id, node.id)
        code = ast.dump(tree)
    # Trial files hold these, so the digest must not change.
    return hashlib.blake2b(to_json([code]), digest_size=12).hexdigest()[:12]
