"""Splits an answer into its parts, and rewrites inequalities as intervals."""

import re

# The first of these that stands outside all brackets divides the answer.
SEPARATORS = [
    re.compile(pattern)
    for pattern in (
        r"[,;]?\n(?:[-*•] )?",
        r" ?; ?(?:and )?",
        r",? (?:and )?(?=\(?[a-hA-H]\) )",  # (a) 38 (b) 238
        r"(?:, (?:and |or )?| (?:and|or|und|oder|et|ou) |(?<=\D),|(?<=\d)\. (?=[A-Z])|[、。])"
        r"(?!(?<=[a-z] \d, )\d{4}\b|(?<=[a-z] \d\d, )\d{4}\b|(?<=\d[a-z]{2}, )\d{4}\b)",  # but not in March 1, 2026
        r"(?<=[\d%€]) (?=[^\W\d]\w* ?[:=] )",  # VAT: 38 Gross: 238
        r",",
    )
]
UNION = re.compile(r" ?\u222a ?|(?<=[)\]]) ?U ?(?=[(\[])| \| |,? or ")
END = r"[^<>=&|,]+"
BETWEEN = re.compile(rf"({END}?) ?(<=?|>=?) ?[a-zA-Z] ?(<=?|>=?) ?({END})")
"""2 < x <= 6"""
ONE_SIDED = re.compile(rf"[a-zA-Z] ?(?P<sign><=?|>=?) ?(?P<end>{END})|(?P<early>{END}?) ?(?P<turned><=?|>=?) ?[a-zA-Z]")
"""x >= 3, or 3 <= x"""
COMPARED = re.compile(r"(?<![\w\\])[a-zA-Z](?= ?[<>∈])|(?:(?<=[<>=])|(?<=[<>=] ))[a-zA-Z](?![\w(])")
"""The x of `x > 5` and of `5 <= x`."""
SYMPY_INTERVAL = re.compile(r"Interval(?:\.(open|Lopen|Ropen))?\((.+)\)")
SYMPY_BRACKETS = {None: ("[", "]"), "open": ("(", ")"), "Lopen": ("(", "]"), "Ropen": ("[", ")")}


def split(text: str, separator: re.Pattern[str]) -> list[str]:
    """Splits outside brackets only."""
    parts, depth, start, seen = [], 0, 0, 0
    for found in separator.finditer(text):
        passed, seen = text[seen : found.start()], found.start()
        depth = max(0, depth + sum(map(passed.count, "([{")) - sum(map(passed.count, ")]}")))
        if not depth:
            parts.append(text[start : found.start()])
            start = found.end()
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]


def parts_of(text: str) -> list[str]:
    return next((parts for separator in SEPARATORS if len(parts := split(text, separator)) > 1), [text.rstrip(",")])


def bracketed(text: str) -> tuple[str, str] | None:
    """The brackets around the whole text, and what they hold."""
    depth = 0
    for bracket in re.finditer(r"[(\[{]|([)\]}])", text) if text[:1] in "([{" else ():
        depth += -1 if bracket[1] else 1
        if not depth:
            return (text[0] + text[-1], text[1:-1].strip()) if bracket.end() == len(text) else None
    return None


def united(text: str) -> list[str]:
    """The pieces of a union, as a person or SymPy writes it."""
    if text.startswith("Union(") and (inner := bracketed(text.removeprefix("Union"))):
        return parts_of(inner[1])
    return split(text, UNION)


def as_interval(text: str) -> str | None:
    """`(2, 6]` for `2 < x <= 6`, for `x ∈ (2, 6]` and for what SymPy prints."""
    if member := re.fullmatch(r"[a-zA-Z] ?∈ ?(.+)", text):
        return member[1]
    if sympy := SYMPY_INTERVAL.fullmatch(text):
        opening, closing = SYMPY_BRACKETS[sympy[1]]
        return re.sub(r"\[-oo\b", "(-oo", re.sub(r"\boo\]", "oo)", f"{opening}{sympy[2]}{closing}"))
    if not re.search("[<>]", text):
        return None
    if (inner := bracketed(text)) and inner[0] == "()":
        text = inner[1]
    if between := BETWEEN.fullmatch(text):
        low, first, second, high = between.groups()
        if first[0] == second[0] == ">":
            low, first, second, high = high, second, first, low
        return f"{'(['['=' in first]}{low}, {high}{')]'['=' in second]}" if first[0] == second[0] else None
    bounds = [_bound(condition) for condition in split(text, re.compile(" & | and "))]
    lows = [bound for bound in bounds if bound.startswith(("(", "["))]
    highs = [bound for bound in bounds if bound.startswith(",")]
    if not all(bounds) or len(lows) > 1 or len(highs) > 1:
        return None
    return (lows or ["(-∞"])[0] + (highs or [", ∞)"])[0]


def _bound(condition: str) -> str:
    """Half of an interval: `[3` for `x >= 3`, and `, 6)` for `x < 6`."""
    inner = bracketed(condition)
    if not (found := ONE_SIDED.fullmatch(inner[1] if inner else condition)):
        return ""
    sign, end = found["sign"] or found["turned"], found["end"] or found["early"]
    if sign.startswith(">") == bool(found["sign"]):
        return "(["["=" in sign] + end
    return f", {end}" + ")]"["=" in sign]
