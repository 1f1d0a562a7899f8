"""The answer in a program's output, and whether it is evidence of its own."""

import re

from hdflow_worker.reasoning.reading.answer import extract
from hdflow_worker.reasoning.reading.meaning import option_meant, options_in

NO_ANSWER = re.compile(r"|None|nan|zoo|\[\]|<.* at 0x\w+>")
LABELLED = re.compile(r"[A-Za-z][A-Za-z' ]{2,80}: (.+)")
CONSTANT = r"""(?:"[^"{\n]*"|'[^'{\n]*'|-?[\d.]++|True|False)"""
ENDS_ON_A_CONSTANT = re.compile(rf"^(?:{CONSTANT}|print\({CONSTANT}\)|(\w++) = {CONSTANT}\n+print\(\1\))\Z", re.M)
SOLUTION = re.compile(r"\{[a-z]: ([^,:{}]+)\}|\(([^,]+),\)")


def answer_printed(output: str, code: str) -> str | None:
    """What a program marked as the answer, or else the last thing that it printed."""
    lines = output.splitlines()
    labelled = LABELLED.fullmatch(lines[-1].strip())
    # A loop's lines are one answer, unless it is a search that prints all that pass the check.
    is_listing = len(lines) > max(1, code.count("print(")) and "check(" not in code
    answer = extract(output) or (labelled[1] if labelled else output if is_listing else lines[-1].strip())
    return None if NO_ANSWER.fullmatch(answer) else answer


def vote_of(code: str, printed: str, problem: str) -> str | None:
    """A program has to compute its answer, and to give one of the options where the problem lists them."""
    if ENDS_ON_A_CONSTANT.search(code):
        return None
    answer = _bare_values(printed)
    if options := options_in(problem):
        return answer if option_meant(answer, options) else None
    return None if _repeats_a_formula(answer, problem) else answer


def _bare_values(printed: str) -> str:
    """SymPy writes the values of one unknown as `[{x: 1}, {x: 2}]` or as `[(1,), (2,)]`."""
    solutions = [SOLUTION.fullmatch(part) for part in printed.removeprefix("[").removesuffix("]").split(", ")]
    return ", ".join(found[1] or found[2] for found in solutions if found) if all(solutions) else printed


def _repeats_a_formula(answer: str, problem: str) -> bool:
    """The formula to be factored has the value of its factors, and would agree with them."""
    formula, text = (each.replace(" ", "").replace("**", "^") for each in (answer, problem))
    return bool(re.search(r"\b[a-z]\b", answer) and re.search(r" [-+] ", answer)) and formula in text
