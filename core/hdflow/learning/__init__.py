"""What a preset learns from, and what it has learnt.

A shelf holds the rows and versions of one preset for one account, or for those that share it. `hdflow learn` fits a
version to the rows, workers answer with it, and feedback on their answers makes more rows.

`embedder.py` and `fitted.py` need the extra `learn`. What is exported here does not.
"""

from hdflow.learning.answers import Form, as_text, choices, is_same
from hdflow.learning.rows import (
    HELD_OUT_SHARE,
    LARGER_MODELS_RUNG,
    MOST_CHARS,
    PRECEDENT,
    Example,
    Examples,
    Feedback,
    Page,
    ReviewItem,
    Row,
    Served,
    text_of,
)
from hdflow.learning.versions import ASK_MODEL, FORMAT, VERSION, Point, PresetStatus, Rule, Stop, Version

__all__ = [
    "ASK_MODEL",
    "FORMAT",
    "HELD_OUT_SHARE",
    "LARGER_MODELS_RUNG",
    "MOST_CHARS",
    "PRECEDENT",
    "VERSION",
    "Example",
    "Examples",
    "Feedback",
    "Form",
    "Page",
    "Point",
    "PresetStatus",
    "ReviewItem",
    "Row",
    "Rule",
    "Served",
    "Stop",
    "Version",
    "as_text",
    "choices",
    "is_same",
    "text_of",
]
