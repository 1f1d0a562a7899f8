"""docker-compose.yml, as `docker-compose config` resolves it."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.deploy import files
from tests.deploy.files import IMAGE_PREFIX, MONITORING, ROOT
from tests.deploy.manifests import compose, compose_containers, kubernetes_containers

ALWAYS = {"gateway", "redis", "sandbox", "prometheus", "grafana"}
EVERYTHING = ("--profile", "*")


@pytest.mark.parametrize(
    ("flags", "workers"),
    [((), {"worker", "vllm"}), (("--profile", "gpu"), {"worker", "vllm"}), (("--profile", "cpu"), {"worker-cpu"})],
)
def test_a_profile_chooses_the_workers(flags, workers):
    assert compose(*flags)["services"].keys() == ALWAYS | workers


def test_without_secrets_it_says_how_to_make_them():
    command = [shutil.which("docker-compose"), "--env-file", "/dev/null", "config"]
    done = subprocess.run(command, cwd=ROOT, env={}, capture_output=True, text=True)
    assert done.returncode != 0
    assert "k8s/make-secrets" in done.stderr


def test_what_is_built_or_mounted_exists_and_only_loopback_is_published():
    for service in compose(*EVERYTHING)["services"].values():
        if build := service.get("build"):
            assert build["target"] in files.stages()
            assert service["image"] == IMAGE_PREFIX + build["target"]
        assert all(Path(each["source"]).exists() for each in service.get("volumes", []) if each["type"] == "bind")
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))


def test_the_sandbox_reaches_neither_redis_nor_the_outside():
    config = compose(*EVERYTHING)
    sandbox = config["services"]["sandbox"]
    assert (sandbox["read_only"], sandbox["cap_drop"], sandbox.get("volumes")) == (True, ["ALL"], None)
    assert all(config["networks"][name]["internal"] for name in sandbox["networks"])
    assert _neighbours("sandbox") == {"worker", "worker-cpu", "prometheus"}
    assert _neighbours("redis") == {"gateway", "worker", "worker-cpu"}


def test_prometheus_finds_each_server_at_its_port():
    services = compose(*EVERYTHING)["services"]
    addresses = set()
    for name in _neighbours("prometheus") - {"grafana"}:
        service = services[name]
        aliases = (service["networks"].get("default") or {}).get("aliases", [name])
        if name == "vllm":
            [port] = [word.removeprefix("--port=") for word in service["command"] if word.startswith("--port=")]
        else:
            exposed = dict(files.stages()[service["build"]["target"]].steps)["EXPOSE"]
            port = service["environment"].get("HDFLOW_PORT", exposed)
        addresses.add((*aliases, int(port)))
    jobs = files.read_yaml(MONITORING / "prometheus.yml")["scrape_configs"]
    assert {(*each["names"], each["port"]) for job in jobs for each in job["dns_sd_configs"]} == addresses


@pytest.mark.parametrize("name", ["vllm", "redis"])
def test_kubernetes_runs_the_same_servers(name):
    service, container = compose_containers()[name], kubernetes_containers("base")[name]
    assert (service.image, service.arguments) == (container.image, container.arguments)


def _neighbours(name):
    services = compose(*EVERYTHING)["services"]
    networks = services[name]["networks"].keys()
    return {other for other, service in services.items() if other != name and networks & service["networks"].keys()}
