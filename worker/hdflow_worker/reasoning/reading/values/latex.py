"""Takes off the LaTeX and Markdown that only set an answer's type. Nothing is evaluated."""

import re
import unicodedata

LOOKALIKES = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u2044": "/", "\u2019": "'", "\u00ba": "°", "\u00d7": "*", "\u00b7": "*"}
    | {"\u200b": "", "\u22c5": "*"}
)
SIGNS = {
    **{"le": "<=", "leq": "<=", "leqslant": "<=", "ge": ">=", "geq": ">=", "geqslant": ">=", "lt": "<", "gt": ">"},
    **{"times": "*", "cdot": "*", "div": "/", "pm": "±", "approx": "≈", "infty": "∞", "in": "∈", "cup": "\u222a"},
    **{"degree": "°", "euro": "€", "pounds": "£", "quad": " ", "qquad": " "},
    **{"langle": "(", "rangle": ")", "cfrac": "\\frac", "neq": "≠", "ne": "≠", "lbrace": "{", "rbrace": "}"},
    **dict.fromkeys(("left", "right", "big", "Big", "displaystyle"), ""),
}
COMMAND = re.compile(r"\\([A-Za-z]+)")
SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
VULGAR_FRACTION = re.compile("(?=[¼-¾⅐-⅞])")
TYPEFACE = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it|sf)|mbox|boxed|operatorname) ?\{([^{}]*)\}")
EMPHASIS = re.compile(r"(?<![\w)*])\*\*(?! )([^*]{1,200})\*\*(?![\w(])")
MATHS_MODE = re.compile(r"(?<![\\\w])\$\$?(?! )((?:\\\$|[^$]){1,500})(?<![ \\])\$\$?(?!\d)")
BARE_ARGUMENTS = re.compile(r"\\[dt]?frac ?(\w|\{[^{}]*\}) ?(\w|\{[^{}]*\})")
FRACTION = re.compile(r"(?P<whole>(?<![\w.^])\d+ ?)?\\frac\{(?P<top>-?\d+(?:\.\d+)?)\}\{(?P<bottom>\d+)\}")
MATRIX = re.compile(r"\\begin\{[pb]matrix\}((?:(?!\\begin).)*?)\\end\{[pb]matrix\}", re.DOTALL)
OVER = re.compile(r"\{([^{}]+)\\over\b ?([^{}]+)\}")


def plain(text: str) -> str:
    """`\\text{cm}`, `1{,}000`, `40^\\circ` and `2\\frac12` as a person would type them. Lines stay lines."""
    text = SUPERSCRIPT.sub(r"^{\g<0>}", VULGAR_FRACTION.sub(" ", text.translate(LOOKALIKES)))
    text = unicodedata.normalize("NFKC", text).translate(LOOKALIKES).replace("≤", "<=").replace("≥", ">=")
    text = MATHS_MODE.sub(r"\1", EMPHASIS.sub(r"\1", text)).replace("`", "")
    text = OVER.sub(lambda parts: f"\\frac{{{parts[1].strip()}}}{{{parts[2].strip()}}}", MATRIX.sub(_as_list, text))
    text = re.sub(r"\{,\}|,\\! *", ",", text).replace("+/-", "±")
    text = re.sub(r" ?\^ ?(?:\\circ|\{\\circ\}|(?<=\d\^)\{o\})", "°", text)
    text = re.sub(r"(?<!\\)\\[,;:! ()\[\]]", " ", text)
    text = COMMAND.sub(lambda command: SIGNS.get(command[1], command[0]), re.sub(r"\\([$%{}])", r"\1", text))
    text = BARE_ARGUMENTS.sub(lambda parts: "\\frac" + "".join(map(_braced, parts.groups())), text)
    text = re.sub(r"\\sqrt ?(\w)", r"\\sqrt{\1}", re.sub(r"\\[dt]frac", r"\\frac", text))
    text = FRACTION.sub(_with_slash, TYPEFACE.sub(r" \1 ", TYPEFACE.sub(r" \1 ", text)))
    text = re.sub(r"([_^])\{(\d)\}(?!\d)", r"\1\2", re.sub(r"\\boxed\{(.*)\}", r"\1", text, count=1))
    lines = (" ".join(line.replace("~", " ").split()) for line in text.splitlines())
    return "\n".join(filter(None, lines)).removesuffix(".").removesuffix("。").strip()


def _as_list(matrix: re.Match[str]) -> str:
    """A column as a tuple, and any other matrix as a list of rows."""
    rows = [", ".join(map(str.strip, row.split("&"))) for row in matrix[1].split("\\\\") if row.strip()]
    return f"[[{'], ['.join(rows)}]]" if "&" in matrix[1] else f"({', '.join(rows)})"


def _braced(argument: str) -> str:
    return argument if argument.startswith("{") else f"{{{argument}}}"


def _with_slash(fraction: re.Match[str]) -> str:
    """`\\frac{1}{2}x` stays, since `1/2x` could be read two ways."""
    before, after = fraction.string[: fraction.start()][-2:], fraction.string[fraction.end() :][:5]
    if re.search(r"[\^/})]\Z|[\^/] ", before) or re.match(r"[\w^(\\]| (?:[\^(\\]|[a-z]\b)", after):
        return fraction[0]
    return f"{(fraction['whole'] or '').strip()} {fraction['top']}/{fraction['bottom']}".strip()
