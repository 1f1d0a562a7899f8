"""Reads the deployment's files, with no other program."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from hdflow.settings import GatewaySettings, WorkerSettings
from hdflow_cli.flags import variable_name
from hdflow_cli.settings import EngineSettings, ProcessSettings, SandboxChoice, StackSettings
from hdflow_sandbox.settings import SandboxSettings

ROOT = Path(__file__).parents[2]
MONITORING = ROOT / "monitoring"
IMAGE_PREFIX = "hdflow-serve-"

SETTINGS = {
    "gateway": [GatewaySettings, ProcessSettings],
    "worker": [WorkerSettings, ProcessSettings],
    "sandbox": [SandboxSettings, ProcessSettings],
    "local": [GatewaySettings, WorkerSettings, SandboxSettings, StackSettings, EngineSettings, SandboxChoice],
    "tune": [],
}
"""What the command of each of the Dockerfile's targets reads."""


def variables_of(target):
    return {variable_name(name) for settings in SETTINGS[target] for name in settings.model_fields}


@dataclass
class Stage:
    parent: str
    steps: list[tuple[str, str]] = field(default_factory=list)


def stages():
    """The Dockerfile's, in order and by name."""
    text = re.sub(r"(?m)^#.*\n|\\\n", "", (ROOT / "Dockerfile").read_text())
    found = {}
    for instruction, rest in re.findall(r"(?m)^(\w+) (.*)", text):
        if instruction == "FROM":
            parent, _, name = rest.split()
            stage = found[name] = Stage(parent)
        else:
            stage.steps.append((instruction, rest))
    return found


def read_yaml(path):
    return yaml.safe_load(path.read_bytes())


def alerts():
    return [rule for group in read_yaml(MONITORING / "alerts.yml")["groups"] for rule in group["rules"]]


def dashboard_queries():
    """By the panel's title and the legend."""
    dashboards = [json.loads(path.read_bytes()) for path in MONITORING.glob("grafana/dashboards/*.json")]
    return {
        f"{panel['title']}: {target['legendFormat']}": target["expr"]
        for dashboard in dashboards
        for panel in dashboard["panels"]
        for target in panel.get("targets", [])
    }


def scaling_query():
    [trigger] = read_yaml(ROOT / "k8s/production/scaling/scaling.yaml")["spec"]["triggers"]
    return trigger["metadata"]["query"]
