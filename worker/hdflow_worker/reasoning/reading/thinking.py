"""Tells a model's thinking from its reply, where the engine has left both in the text."""

import re
from collections.abc import Mapping

MARKS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|>",
}
"""How models open their thinking, and how they close it."""
# What gpt-oss writes around its reply.
REPLY_OPENINGS = ("<|start|>assistant", "<|channel|>final<|message|>")
REPLY_ENDINGS = ("<|return|>", "<|end|>")

TAGGED = re.compile(r"<(think|thinking|reasoning)>(.*?)(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
UNOPENED_END = re.compile(
    r"""
    (?<! [`'"] ) </think (?:ing)? > (?! [`'"] )     # So it is 7.</think>
    | <channel\|>
    | assistantfinal                                # gpt-oss, where the engine drops special tokens
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Splitter:
    """Splits a reply as it streams. Thinking comes first, so a tag further on is the reply's own text."""

    def __init__(self, marks: Mapping[str, str] = MARKS, closing: str | None = None) -> None:
        """Give `closing` where the prompt has opened the thinking."""
        self._marks = marks
        self._closing = closing
        self._is_at_start = True
        self._has_seen_mark = False
        self._endings: tuple[str, ...] = ()
        self._held = ""

    @property
    def is_only_assumed(self) -> bool:
        """Whether all so far was taken for thinking, though the model has written no mark."""
        return self._closing is not None and not self._has_seen_mark

    def thinking_is_apart(self) -> None:
        """The engine sends the thinking in a field of its own, so the text is the reply."""
        if not self._has_seen_mark:
            self._closing, self._has_seen_mark = None, True

    def feed(self, piece: str) -> tuple[str, str]:
        """What this piece adds to the thinking and to the reply. What may be the start of a mark is held back."""
        if not (self._is_at_start or self._closing or self._endings):
            return "", piece
        self._held += piece
        thinking = ""
        while self._has_begun():
            if not self._closing:
                return thinking, self._take_until(self._endings)[0]
            thought, is_closed = self._take_until((self._closing,))
            thinking += thought
            if not is_closed:
                break
            self._closing, self._is_at_start, self._has_seen_mark = None, True, True
        return thinking, ""

    def rest(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._closing else ("", held)

    def _has_begun(self) -> bool:
        """Passes over the marks at the start, and says whether text has followed them."""
        while self._is_at_start:
            start, openings = self._held.lstrip(), (*self._marks, *REPLY_OPENINGS)
            if mark := next(filter(start.startswith, openings), None):
                self._held, self._closing, self._has_seen_mark = start.removeprefix(mark), self._marks.get(mark), True
                self._endings = REPLY_ENDINGS if mark in REPLY_OPENINGS else self._endings
            elif any(opening.startswith(start) for opening in openings):
                return False
            else:
                self._held, self._is_at_start = start if self._has_seen_mark else self._held, False
        return True

    def _take_until(self, marks: tuple[str, ...]) -> tuple[str, bool]:
        """The held text up to one of the marks, and whether one was there."""
        text, keep = self._held, len(self._held)
        for mark in marks:
            before, found, self._held = text.partition(mark)
            if found:
                return before, True
            if (at := text.rfind(mark[0], -len(mark))) >= 0 and mark.startswith(text[at:]):
                keep = at
        self._held = text[keep:]
        return text[:keep], False


def unopened(text: str) -> tuple[str, str]:
    """Thinking whose opening tag was part of the prompt, and the reply after it."""
    end = UNOPENED_END.search(text)
    if not end or _is_json(text):
        return "", text
    before = text[: end.start()]
    is_quoted = "<think" in before or before.count("```") % 2 == 1
    return ("", text) if is_quoted else (before, text[end.end() :].lstrip())


def tagged(text: str) -> tuple[str, str]:
    """Thinking in tags anywhere in the text, and the rest. A caller may ask for such tags, and our prompts never do."""
    if _is_json(text) or "```" in text.partition("<")[0]:
        return "", text
    return "\n".join(thought for _, thought in TAGGED.findall(text)), TAGGED.sub("", text)


def without_thinking(reply: str) -> str:
    """A whole reply less its thinking, however that is marked."""
    splitter = Splitter()
    text = splitter.feed(reply)[1] + splitter.rest()[1]
    return unopened(tagged(text)[1])[1].strip()


def _is_json(text: str) -> bool:
    return text.lstrip().startswith(('{"', "{\n", "{ ", '["', "[{"))
