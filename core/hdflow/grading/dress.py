"""Takes off what a model puts around an answer without changing it."""

import re
import unicodedata

_LOOKALIKES = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u2044": "/", "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}
    | {"\u00b2": "^2", "\u00b3": "^3", "\u200b": ""}
)
_VULGAR_FRACTION = re.compile("(?=[\u00bc-\u00be\u2150-\u215e])")
_FENCE = re.compile(r"\A```[\w+-]*\n")
_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|textit|textrm|mathrm|mathbf|mbox)\s*\{([^{}]*)\}")
_PAIRS = [
    ("\\(", "\\)"),
    ("\\[", "\\]"),
    *((mark, mark) for mark in ("```", "`", '"""', '"', "'", "**", "*", "$$", "$")),
]
_MAX_LAYERS = 8


def unwrapped(text: str) -> str:
    """Without quotes, emphasis, a code fence, maths delimiters, a box or a full stop around it."""
    text = unicodedata.normalize("NFKC", _VULGAR_FRACTION.sub(" ", text.translate(_LOOKALIKES))).translate(_LOOKALIKES)
    text = _FENCE.sub("```", text.strip())
    for _ in range(_MAX_LAYERS):
        before, text = text, text.strip().removesuffix(".").strip() or text
        for left, right in _PAIRS:
            inner = text[len(left) : -len(right)]
            if text.startswith(left) and text.endswith(right) and inner.strip() and left not in inner:
                text = inner
        if text.startswith("\\boxed{") and text.endswith("}") and text.count("\\boxed") == 1:
            text = text[len("\\boxed{") : -1]
        if text == before:
            break
    return text


def plain(text: str) -> str:
    """Unwrapped, and with LaTeX that only sets type, such as `\\text{cm}` or `1{,}000`, written out."""
    text = _TEXT_COMMAND.sub(r" \1 ", unwrapped(text))
    text = re.sub(r"\{,\}|,\\!\s*", ",", text)
    text = re.sub(r"\^\s*(?:\\circ|\{\\circ\})", "\u00b0", text)
    text = re.sub(r"\\([$%])", r"\1", text)
    return " ".join(re.sub(r"\\[,;! ()\[\]]|~", " ", text).split())
