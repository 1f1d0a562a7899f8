"""Bounds the time that a rule spends on a long message."""


def ends_of(text: str, characters: int) -> str:
    """So many from its start and from its end, which is where a message says what it wants."""
    return text if len(text) <= 2 * characters else f"{text[:characters]}\n{text[-characters:]}"
