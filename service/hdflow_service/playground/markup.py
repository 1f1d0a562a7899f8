"""Reads a model's Markdown and LaTeX into a tree, from which the page builds elements without parsing any markup."""

import html
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from math_core import LatexError, LatexToMathML

Node = str | tuple[str, dict[str, Any], list[Any]]
"""Text, or an element's tag, attributes and children."""

LONGEST_FORMULA = 2000
MAX_DEPTH = 40

FORMULA = re.compile(
    r"""
      (?<!\\) \\\[ (?P<brackets> (?: [^\\] | \\[^][] )+ ) \\\]      # \[ x^2 \]
    | \$\$ (?P<dollars> (?: [^\\$] | \\. )+ ) \$\$                  # $$ x^2 $$
    | (?<!\\) \\\( (?P<parentheses> (?: [^\\] | \\[^()] )+ ) \\\)   # \( x^2 \)
    | (?<![\\0-9]) \$ (?P<dollar>                                   # $x^2$ and $ x^2 $, but not $5 or $6
        (?!\s) (?: [^\\$\n] | \\. )+ (?<!\s) | [ ] (?!\s) (?: [^\\$\n] | \\. )+ (?<=[ ])
      ) \$ (?![0-9])
    """,
    re.VERBOSE | re.DOTALL,
)
CODE_OR_FORMULA = re.compile(rf"```.*?(?:```|\Z) | `[^`\n]*` | (?P<formula> {FORMULA.pattern} )", FORMULA.flags)
_GROUP = r"\{ (?: [^{}] | \{ (?: [^{}] | \{ [^{}]* \} )* \} )* \}"
# \boxed{\frac{1}{2}}, which a model often writes with nothing around it.
LONE_COMMAND = re.compile(rf"(?P<command> \\(?:boxed|[dt]?frac|sqrt) (?:{_GROUP})+ )", re.VERBOSE)
NOT_EMPHASIS = re.compile(
    r"""
      _+                                    # __init__
    | (?<=[\w)\]]) \*+ (?=-?[\w(\[])        # 2*3*4 and (a+b)**2
    """,
    re.VERBOSE | re.ASCII,
)
BARE_FORMULA = re.compile(
    r"""
    \\[a-zA-Z]{2} | \\[{%$] | [\^_]\{       # \frac12, \{1\} and x^{10}
    | \^\w(?![\w.])                         # x^2
    """,
    re.VERBOSE,
)
NOT_LATEX = re.compile(
    r"""
    \^ (?: [-(] | [0-9]\.?[0-9] )           # 2^10 and 2^(n+1), of which LaTeX would raise one character
    | (?<![\\a-zA-Z]) [a-zA-Z]{3}           # a word, outside any braces
      (?![^{}]*\})
    """,
    re.VERBOSE,
)
# A macro can expand to far more than was written.
DEFINITION = re.compile(r"\\(?:[gex]?def|let|\w*command|Declare\w*)\b", re.IGNORECASE)

_LATEX = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)


def prose(text: str) -> list[Node]:
    # A formula's line that starts with a minus sign must not start a list.
    text = CODE_OR_FORMULA.sub(lambda found: found[0].replace("\n", " ") if found["formula"] else found[0], text)
    return _nodes(_MARKDOWN.render(text))


def answer(text: str) -> list[Node]:
    """An answer is often LaTeX with no dollars around it, and `- 3` or `7.` alone is no list."""
    if "\n" in text.strip():
        return prose(text)
    is_bare = len(text) <= LONGEST_FORMULA and BARE_FORMULA.search(text) and not FORMULA.search(text)
    if is_bare and not NOT_LATEX.search(text):
        return _nodes(_mathml(text, is_block=False) or html.escape(text))
    return _nodes(_MARKDOWN.renderInline(text))


def _mathml(latex: str, is_block: bool) -> str | None:
    if len(latex) > LONGEST_FORMULA or DEFINITION.search(latex):
        return None
    latex = re.sub(r"(?<!\\)%", r"\\%", latex)  # A model means per cent, where LaTeX would drop the rest of the line.
    if r"\\" in latex and r"\begin" not in latex:
        latex = rf"\begin{{gathered}}{latex}\end{{gathered}}"
    with suppress(LatexError):
        return _LATEX.convert_with_local_state(latex, displaystyle=is_block)
    return None


def _read_formula(state: StateInline, silent: bool) -> bool:
    here = state.src, state.pos, state.posMax
    if not (found := FORMULA.match(*here) or LONE_COMMAND.match(*here)):
        return False
    if not silent:
        mathml = _mathml(found[str(found.lastgroup)], is_block=found.lastgroup in ("brackets", "dollars"))
        state.push("formula", "math", 0).content = mathml or html.escape(found[0])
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


# Links and images stay as they were written, and neither indented working nor a line above `=` changes its kind.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
_MARKDOWN.disable(["link", "image", "autolink", "reference", "code", "lheading"])
_MARKDOWN.inline.ruler.before("escape", "formula", _read_formula)
_MARKDOWN.inline.ruler.before("emphasis", "operator", _read_operator)
_MARKDOWN.add_render_rule("formula", _write_formula)
