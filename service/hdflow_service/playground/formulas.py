"""Finds LaTeX in a text, tells it from the code that it resembles, and turns it into MathML."""

import re
from contextlib import suppress

from math_core import LatexError, LatexToMathML

LONGEST_FORMULA = 2000

_GROUP = r"\{ (?: [^{}] | \{ (?: [^{}] | \{ [^{}]* \} )* \} )* \}"
FORMULA = re.compile(
    rf"""
      (?<!\\) \\\[ (?P<brackets> (?: [^\\] | \\[^][] )+ ) \\\]      # \[ x^2 \]
    | \$\$ (?P<dollars> (?: [^\\$] | \\. )+ ) \$\$                  # $$ x^2 $$
    | (?<!\\) \\\( (?P<parentheses> (?: [^\\] | \\[^()] )+ ) \\\)   # \( x^2 \)
    | (?<![\\$\w]) \$ (?P<dollar>                                   # $x^2$, $ x^2 $ and $n$th, but not $5 or $A$1
        (?!\s) (?: [^\\$\n] | \\. )+ (?<!\s) | [ ] (?!\s) (?: [^\\$\n] | \\. )+ (?<=[ ])
      ) \$ (?= th\b | [^\w${{(] | \Z )
    | (?P<environment> \\begin (?P<name> \{{ [a-zA-Z]+ \*? \}} ) .{{0,{LONGEST_FORMULA}}}? \\end (?P=name) )
    | (?P<command> \\(?:boxed|[dt]?frac|sqrt) (?:{_GROUP})+ )       # \boxed{{7}}, with nothing around it
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
CODE_OR_FORMULA = re.compile(rf"```.*?(?:```|\Z) | `[^`\n]*` | {FORMULA.pattern}", FORMULA.flags)
_BLOCKS = ("brackets", "dollars", "environment")

_CODE = re.compile(
    r"""
      \[ \^? (?:a-z|A-Z|0-9) | \.[*+?] | ^\.\D | ^[?@*] | [^^_][+*]$  # a pattern: \([0-9]\), \(.*\), \(\S+\)
    | [^\\^_]/$ | ^[a-zA-Z]:\\ | ^\\\\                                # a path: $a/$, C:\pi
    | \\(?: [gex]?def | let | \w*[cC]ommand | Declare\w* )\b          # a macro, which may expand hugely
    """,
    re.VERBOSE,
)
_COMMAND = re.compile(r"\\[a-zA-Z]{2}")
_WORD = re.compile(r"(?<![\\a-zA-Z]) (?: [a-zA-Z]{3} | (?<=\d[ ]) [a-z]{2}[ ]\d ) (?![^{}]*\})", re.VERBOSE)
# LaTeX would raise one character of 2^10 or 2^(n+1).
_PLAIN_POWER = re.compile(r"\^(?:[-(]|\d\.?\d)")
_NEEDS_NO_DELIMITERS = re.compile(
    r"""
      \\[a-zA-Z]{2} | \w\^\{\w | \d,\\!                 # \frac12, x^{10} and 1,\!000
    | ^\\\{ .* \\\}$ | ^[\d.,]+\s*\\%$ | ^\\\$[\d.,]+$  # \{1, 2\}, 5\% and \$18
    """,
    re.VERBOSE,
)
_SYNONYMS = {"mbox": r"\text{#1}", "cfrac": r"\dfrac{#1}{#2}", "dotsb": r"\cdots", "dotsm": r"\cdots"}
_LATEX = LatexToMathML(macros=_SYNONYMS, fancy_error=False, allow_unreliable_rendering=True)


def likely(found: re.Match[str]) -> str | None:
    """A match of `FORMULA` as MathML, unless it is code. For a model's working, which is full of mathematics."""
    return _mathml(found[found.lastgroup], found.lastgroup in _BLOCKS) if found.lastgroup else None


def certain(found: re.Match[str]) -> str | None:
    """The same, for a text that must keep its meaning. What is in doubt stays as it was written."""
    if not found.lastgroup or found.string.endswith(tuple("/'\"=^"), 0, found.start()):
        return None
    latex = found[found.lastgroup]
    return likely(found) if _COMMAND.search(latex) or not (_WORD.search(latex) or _PLAIN_POWER.search(latex)) else None


def bare(text: str) -> str | None:
    """An answer is often LaTeX with no dollars around it."""
    if len(text) > LONGEST_FORMULA or "\n" in text or _WORD.search(text) or _PLAIN_POWER.search(text):
        return None
    return _mathml(text, is_block=False) if _NEEDS_NO_DELIMITERS.search(text) else None


def _mathml(latex: str, is_block: bool) -> str | None:
    if len(latex) > LONGEST_FORMULA or _CODE.search(latex):
        return None
    latex = re.sub(r"(?<!\\)%", r"\\%", latex)  # A model means per cent, where LaTeX would drop the rest of the line.
    # Unnumbered, since each formula would count from 1.
    latex = re.sub(r"(\\(?:begin|end))\{(?:align|eqnarray)\*?\}", r"\1{aligned}", latex)
    latex = re.sub(r"(\\(?:begin|end))\{(?:equation|gather)\*?\}", r"\1{gathered}", latex)
    if r"\\" in latex and r"\begin" not in latex:
        latex = rf"\begin{{gathered}}{latex}\end{{gathered}}"
    with suppress(LatexError):
        return _LATEX.convert_with_local_state(latex, displaystyle=is_block)
    return None
