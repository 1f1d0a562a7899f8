"""Turns pairs into tokens, and says which of them carry loss."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jinja2 import TemplateError
from numpy.typing import NDArray

from hdflow_lab.problem_file import refuse
from hdflow_lab.tuning.chat_templates import query_and_answer
from hdflow_lab.tuning.pair_file import Pair

NO_LOSS = -100


@dataclass
class Encoded:
    input_ids: list[NDArray[np.int32]] = field(default_factory=list)
    labels: list[NDArray[np.int32]] = field(default_factory=list)
    too_long: list[str] = field(default_factory=list)
    """The origins of the pairs that were left out."""


def encode(pairs: Iterable[Pair], tokenizer: Any, max_length: int) -> Encoded:
    """Only the last message carries loss. Earlier turns of the assistant are a prompt's worked examples."""
    encoded, faults = Encoded(), []
    for pair in pairs:
        try:
            texts = query_and_answer(pair.messages, tokenizer)
        except TemplateError as error:
            faults.append(f"{pair.origin}: the model's chat template refuses it: {error}")
            continue
        # Apart, since an engine too has the query's tokens before any of the answer's.
        query, answer = (tokenizer.encode(text, add_special_tokens=False) for text in texts)
        if len(query) + len(answer) > max_length:
            encoded.too_long.append(pair.origin)
        else:
            encoded.input_ids.append(np.array(query + answer, np.int32))
            encoded.labels.append(np.array([NO_LOSS] * len(query) + answer, np.int32))
    refuse(faults)
    return encoded
