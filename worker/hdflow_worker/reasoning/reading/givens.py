"""The problem's expressions, equations and lists as Python, so that a program need not retype them.

Nothing is evaluated here: the lines run in the sandbox, above the model's own.
"""

import ast
import re

NUMBER = r"-?\d{1,30}(?:\.\d{1,30})?"
VARIABLE = r"(?<![\w'’])[a-z](?![\w'’])"  # noqa: RUF001
ALGEBRA = re.compile(rf"(?:(?<!\w)\d++(?:\.\d+)?(?!\w)|{VARIABLE}|\bsqrt\b|[-+*/^()= ])++", re.ASCII)
LOGIC = re.compile(r"(?:\b(?:True|False|and|or|not)\b|[() ])++")
# Beside one of these, a span is only a piece of something that we cannot read, such as `1,200 + 3` or `2x + y`.
CONTINUES_LEFT = re.compile(r"""(?:[^\s:$"'`]|[×÷−·] *)\Z""")  # noqa: RUF001
CONTINUES_RIGHT = re.compile(r"[\w%!{\\]|[.,]\d| *[×÷−·]")  # noqa: RUF001
AND = r"(?:, (?:and )?| and )"
RATIO = rf"{NUMBER}(?:/\d+)?"
NUMBERS = re.compile(rf"(?<![\w.,/])(?>(?:{RATIO}{AND}){{2,}}{RATIO})(?![\w/%]|,\d|, (?:\.\.|…|-?\d))", re.ASCII)
LISTING = re.compile(r": ([^:\n]+)$", re.MULTILINE)
ITEM = re.compile(r"(?=.{,100}\Z)[^\s,]*\w[^\s,?!]*")
LONGEST = 2000
MOST = 4


def givens(problem: str) -> str:
    """Lines that define `expression`, `equations` and `items`, for those that the problem has."""
    text = problem[: 4 * LONGEST]
    spans = [found[0].strip("= ") for found in ALGEBRA.finditer(text) if _is_whole(found)]
    equations = [span.split("=") for span in spans if span.count("=") == 1 and re.search("[a-z]", span)]
    equations = [sides for sides in equations if all(map(_parses, sides))][:MOST]
    expressions = [f'S("{span}")' for span in spans if "=" not in span and _is_formula(span)]
    expressions += [span.strip() for span in LOGIC.findall(text) if _is_proposition(span)]

    lines = [f"expression{_suffix(index)} = {value}" for index, value in enumerate(expressions[:MOST])]
    if equations:
        listed = ", ".join(f'Eq(S("{left.strip()}"), S("{right.strip()}"))' for left, right in equations)
        lines.append(f"equations = [{listed}]")
    if names := sorted(set(re.findall(VARIABLE, " ".join(lines)))):
        lines.insert(0, f'{", ".join(names)} = symbols("{" ".join(names)}")')
    if items := _items(text):
        lines.append(f"items = [{', '.join(items)}]")
    return "\n".join(lines)


def used_by(code: str, givens: str) -> str:
    """The givens that the code names. Another could take longer to evaluate than the program may run."""
    names = set(re.findall(r"\w+", code))
    return "\n".join(line for line in givens.splitlines() if "symbols(" in line or line.partition(" ")[0] in names)


def _is_whole(found: re.Match[str]) -> bool:
    span = found[0].strip()
    start = found.start() + found[0].index(span)
    end = start + len(span)
    return not (
        span.startswith(("+", "- ", "="))
        or CONTINUES_LEFT.search(found.string[max(0, start - 4) : start])
        or CONTINUES_RIGHT.match(found.string, end)
    )


def _suffix(index: int) -> str:
    return f"_{index + 1}" if index else ""


def _parses(text: str) -> bool:
    # `2(x + 1)` and `f(x)` would be read as calls of something that is no function.
    if len(text) > LONGEST or re.search(r"(?:[\d)]|\b[a-z]) *\(", text):
        return False
    try:
        ast.parse(text.strip(), mode="eval")
    except (SyntaxError, RecursionError, MemoryError):
        return False
    return True


def _is_formula(span: str) -> bool:
    """A date, a range or a lone fraction is no formula."""
    return len(re.findall(r"[+*^]| [-/] |\(", span)) >= 2 and _parses(span)


def _is_proposition(span: str) -> bool:
    return bool(re.search("True|False", span)) and len(span.split()) > 3 and _parses(span)


def _items(text: str) -> list[str]:
    """A run of numbers, or of single words after a colon."""
    if run := max(NUMBERS.findall(text), key=len, default=""):
        return [_literal(item) for item in re.split(AND, run)]
    for listing in reversed(LISTING.findall(text)):
        listing = listing.strip()
        items = listing.rstrip(".?").split(", ") if ", " in listing else listing.split()
        is_sentence = ", " not in listing and listing.endswith(".")
        if len(items) >= 3 and not is_sentence and all(map(ITEM.fullmatch, items)):
            return [_literal(item) for item in items]
    return []


def _literal(item: str) -> str:
    if re.fullmatch(rf"{NUMBER}/\d+", item) and _parses(item):
        return f'S("{item}")'
    return item if re.fullmatch(NUMBER, item) and _parses(item) else repr(item)
