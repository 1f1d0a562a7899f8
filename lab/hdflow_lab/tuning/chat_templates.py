"""Writes a pair as a model meets it when it is served.

Many templates write a finished conversation otherwise than the prompt that led to it: they move the system turn, or
drop the thinking. So the query is always the prompt that an engine would make, and the answer is what follows it.
"""

import re
from functools import partial
from typing import Any

from jinja2 import TemplateError

from hdflow_lab.tuning.pair_file import NAMES_FOR_THINKING, THINKING, Messages

OPEN, CLOSE = "<think>", "</think>"
THINKS_IN_TAGS = re.compile(
    rf"\s* (?: {OPEN} )? (?P<thinking> .*? ) {CLOSE} (?P<reply> .* )  # <think>Hm.</think>Four.", re.VERBOSE | re.DOTALL
)
_MARK = "\u2063answer\u2063"


def query_and_answer(messages: Messages, tokenizer: Any) -> tuple[str, str]:
    """The answer ends on the token that closes the turn, so that the model learns to stop."""
    *asked, last = messages
    thinking, reply = last.get(THINKING, "").strip(), last["content"]
    if not thinking and (tagged := THINKS_IN_TAGS.match(reply)):
        thinking, reply = tagged["thinking"].strip(), tagged["reply"].lstrip()
    has_switch = "enable_thinking" in str(getattr(tokenizer, "chat_template", ""))
    switch = {"enable_thinking": bool(thinking)} if has_switch else {}
    render = partial(tokenizer.apply_chat_template, tokenize=False, **switch)
    try:
        query: str = render(asked, add_generation_prompt=True)
    except TemplateError:
        if asked[0]["role"] != "system":
            raise
        asked = _without_system_turn(asked)
        query = render(asked, add_generation_prompt=True)

    def finished(turns: Messages, content: str, **fields: str) -> str:
        return str(render([*turns, {"role": "assistant", "content": content, **fields}])).rstrip()

    before, found, closing = finished(asked, _MARK).partition(_MARK)
    if not found:
        raise TemplateError("it leaves the answer out.")
    end = "" if closing else tokenizer.eos_token
    is_open = query.rstrip().endswith(OPEN)
    whole = finished(asked, reply, **dict.fromkeys(NAMES_FOR_THINKING if thinking else (), thinking))
    shows_thinking = whole != finished(asked, reply)
    if whole.startswith(query) and (shows_thinking if thinking else not is_open):
        return query, whole.removeprefix(query) + end
    if thinking:
        return query, ("" if is_open else f"{OPEN}\n") + f"{thinking}\n{CLOSE}\n\n{reply}{closing}{end}"
    if is_open:
        # Closed in the query, so that a pair without thinking does not teach a model that always thinks to stop.
        return f"{query}\n{CLOSE}\n\n", reply + closing + end
    space = " " if before.endswith(" ") and not query.endswith(" ") else ""
    return query, space + reply + closing + end


def _without_system_turn(asked: Messages) -> Messages:
    """Its text opens the next turn instead."""
    system, first, *rest = asked
    return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
