"""Each image's steps and command, replayed with the variables that the manifests give it."""

import json
import re
import subprocess

import httpx
import pytest

from tests.cli import tiny_llama
from tests.deploy import files, manifests
from tests.deploy.files import ROOT
from tests.deploy.images import build_context
from tests.deploy.manifests import compose_containers, kubernetes_containers, output
from tests.deploy.replay import Replay
from tests.support import eventually
from tests.support.learning import TOPICS, tickets, write_embedder

SERVERS = ["gateway", "worker", "sandbox", "local"]
IN_THE_BASE_IMAGE = {"libc6", "libgcc-s1", "libstdc++6", "zlib1g"}
DEPLOYMENTS = {
    "compose": compose_containers,
    "compose-cpu": lambda: compose_containers("--profile", "cpu"),
    **{name: lambda name=name: kubernetes_containers(name) for name in manifests.OVERLAYS},
}


def test_hadolint():
    output("hadolint", "Dockerfile", cwd=ROOT)


def test_only_the_package_is_sent_to_the_builder():
    packages = {"cli", "core", "lab", "sandbox", "service", "worker"}
    others = {name for name in build_context() if name.split("/")[0] not in packages or name.endswith(".pyc")}
    pins = {"constraints.txt", "constraints-tune.txt"}
    assert others == {".dockerignore", "Dockerfile", "LICENSE", "README.md", "pyproject.toml", *pins}


@pytest.mark.parametrize("deployment", DEPLOYMENTS)
def test_a_container_gets_only_settings_that_it_reads(deployment):
    for name, container in DEPLOYMENTS[deployment]().items():
        if container.target:
            ours = {variable for variable in container.env if variable.startswith("HDFLOW_")}
            assert ours <= files.variables_of(container.target), name
        if container.target == "sandbox":
            held = [key for key, secret in manifests.secrets().items() if secret in str(container)]
            assert held == ["HDFLOW_SANDBOX_TOKEN_SHA256"]


@pytest.mark.parametrize("target", SERVERS)
def test_an_image_is_not_root_and_listens_where_it_says(images, target):
    image = images[target]
    assert re.fullmatch(r"[1-9]\d*:[1-9]\d*", image.user), "runAsNonRoot needs a number"
    assert (image.env["HDFLOW_HOST"], [image.env["HDFLOW_PORT"]]) == ("0.0.0.0", image.lists["EXPOSE"])
    assert not image.path("/src").exists()


@pytest.mark.parametrize("target", SERVERS)
def test_an_image_installs_the_system_libraries_that_it_loads(images, target):
    image = images[target]
    linked = subprocess.run(["ldd", *image.root.rglob("*.so")], capture_output=True, text=True).stdout
    libraries = set(re.findall(r"(\S+) => /(?:usr/)?lib", linked))
    if target in ("sandbox", "local"):
        libraries.add("libseccomp.so.2")  # Through ctypes.
    owners = output("dpkg", "--search", *(f"*-linux-gnu/{name}" for name in libraries))
    assert set(re.findall(r"(?m)^([^: ]+):", owners)) - IN_THE_BASE_IMAGE == image.packages


@pytest.mark.parametrize("deployment", ["compose", "gvisor"])
def test_the_containers_solve_a_problem_together(images, deployment, tmp_path):
    containers = DEPLOYMENTS[deployment]()
    with Replay(containers, images, tmp_path) as replay:
        replay.start_redis()
        engine = replay.start_engine()
        sandbox, worker, gateway = (replay.start(name) for name in ("sandbox", "worker", "gateway"))

        result = replay.client(gateway).solve("6 * 7?", mode="hybrid", check="import sympy\ncheck = '42'.__eq__")
        assert (result.answer, result.verified_by) == ("42", "check")
        assert engine.requests[0].headers["authorization"] == f"Bearer {containers['vllm'].env['VLLM_API_KEY']}"
        assert httpx.get(f"{sandbox.url}/readyz").json()["missing"] == []
        assert httpx.get(f"{gateway.url}/").status_code == 200
        assert httpx.post(f"{gateway.url}/solve", json={"problem": "6 * 7?"}).status_code == 401
        assert httpx.post(f"{sandbox.url}/run", json={"code": "1"}).status_code == 401

        engine.loading = True
        eventually(lambda: not images["worker"].is_healthy(worker.port))
    assert [process.child.returncode for process in (sandbox, worker, gateway)] == [0, 0, 0]


def test_a_preset_learns_in_the_workers_image(images, tmp_path):
    worker, containers = images["worker"], DEPLOYMENTS["compose"]()
    preset = {"labels": [*TOPICS], "precision": 0.9, "embedder": str(write_embedder(worker.path("/embedder")))}
    (presets := images["gateway"].path("/learning.yaml")).write_text(json.dumps({"presets": {"tickets": preset}}))
    (rows := worker.path("/rows.csv")).write_text("\n".join(map(",".join, [("problem", "answer"), *tickets(200)])))
    with Replay(containers, images, tmp_path) as replay:
        replay.start_redis()
        replay.start_engine()
        replay.start("sandbox")
        replay.start("worker")
        gateway = replay.start("gateway", HDFLOW_PRESETS=presets)
        key = {"HDFLOW_API_KEY": containers["gateway"].env["HDFLOW_API_KEYS"]}
        output(*worker.command(["hdflow", "learn", "tickets", rows, "--url", gateway.url], key))
        result = replay.client(gateway).solve("parcel late courier lost box", model="tickets")
    assert (result.answer, result.rung, result.decision) == ("delivery", 0, "accept")


def test_the_cpu_profile_generates_with_llama_cpp(images, tmp_path):
    model = images["local"].path("/model")
    tiny_llama.save(model)
    with Replay(DEPLOYMENTS["compose-cpu"](), images, tmp_path) as replay:
        replay.start_redis()
        replay.start("sandbox")
        worker = replay.start("worker-cpu", HDFLOW_MODEL=model)
        result = replay.client(replay.start("gateway")).solve("1234", mode="direct", max_tokens=4, seed=0)
        assert result.usage.completion_tokens > 0
    assert worker.child.returncode == 0


def test_the_tune_image_has_what_its_job_runs(images, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "false")  # Compiling all of PyTorch would take minutes.
    image, job = images["tune"], kubernetes_containers("tune")["tune"]
    assert image.path("/opt/venv/bin/" + job.arguments[0]).exists()
    usage = output(*image.command(image.lists["ENTRYPOINT"] + image.lists["CMD"], {}))
    flags = [word.partition("=")[0] for word in job.arguments[job.arguments.index("tune") :] if word.startswith("--")]
    assert flags
    assert all(flag in usage for flag in flags)
    output(*image.command(["python", "-c", "import hdflow_lab.tuning.training"], {}))
