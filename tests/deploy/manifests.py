"""The containers that Docker Compose and Kubernetes would start, with every variable resolved."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache

import yaml

from tests.deploy.files import IMAGE_PREFIX, ROOT

OVERLAYS = sorted(path.parent.name for path in ROOT.glob("k8s/*/kustomization.yaml"))


@dataclass
class Container:
    image: str
    arguments: list[str]
    env: dict[str, str]
    hosts: list[str]
    """The names by which others reach it."""

    @property
    def target(self):
        """In the Dockerfile, or None for another's image."""
        return self.image.partition(":")[0].removeprefix(IMAGE_PREFIX) if self.image.startswith(IMAGE_PREFIX) else None


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@cache
def secrets():
    return dict(line.split("=") for line in output(ROOT / "k8s/make-secrets").split())


@cache
def compose(*flags):
    program = output("which", "docker-compose").strip()
    return yaml.safe_load(output(program, "--env-file", "/dev/null", *flags, "config", cwd=ROOT, env=secrets()))


def compose_containers(*flags):
    return {
        name: Container(service["image"], _words(service), service.get("environment", {}), [name])
        for name, service in compose(*flags)["services"].items()
    }


@cache
def kustomized(overlay):
    return list(yaml.safe_load_all(output("kustomize", "build", ROOT / "k8s" / overlay)))


def of_kind(overlay, *kinds):
    return {each["metadata"]["name"]: each for each in kustomized(overlay) if each["kind"] in kinds}


def pods(overlay):
    workloads = of_kind(overlay, "Deployment", "StatefulSet", "Job")
    return {name: workload["spec"]["template"] for name, workload in workloads.items()}


def containers_in(pod):
    return [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]


def selected(selector, labels_by_name):
    """The names whose labels a Kubernetes selector matches."""
    allowed = {key: [value] for key, value in selector.get("matchLabels", {}).items()}
    for expression in selector.get("matchExpressions", []):
        assert expression["operator"] == "In"
        allowed[expression["key"]] = expression["values"]
    return {name for name, labels in labels_by_name.items() if all(labels.get(k) in v for k, v in allowed.items())}


def selected_pods(overlay, selector):
    return selected(selector, {name: pod["metadata"]["labels"] for name, pod in pods(overlay).items()})


def kubernetes_containers(overlay):
    """By name. Those of a further pool end in its name, as `worker-large` does."""
    maps = {name: each["data"] for name, each in of_kind(overlay, "ConfigMap").items()}
    found = {}
    for name, pod in pods(overlay).items():
        services = of_kind(overlay, "Service").items()
        hosts = [
            host for host, each in services if name in selected_pods(overlay, {"matchLabels": each["spec"]["selector"]})
        ]
        for each in containers_in(pod):
            env = _environment(each, maps, pod_name=f"{name}-0")
            arguments = [_expanded(word, env) for word in (*each.get("command", []), *each.get("args", []))]
            neighbours = ["127.0.0.1"] if len(containers_in(pod)) > 1 else []
            suffix = name.removeprefix("hdflow-worker") if name.startswith("hdflow-worker") else ""
            found[each["name"] + suffix] = Container(each["image"], arguments, env, hosts + neighbours)
    return found


def _words(service):
    return (service.get("entrypoint") or []) + (service.get("command") or [])


def _environment(container, maps, pod_name):
    env = {}
    for source in container.get("envFrom", []):
        env |= maps[source["configMapRef"]["name"]]
    for variable in container.get("env", []):
        match variable:
            case {"value": value}:
                env[variable["name"]] = _expanded(value, env)
            case {"valueFrom": {"configMapKeyRef": {"name": name, "key": key}}}:
                env[variable["name"]] = maps[name][key]
            case {"valueFrom": {"secretKeyRef": {"optional": True}}}:
                pass
            case {"valueFrom": {"secretKeyRef": {"name": "hdflow", "key": key}}}:
                env[variable["name"]] = secrets()[key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
                env[variable["name"]] = pod_name
            case _:
                raise AssertionError(f"cannot resolve {variable}")
    return env


def _expanded(text, env):
    return re.sub(r"\$\((\w+)\)", lambda reference: env[reference[1]], text)
