"""The report's findings and tables as Markdown."""

import re
from collections.abc import Callable, Iterable

from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.summary import Summary
from hdflow_lab.report import findings, tables

PARTS: dict[str, Callable[[dict[str, Summary]], tables.Table | Iterable[str]]] = {
    "verdict": findings.verdict,
    "modes": tables.modes,
    "pairs": tables.pairs,
    "verified": tables.verification,
    "confidence": tables.confidence,
    "thresholds": tables.thresholds,
    "fields": tables.fields,
    "refusals": tables.refusals,
    "subjects": tables.subjects,
    "notes": findings.notes,
}


def markdown(summaries: dict[str, Summary], parts: Iterable[str]) -> str:
    blocks = []
    for name in parts:
        if name not in PARTS:
            raise LabError(f"{name} is not one of {', '.join(PARTS)}.")
        part = PARTS[name](summaries)
        blocks.append(_table(part) if isinstance(part, tables.Table) else "\n".join(map(_escaped, part)))
    return "\n\n".join(filter(None, blocks))


def _table(table: tables.Table) -> str:
    rule = ["---" if at < table.labels else "--:" for at in range(len(table.headings))]
    rows = [table.headings, rule, *table.rows] if table.rows else []
    return "\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in rows)


def _escaped(text: str) -> str:
    return re.sub(r"[\\|<*`\[]", r"\\\g<0>", text).replace("\n", " ")
