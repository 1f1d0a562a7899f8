"""Reads Markdown and LaTeX into a tree, from which the page builds elements without parsing any markup."""

import html
import re
from collections.abc import Sequence
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from hdflow_service.playground import formulas

Node = str | tuple[str, dict[str, Any], list[Any]]
"""Text, or an element's tag, attributes and children."""

MAX_DEPTH = 40

NOT_EMPHASIS = re.compile(
    r"""
      _+ | \*(?!\*)                         # __init__, 2*3*4 and .*x.*
    | (?<=[\w)\]]) \*+ (?=-?[\w(\[])        # (a+b)**2
    """,
    re.VERBOSE | re.ASCII,
)


def prose(text: str) -> list[Node]:
    """A model's working."""
    return _nodes(_MARKDOWN.render(formulas.CODE_OR_FORMULA.sub(_on_one_line, text)))


def problem(text: str) -> list[Node]:
    """The text exactly, with no Markdown, but for what is plainly mathematics."""
    nodes: list[Node] = []
    end = 0
    for found in formulas.CODE_OR_FORMULA.finditer(text):
        if mathml := formulas.certain(found):
            nodes += [text[end : found.start()], *_nodes(mathml)]
            end = found.end()
    return [node for node in (*nodes, text[end:]) if node]


def answer(text: str) -> list[Node]:
    return _nodes(mathml) if (mathml := formulas.bare(text)) else problem(text)


def _on_one_line(found: re.Match[str]) -> str:
    """A formula's line that starts with a minus sign must not start a list."""
    return found[0].replace("\n", " ") if found.lastgroup else found[0]


def _read_formula(state: StateInline, silent: bool) -> bool:
    if not (found := formulas.FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "math", 0).content = formulas.likely(found) or html.escape(found[0])
    state.pos = found.end()
    return True


def _write_formula(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return tokens[index].content


def _read_operator(state: StateInline, silent: bool) -> bool:
    if not (found := NOT_EMPHASIS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _nodes(markup: str) -> list[Node]:
    return _children(BeautifulSoup(markup, "html.parser"), MAX_DEPTH)


def _children(parent: Tag, depth: int) -> list[Node]:
    if not depth:
        return [parent.get_text()]
    return [
        (child.name, dict(child.attrs), _children(child, depth - 1)) if isinstance(child, Tag) else str(child)
        for child in parent.children
    ]


# Links, images, backslashes and entities stay as they were written, and neither indented working nor a line above `=`
# changes its kind.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
_MARKDOWN.disable(["link", "image", "autolink", "reference", "escape", "entity", "code", "lheading"])
_MARKDOWN.inline.ruler.before("escape", "formula", _read_formula)
_MARKDOWN.inline.ruler.before("emphasis", "operator", _read_operator)
_MARKDOWN.add_render_rule("formula", _write_formula)
