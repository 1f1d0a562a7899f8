"""Graders that compare an answer with a gold answer."""

import re
from fractions import Fraction

from hdflow.grading import forms, numbers, text
from hdflow.grading.dress import plain, unwrapped
from hdflow_lab.grading import dates
from hdflow_lab.problems import Problem
from hdflow_lab.sandbox import Sandbox

_LATEX = re.compile(r"\\[A-Za-z]{2}|\^|_\{")
_IN_BASE = re.compile(r"(-?\d[\d.A-F]*)_\{?(\d+)\}?")
_UNIT_POWER = re.compile(r"\d (?:[a-z]{2,}|m) ?\^\{?(\d)\}?$")
_WORD = re.compile(r"(?<![\\A-Za-z])(?!sqrt)[A-Za-z]{3}")
HALF_A_HUNDREDTH = Fraction(5, 1000)


async def by_form(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """As a choice, a yes or no, a number, a date, mathematics or text: whichever the gold answer is."""
    gold = problem.answer or ""
    if dates.is_serial_of(problem, answer):
        return True
    if (verdict := forms.verdict(gold, answer, problem.problem)) is not None:
        return verdict
    if dates.same_moment(problem, answer):
        return True
    is_mathematics = _is_latex(gold) or (_is_latex(answer) and not _WORD.search(gold))
    return is_mathematics and await as_mathematics(problem, answer, sandbox)


async def as_mathematics(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """With math-verify, unless both sides are plain numbers or the gold is a word."""
    gold = unwrapped(problem.answer or "")
    if gold.replace(" ", "") == unwrapped(answer).replace(" ", "") and not re.search(r"\d \d", f"{gold},{answer}"):
        return True
    if "{" in gold and len({power for side in (gold, answer) for power in _UNIT_POWER.findall(plain(side))}) > 1:
        return False  # math-verify drops a unit, and so takes a volume for an area.
    if (value := numbers.number(gold)) and (said := numbers.stated(answer, problem.problem)):
        return numbers.equal(value, said, problem.problem)
    if (wanted := _IN_BASE.fullmatch(gold)) and (given := _IN_BASE.fullmatch(unwrapped(answer))):
        return wanted.groups() == given.groups()  # math-verify ignores the base.
    if re.fullmatch(r"[A-Za-z ]{3,}|\([A-Z]\)", plain(gold)) and "\\text" in gold:
        return text.same_text(gold, answer)
    return await _symbolic("same_value", gold, answer, sandbox)


async def as_rounded(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """The gold is rounded to two decimals of its unit, such as `12.6 million`, which an answer may leave out."""
    if not (pair := _comparable(problem, answer)):
        return False
    gold, said = pair
    readings = [said.value / gold.unit]
    if not said.scale or (not gold.scale and said.scale in problem.problem.lower()):
        readings.append(said.value / said.unit)
    return any(abs(value - gold.value / gold.unit) <= HALF_A_HUNDREDTH for value in readings)


async def as_approximate(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """The gold to two decimals and to three significant digits, so that 0 does not pass for a tiny number."""
    if not (pair := _comparable(problem, answer)):
        return False
    gold, said = pair
    return abs(said.value - gold.value) <= HALF_A_HUNDREDTH * min(Fraction(1), abs(gold.value))


async def as_expression(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """The gold is in Python's notation, and any equal expression is right."""
    return await _symbolic("same_expression", problem.answer or "", answer, sandbox)


async def as_simplified(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """An equal expression that is about as short as the gold, so that repeating the question is wrong."""
    given, wanted = (
        len(re.findall(r"[\d.]+|(?<![A-Za-z])[A-Za-z](?![A-Za-z])", text.forms(form)[-1].rpartition("=")[2]))
        for form in (answer, problem.answer or "")
    )
    return given <= wanted + 2 and await _symbolic("same_simplified", problem.answer or "", answer, sandbox)


async def as_factors(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """An equal product whose factors cannot be factored further."""
    return await _symbolic("same_factors", problem.answer or "", answer, sandbox)


async def as_set(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """The same items, in any order."""
    wanted = set(text.tokens(problem.answer or ""))
    items = re.sub(r"\b[a-z](?:_?\d)? ?=|\b(?:and|or)\b", " ", plain(answer))
    return any(set(found) == wanted for found in text.token_readings(numbers.with_slashes(items)))


async def as_digits(problem: Problem, answer: str, sandbox: Sandbox) -> bool:
    """The digits of a number in some base, where `1e5` is three digits."""
    written = plain(text.forms(answer)[-1].rpartition("=")[2]).lower()
    digits = re.sub(r" ?(?:\(?(?:in )?base \d+\)?|_\{?\d+\}?)$", "", written)
    return digits == (problem.answer or "").lower()


def _comparable(problem: Problem, answer: str) -> tuple[numbers.Number, numbers.Number] | None:
    gold, said = numbers.number(problem.answer or ""), numbers.stated(answer, problem.problem)
    return (gold, said) if gold and said and not numbers.has_stray_percent(gold, said, problem.problem) else None


def _is_latex(form: str) -> bool:
    return bool(_LATEX.search(plain(form)) or re.fullmatch(r"\$.+\$|\\[(\[].+\\[)\]]", form.strip()))


async def _symbolic(comparison: str, gold: str, answer: str, sandbox: Sandbox) -> bool:
    answer = unwrapped(text.forms(answer)[-1])
    return unwrapped(gold) == answer or await sandbox.compare(comparison, gold, answer)
