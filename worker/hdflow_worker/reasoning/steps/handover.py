"""Hands the results of a workflow's experts to a later program as data, so that the model retypes none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

LONGEST_SHOWN = 600
EXCERPT = 300
FENCED = re.compile(r"```\w* \n (.*?) \s* ```  # An expert in words often fences its data", re.VERBOSE | re.DOTALL)
READS_INPUTS = re.compile(r"\b(?: previous | results | input | stdin )\b", re.VERBOSE)

# Only what starts like a literal is taken for one, or 1,200 would become a tuple.
DEFINE = """\
import ast, io, sys
def _value(text):
    for read in (json.loads, ast.literal_eval)[: 2 if text.startswith((*"[({{'", "True", "False")) else 1]:
        try:
            return read(text)
        except Exception:
            pass
    return text
results = {{name: _value(text) for name, text in {texts!r}.items()}}
previous = results[{last!r}]
sys.stdin = io.StringIO(f"{{previous}}\\n")
"""


@dataclass(frozen=True)
class Finding:
    """What an expert came to."""

    expert: str
    text: str
    is_printed: bool = False
    is_result: bool = True
    """False where the text only says why there is none."""

    @property
    def data(self) -> str:
        return fenced[1].strip() if (fenced := FENCED.fullmatch(self.text)) else self.text

    @property
    def excerpt(self) -> str:
        """The start of long data. Prose stays whole, since it may be advice that the reader needs."""
        if len(self.text) <= LONGEST_SHOWN or not (self.is_printed or self.data.startswith(tuple("[({"))):
            return self.text
        return f"{self.data[:EXCERPT]} … ({len(self.data):,} characters in all)"


def inputs(findings: Sequence[Finding], code: str) -> str:
    """Lines that define `results` and `previous`, if the code may use them.

    `previous` is on standard input too, where the hybrid-tuned model has learnt to look for it.
    """
    texts = {finding.expert: finding.data for finding in findings if finding.is_result}
    return DEFINE.format(texts=texts, last=list(texts)[-1]) if texts and READS_INPUTS.search(code) else ""
