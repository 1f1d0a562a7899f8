"""Reads the sections that the paper's prompts ask for."""

import re

SECTION_MARKER = re.compile(r"^[ \t]*#{2,4}[^\n#]{1,60} (?:start|end)[ \t]*#{2,4}[ \t]*$\n?", re.I | re.MULTILINE)


def section(reply: str, name: str) -> str:
    """What stands between `### NAME Start ###` and its end, or else the whole reply without markers."""
    marker = rf"###[^\n#]{{0,30}}{name} (?:start|end)[ \t]*###"
    parts = re.split(marker, reply, flags=re.IGNORECASE)
    return without_markers((parts[1] if len(parts) > 1 else "").strip() or reply)


def without_markers(text: str) -> str:
    return SECTION_MARKER.sub("", text).strip()
