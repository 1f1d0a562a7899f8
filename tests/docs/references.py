"""The manual's tables that come from the code. `python -m tests.docs.references` writes them into its pages.

Each stands between `<!-- generated: NAME -->` and `<!-- /generated -->`.
"""

import ast
import re
from typing import Literal, get_args, get_origin

from hdflow.request import Options, SolveRequest
from hdflow.result import Candidate, Result
from hdflow.settings import GatewaySettings, WorkerSettings
from hdflow.settings.presets import Preset
from hdflow_cli.flags import default_text, description, flag_name, variable_name
from hdflow_cli.settings import EngineSettings, ProcessSettings, SandboxChoice, StackSettings
from hdflow_sandbox.settings import SandboxSettings
from tests.docs.pages import PAGES, ROOT

BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- /generated -->)", re.DOTALL)


def table(headings, rows):
    lines = [f"| {' | '.join(row)} |\n" for row in (headings, *rows)]
    return "".join([lines[0], "|---" * len(headings) + "|\n", *lines[1:]])


def code(text):
    return f"`{text}`" if text else ""


def choices(annotation):
    if get_origin(annotation) is Literal:
        return [each for each in get_args(annotation) if isinstance(each, str)]
    return [choice for each in get_args(annotation) for choice in choices(each)]


def meaning(field):
    """Its description, and its values and default where that does not name them."""
    parts, values = [description(field)], list(map(code, choices(field.annotation)))
    if not all(value in parts[0] for value in values):
        parts.append(f"One of {', '.join(values)}.")
    if field.default and not field.is_required() and not field.default_factory:
        parts.append(f"Default: {code(default_text(field))}.")
    return " ".join(filter(None, parts))


def fields(model, besides=()):
    described = {name: meaning(field) for name, field in model.model_fields.items() if name not in besides}
    return table(["Field", "Meaning"], [[code(name), text] for name, text in described.items()])


def settings(*classes):
    rows = [
        [f"`{flag_name(name)}`, `{variable_name(name)}`", code(default_text(field)), description(field)]
        for each in classes
        for name, field in each.model_fields.items()
    ]
    return table(["Setting", "Default", "Meaning"], rows)


def metrics(*packages):
    sources = [path.read_text() for package in packages for path in sorted((ROOT / package).rglob("*.py"))]
    nodes = [node for source in sources if "prometheus_client" in source for node in ast.walk(ast.parse(source))]
    lines = []
    for node in nodes:
        match node:
            case ast.Call(ast.Name("Counter" | "Gauge" | "Histogram" as kind), [ast.Constant(name), about, *rest]):
                name = f"{name.removesuffix('_total')}_total" if kind == "Counter" else name
                labels = "".join(f"{{{','.join(ast.literal_eval(each))}}}" for each in rest)
                lines.append(f"- `{name}{labels}`: {ast.literal_eval(about)}\n")
    return "".join(sorted(lines))


def tables():
    return {
        "request": fields(SolveRequest),
        "options": fields(Options),
        "result": fields(Result),
        "candidate": fields(Candidate),
        "preset": fields(Preset, besides=SolveRequest.model_fields),
        "serve": settings(StackSettings, EngineSettings, SandboxChoice),
        "gateway": settings(GatewaySettings),
        "worker": settings(WorkerSettings),
        "sandbox": settings(SandboxSettings),
        "process": settings(ProcessSettings),
        "metrics": metrics("service", "worker", "sandbox"),
    }


def current(text, tables):
    return BLOCK.sub(lambda block: f"{block[1]}\n{tables[block[2]]}\n{block[3]}", text)


if __name__ == "__main__":
    made = tables()
    for page in PAGES:
        page.write_text(current(page.read_text(), made))
