"""Which spelling of an answer a person would want."""

import re
from collections.abc import Mapping

from hdflow_worker.reasoning.reading.agreement import COUNTED
from hdflow_worker.reasoning.reading.asked import COUNTED_IN
from hdflow_worker.reasoning.reading.meaning import LONGEST_READ, Meaning
from hdflow_worker.reasoning.reading.problem import Problem
from hdflow_worker.reasoning.reading.values.latex import plain
from hdflow_worker.reasoning.reading.values.units import is_currency, unit_named

PRINTED = re.compile(
    r"""\d\.\d{7} | \d\.0\b(?!\d) | \ 00:00:00        # 0.3333333, 42.0, a date's midnight
    | \b(?:Interval|Union|datetime)\b | \ [&|]\ | ^\{'  # Python's and SymPy's own syntax""",
    re.VERBOSE,
)


def best_wording(meanings: Mapping[str, Meaning], problem: Problem) -> str:
    """One of the spellings, unchanged, since a check passed that very text. Their order does not matter."""
    asked = problem.asked
    counted_in = set(map(unit_named, COUNTED_IN.findall(problem.text)))
    numbers = {meaning.number for meaning in meanings.values() if not (meaning.quantity and meaning.quantity.is_float)}

    def faults(spelling: str) -> tuple[object, ...]:
        meaning = meanings[spelling]
        text = plain(spelling[:LONGEST_READ])
        quantities = [part.quantity for part in meaning.walk() if part.quantity]
        units = {quantity.unit for quantity in quantities if quantity.unit}
        is_rounded_as_asked = bool(asked.step and quantities) and all(
            quantity.value / quantity.scale % min(asked.step or 1, 1) == 0 for quantity in quantities
        )
        return (
            # Words that the other trials did not say were not compared.
            sum(bool(part.words) and not COUNTED.fullmatch(part.words) for part in meaning.walk()),
            -sum(bool(form.fullmatch(text)) for form in asked.forms),
            not is_rounded_as_asked,
            bool(asked.step) and any(quantity.value % (asked.step or 1) for quantity in quantities),
            is_rounded_as_asked and any(quantity.step not in (0, asked.step) for quantity in quantities),
            bool(PRINTED.search(text)) and not is_rounded_as_asked,
            bool(units and counted_in - {None}) and not units & counted_in and "%" not in units,
            not any(quantity.scale > 1 for quantity in quantities),
            not any(is_currency(unit) or unit == "%" or unit not in counted_in for unit in units),
            not any(item.label or item.words for item in meaning.items),
            bool(meaning.moment) and not re.search(r"[^\W\dT]", text),
            meaning.quantity.step if meaning.quantity and len(numbers) > 1 else 0,
            len(spelling),
            spelling not in problem.words,
            spelling,
        )

    return min(meanings, key=faults)
