"""The answer in a program's output, and whether it is evidence of its own."""

import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

from hdflow_worker.reasoning.reading.agreement import Agreement
from hdflow_worker.reasoning.reading.answer import extract
from hdflow_worker.reasoning.reading.asked import Asked
from hdflow_worker.reasoning.reading.problem import Problem

NO_ANSWER = re.compile(r"|None|nan|zoo|<.* at 0x\w+>")
LABELLED = re.compile(r"[A-Za-z][A-Za-z\d' ]{1,80}[A-Za-z' ]: (.+)")
STATED = re.compile(r"(The .{1,200}? (?:is|are|was|were)) ([-$€£]{,2}\d(?:[\d.,]*\d)?(?:%| [a-z]+)?)\.?")
"""The change since 2018 is -4.5%."""
NAMED = re.compile(r"(\(?[^\W\d][^:=\n]{,80}?)(?: ?[:=] ?|\uff1a|(?<=\)) | (?=[-$€£]?\d[\d.,]*$))\S.*")
"""VAT (19%): 38.0"""
CONSTANT = r"""(?:"[^"{\n]*"|'[^'{\n]*'|-?[\d.]++|True|False)"""
ENDS_ON_A_CONSTANT = re.compile(rf"^(?:{CONSTANT}|print\({CONSTANT}\)|(\w++) = {CONSTANT}\n++print\(\1\))\Z", re.M)
SOLUTION = re.compile(r"\{[a-z]: ([^,:{}]+)\}|\(([^,]+),\)")
# How Python shows a value inside a list, and how a person writes it.
REPRESENTATIONS = [
    (re.compile(shown), written)
    for shown, written in (
        (r"\bnp\.(?:u?int|float|complex)\d*\(([^()]*)\)|\bnp\.str_\(('[^']*')\)|\bnp\.(True|False)_", r"\1\2\3"),
        (r"\b(?:Decimal|Timestamp|Timedelta|Period|np\.datetime64)\('([^']*)'(?:, '[\w-]+')?\)", r"\1"),
        (r"\n(?:(?:Freq|Name|Length): [^\n,]*, ){,3}dtype: [\w\[\]]+\Z", ""),  # The foot of a pandas Series.
        (r"\b(?:Series|Index)\((\[[^][]*\]),\s[^()]*\)", r"\1"),
        (r"\A<\w+Array>\n", ""),
        (r"\bFraction\((-?\d+), (?:1|(\d+))\)", lambda found: "/".join(filter(None, found.groups()))),
        (r"\barray\((\[[^()]*\])(?:, dtype=[\w'<]+)?\)", r"\1"),
    )
]
NUMBERED_SERIES = re.compile(r"(?:\d+ {2,}\S.*\n){1,12}(?:Name: .*, )?dtype: .+")
"""Cells that pandas prints beside the numbers of their rows. An index that means something has its name above."""
MOST_PARTS = 12


def answer_printed(output: str, code: str, asked: Asked) -> str | None:
    """What a program marked as the answer, or else the last thing that it printed for each thing asked."""
    if NUMBERED_SERIES.fullmatch(output):
        output = ", ".join(line.split(maxsplit=1)[1] for line in output.splitlines()[:-1])
    for shown, written in REPRESENTATIONS:
        output = shown.sub(written, output)
    lines = output.splitlines() or [""]
    last = _without_label(lines[-1].strip(), code)
    # A loop's lines are one answer, unless it is a search that prints all that pass the check.
    is_listing = len(lines) > max(1, code.count("print(")) and "check(" not in code
    answer = extract(output) or (len(lines) > 1 and _parts(lines, asked))
    answer = answer or last or (output if is_listing else lines[-1].strip())
    return None if NO_ANSWER.fullmatch(answer) else answer


def vote_of(code: str, printed: str, problem: Problem) -> str | None:
    """A program has to compute its answer, and to give one of the options where the problem lists them."""
    # SymPy finds nothing in equations that were set up wrongly, too.
    if ENDS_ON_A_CONSTANT.search(code) or (printed == "[]" and "solve(" in code):
        return None
    answer = "None" if printed == "[]" else _as_a_person_writes(_bare_values(printed), problem)
    if problem.options:
        return answer if Agreement(problem).option_meant(answer) else None
    return None if _repeats_a_formula(answer, problem.text) else answer


def _without_label(line: str, code: str) -> str | None:
    """The value in a line that introduces it. Words that the program read from its data are no introduction."""
    if labelled := LABELLED.fullmatch(line):
        return labelled[1]
    return stated[2] if (stated := STATED.fullmatch(line)) and stated[1] in code else None


def _parts(lines: list[str], asked: Asked) -> str | None:
    """The lines that answer a question in several parts, without those that only show the working."""
    lines = [line.strip() for line in lines[-MOST_PARTS:] if line.strip()]
    names = [_words(found[1]) if (found := NAMED.fullmatch(line)) else set() for line in lines]
    uses, wanted = Counter(word for name in names for word in name), _words(asked.question)
    named = [line for line, name in zip(lines, names, strict=True) if any(uses[word] == 1 for word in name & wanted)]
    if len(named) > 1 and named[-1] == lines[-1]:
        return "\n".join(named)
    last = names[-asked.parts :]
    is_alike = all(last) or (len(lines) == asked.parts and not any(last))
    return "\n".join(lines[-asked.parts :]) if asked.parts > 1 and is_alike else None


def _words(text: str) -> set[str]:
    words = re.findall(r"[\u3040-\ud7af]|[^\W\d_]+", text.casefold())
    return {word.removesuffix("s") or word for word in words} - {"the", "of", "and", "i", "in", "at", "for"}


def _bare_values(printed: str) -> str:
    """SymPy writes the values of one unknown as `[{x: 1}, {x: 2}]` or as `[(1,), (2,)]`."""
    solutions = [SOLUTION.fullmatch(part) for part in printed.removeprefix("[").removesuffix("]").split(", ")]
    return ", ".join(found[1] or found[2] for found in solutions if found) if all(solutions) else printed


def _as_a_person_writes(printed: str, problem: Problem) -> str:
    """A bare float, rounded if that was asked for, and without the zeros or the noise at its end."""
    if not re.fullmatch(r"-?\d{1,15}\.\d+", printed):
        return printed
    number, step = Decimal(printed), problem.asked.step
    shorter = Decimal(f"{number:.15g}")
    # Below 1 it may be the share, where a percentage is to be rounded.
    if step and Decimal("1e-12") <= step <= 1 and (abs(number) >= 1 or not re.search("%|percent", problem.text)):
        printed = f"{number.quantize(Decimal(step.numerator) / step.denominator, ROUND_HALF_UP):f}"
    elif re.search(r"\.0+$|(?:0{6}|9{6})\d\d?$", printed) and shorter == round(shorter, 6):
        printed = f"{shorter.normalize():f}"
    # Python's 1.125 would be read as 1,125 where a point groups thousands.
    is_ambiguous = problem.conventions.decimal_comma and re.fullmatch(r"-?[1-9]\d{,2}\.\d{3}", printed)
    return printed.replace(".", ",") if is_ambiguous else printed


def _repeats_a_formula(answer: str, problem: str) -> bool:
    """The formula to be factored has the value of its factors, and would agree with them."""
    formula, text = (re.sub(r"[ *{}]", "", each.replace("**", "^").replace("²", "^2")) for each in (answer, problem))
    return bool(re.search(r"\b[a-z]\b", answer) and re.search(r" [-+] ", answer)) and formula in text
