"""Compares formulas by their values at a few points. That evaluates them, so it happens in the sandbox."""

import asyncio
import cmath
import json
import re
import time
from contextlib import suppress

from hdflow_worker.reasoning.runtime.context import Context

SECONDS_PER_JOB = 2.0
LONGEST = 300
FUNCTIONS = r"sqrt|pi|sin|cos|tan|log|exp"
FORMULA = re.compile(rf"(?:{FUNCTIONS}|[a-zA-Z](?![a-zA-Z])|[-+*/^(). \d])++")
EVALUATE = """
import json, random, sys
from sympy.parsing.sympy_parser import T, parse_expr

formula = parse_expr(sys.stdin.read(), transformations=T[:7])
values = []
for point in range(3):
    at = {name: random.Random(f"{name}{point}").uniform(-2, 2) for name in formula.free_symbols}
    value = complex(formula.evalf(20, subs=at))
    values.append([value.real, value.imag])
print(json.dumps(values))
"""

Values = list[complex]


class Formulas:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._values: dict[str, Values | None] = {}
        self._seconds_left = SECONDS_PER_JOB

    async def agree(self, first: str, second: str) -> bool:
        one, other = _formula(first), _formula(second)
        if not (one and other):
            return False
        ours, theirs = await self._values_of(one), await self._values_of(other)
        if not (ours and theirs):
            return False
        return all(cmath.isclose(a, b, rel_tol=1e-13) for a, b in zip(ours, theirs, strict=True))

    async def _values_of(self, formula: str) -> Values | None:
        if formula not in self._values and self._seconds_left > 0:
            self._values[formula] = None
            started = time.monotonic()
            with suppress(TimeoutError, ValueError):
                async with asyncio.timeout(self._seconds_left):
                    run = await self._context.evaluate(EVALUATE, formula, SECONDS_PER_JOB)
                values = [complex(*value) for value in json.loads(run.stdout)]
                self._values[formula] = values if all(map(cmath.isfinite, values)) else None
            self._seconds_left -= time.monotonic() - started
        return self._values.get(formula)


def _formula(answer: str) -> str | None:
    """The answer in SymPy's syntax, if it has a variable or a function.

    Plain arithmetic is left out: where the answer is an expression, `6 * 4` is not the same one as `8 * 3`.
    """
    if len(answer) > LONGEST:
        return None
    text = re.sub(r"\\left|\\right|\$", "", answer).replace("\\cdot", "*").replace("\\times", "*")
    text = re.sub(r"\\[dt]?frac(\{(?:[^{}]|\{[^{}]*\})*\})(\{(?:[^{}]|\{[^{}]*\})*\})", r"(\1/\2)", text)
    text = text.translate(str.maketrans("{}\\", "() ")).strip()
    is_formula = FORMULA.fullmatch(text) and re.search("[a-z]", text) and re.search(r"[-+*/^\d]", text)
    is_path = re.fullmatch(r"[a-z](?:-[a-z]){2,}", text)
    return text if is_formula and not is_path else None
