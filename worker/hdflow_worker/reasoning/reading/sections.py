"""Reads the sections that the paper's prompts ask for."""

import re

SECTION_MARKER = re.compile(r"^[ \t]*#{2,4}[^\n#]{1,60} (?:start|end)[ \t]*#{2,4}[ \t]*$\n?", re.I | re.MULTILINE)


def section(reply: str, name: str) -> str:
    """What stands between the last `### NAME Start ###` and its end, or else the whole reply without markers."""
    parts = _marker(name).split(reply)
    opened = [text for edge, text in zip(parts[1::2], parts[2::2], strict=True) if edge.lower() == "start"]
    return without_markers(next(filter(str.strip, reversed(opened)), reply))


def has_ended(name: str, reply: str) -> bool:
    """Whether the reply has just closed a section of this name, which it had opened."""
    return reply.rstrip().endswith("###") and "".join(_marker(name).findall(reply)).lower().endswith("startend")


def without_markers(text: str) -> str:
    return SECTION_MARKER.sub("", text).strip()


def _marker(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)###[^\n#]{{0,30}}{name}[ \t](start|end)[ \t]*###")
