"""The problem's equations, formulas and lists of numbers as Python, so that a program need not retype them.

A given that is missing costs little and one that is false misleads every program, so whatever could be read in two
ways is left out. Nothing is evaluated here: the lines run in the sandbox, above the model's own.
"""

import ast
import re

from hdflow_worker.reasoning.reading.values.locales import conventions_of

LONGEST_PROBLEM = 4000
LONGEST = 500
MOST = 6
SIGNS = str.maketrans({"\u00d7": "*", "·": "*", "÷": "/", "\u2212": "-", "²": "^2", "³": "^3"})
VARIABLE = r"(?<![^\W\d])(?<!['\u2019])[a-z](?![^\W\d]|['\u2019])"
ALGEBRA = re.compile(rf"(?:[0-9]++(?:\.[0-9]+)?|{VARIABLE}|(?<![^\W\d])sqrt(?=\()|[-+*/^()= ])++")
OWN_NOTATION = re.compile(
    r"\b(?:base|binary|octal|hexadecimal|mod|modulo|denotes?|means|operat\w+|xor|bitwise|python|java\w*|excel)\b|```",
    re.IGNORECASE,
)
"""In such a problem `11 + 1` need not be 12."""
OPENS = re.compile(r"(?:\A|\n|[^\W\d][.,;:?!]? |\d[.,;:?!] |[^\W\d]:)\s*\Z")
APPLIES_TO_IT = re.compile(
    r"""\b(?: (?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|abs|pi|sqrt|lim                 # sin x + 1 = 2
      | twice|double|triple|half|times|plus|minus|negative|than|over|by|from
      | (?<!roots\ )(?<!solution\ )(?<!solutions\ )(?<!graph\ )(?<!slope\ )of(?=\ *\Z)         # half of x + 1 = 2
      | (?!is|if|of|to|at|as|so|do)[a-z]{2} ) \ *\Z""",
    re.VERBOSE | re.IGNORECASE,
)
CLOSES = re.compile(
    r"""\s*\Z | \ *\n(?!\s*[-+*/=]) | \ ?[.,;:?](?![\d.]|\ \.)
    | \ (?:and|for|when|where|if|then|with|is|are|has|have|at|as|into|over\ the|completely|fully|equals?|holds?
          |cross|meet|intersect|passes|true|exactly)\b""",
    re.VERBOSE,
)
AMBIGUOUS = re.compile(
    r"""[\w)]\ +\w | \w\ +\( | [a-z)]\d        # side by side: 3 x 4, x2
    | [/^]\ ?-?[\d.]+[a-z(] | /\ ?[a-z]\(      # 1/2x, 2^3x
    | \b([a-z])\((?![^()]*\1[^()]*[-+]) | \b[fgh]\(  # f(x), but not x(x + 1)
    | (?<![a-z])[ei](?![a-z]) | // | \(\ *\)   # constants""",
    re.VERBOSE,
)
IMPLIED_PRODUCT = re.compile(r"(?<=[\d)])(?=[a-z(])|(?<=\)) +(?=\()|(?<=\b[a-z])(?=\()")
NUMBER = r"-?(?:0|[1-9][0-9]{,29})(?:\.[0-9]{1,30})?"
AND = r"(?:, (?:and )?| and )"
NUMBERS = re.compile(
    rf"(?::|\b(?:of|are|were|numbers|values)) ((?:{NUMBER}{AND}){{2,}}+{NUMBER})(?=[.?]?(?:\n|\Z)|[.?] [A-Z])"
)
"""The mean of 4, 8 and 15."""
ANY_LIST = re.compile(rf"(?<![\d.])(?:{NUMBER}(?:{AND}|[,; ] ?)){{2,}}+")
UNREAD = re.compile(r"\$=*\$|\\[A-Za-z]")
"""LaTeX that is not plain algebra."""
SETTING = re.compile(rf"[a-z] ?= ?{NUMBER}")
"""`y = 3` may be one case of several, and no equation that holds with the others."""


def givens(problem: str) -> str:
    """Lines that define `expression`, `equations` and `items`, for those that the problem has."""
    if len(problem) > LONGEST_PROBLEM or OWN_NOTATION.search(problem):
        return ""
    if re.search(r"\d[.,]\d", problem) and conventions_of(problem).decimal_comma:
        return ""
    lines = _algebra(_without_delimiters(problem).translate(SIGNS))
    if len(ANY_LIST.findall(problem)) == 1 and (run := NUMBERS.search(problem)):
        lines.append(f"items = [{', '.join(re.split(AND, run[1]))}]")
    return "\n".join(lines)


def has_algebra(problem: str) -> bool:
    """Whether its givens have a formula or an equation, and not only a list."""
    return givens(problem).partition(" ")[0] not in ("", "items")


def _algebra(text: str) -> list[str]:
    """All of the problem's formulas and equations, or none, since some of them would pass for all."""
    found = [span for span in ALGEBRA.finditer(text) if "=" in span[0] or _is_formula(span[0])]
    spans = [python for span in found if (python := _as_python(span))]
    if UNREAD.search(text) or len(spans) < len(found) or len(spans) > MOST or any(map(SETTING.fullmatch, spans)):
        return []
    expressions = [span for span in spans if "=" not in span and re.search(r"\d", span)]
    equations = [span for span in spans if "=" in span]
    lines = [f'expression{_suffix(index)} = S("{span}")' for index, span in enumerate(expressions)]
    if equations and all(re.search(VARIABLE, each) for each in equations):
        sides = (each.split("=") for each in equations)
        listed = ", ".join(f'Eq(S("{left.strip()}"), S("{right.strip()}"))' for left, right in sides)
        lines.append(f"equations = [{listed}]")
    names = sorted(set(re.findall(VARIABLE, " ".join(lines))))
    return [f'{", ".join(names)} = symbols("{" ".join(names)}")', *lines] if names else lines


def used_by(code: str, givens: str) -> str:
    """The givens that the code names. Another could take longer to evaluate than the program may run."""
    names = set(re.findall(r"\w+", code))
    return "\n".join(line for line in givens.splitlines() if "symbols(" in line or line.partition(" ")[0] in names)


def _without_delimiters(problem: str) -> str:
    """Plain algebra comes out of its `$` signs. Other LaTeX stays in them, where nothing is read."""

    def opened(maths: re.Match[str]) -> str:
        inner = re.sub(r"\^\{(\d+)\}", r"^\1", re.sub(r"\\(?:cdot|times)\b", "*", maths[1] or maths[2])).strip()
        return inner if ALGEBRA.fullmatch(inner.rstrip(".,")) else "$" + "=" * inner.count("=") + "$"

    return re.sub(r"\$\$?([^$]{,500}[^$ ])\$\$?(?!\d)|\\[(\[](.{1,500}?)\\[)\]]", opened, problem)


def _as_python(found: re.Match[str]) -> str | None:
    """The span, if it is a whole formula or equation that has one reading."""
    span = found[0].strip()
    start = found.start() + found[0].index(span)
    before = found.string[max(0, start - 20) : start]
    if not 1 < len(span) <= LONGEST or span.startswith(("+", "- ")) or not OPENS.search(before):
        return None
    span = re.sub(r" ?= ?$", "", span) if found.string[start + len(span) :][:2].strip() == "?" else span
    # "Half of" applies to a formula as a whole, but only to one side of an equation.
    is_applied = APPLIES_TO_IT.search(before) and ("=" in span or not before.endswith(" of "))
    if is_applied or not CLOSES.match(found.string, start + len(found[0].strip())):
        return None
    measures = set(re.findall(r"(?<=\d)[ghklms]\b", span))
    is_measured = any(not re.search(rf"(?<![\w'])(?<!\d ){letter}\b", found.string) for letter in measures)
    if is_measured or AMBIGUOUS.search(span.replace("sqrt(", "(")):
        return None
    python = IMPLIED_PRODUCT.sub("*", IMPLIED_PRODUCT.sub("*", span))
    return python if python.count("=") < 2 and all(map(_parses, python.split("="))) else None


def _suffix(index: int) -> str:
    return f"_{index + 1}" if index else ""


def _parses(text: str) -> bool:
    try:
        ast.parse(text.strip(), mode="eval")
    except (SyntaxError, RecursionError, MemoryError):
        return False
    return True


def _is_formula(span: str) -> bool:
    """A date, a range or a lone fraction is no formula."""
    return len(re.findall(r"[+*^]| [-/] |\(", span)) >= 2
