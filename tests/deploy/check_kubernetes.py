"""The manifests, before a real API server. It has no nodes, so no pod ever starts."""

import copy
import re
import shutil
import subprocess
from importlib.metadata import version
from itertools import product

import pytest
import yaml

from hdflow.job import DEFAULT_POOL
from hdflow.settings import GatewaySettings
from tests.deploy import files
from tests.deploy.files import MONITORING, ROOT
from tests.deploy.manifests import (
    OVERLAYS,
    containers_in,
    kubernetes_containers,
    kustomized,
    of_kind,
    output,
    pods,
    secrets,
    selected,
    selected_pods,
)
from tests.support import Process, eventually, free_port

# A bare API server lacks their definitions, so check_operators.py has their schemas.
OPERATORS_KINDS = {"ScaledObject", "ServiceMonitor", "PrometheusRule"}


@pytest.fixture(scope="module")
def dry_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    port, etcd_port = free_port(), free_port()
    etcd_url, peer_url = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{free_port()}"
    token, key = secrets()["HDFLOW_API_KEYS"], folder / "key.pem"
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    output("openssl", "genrsa", "-out", key)
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": etcd_url,
        "advertise-client-urls": etcd_url,
        "listen-peer-urls": peer_url,
        "initial-advertise-peer-urls": peer_url,
        "initial-cluster": f"default={peer_url}",
    }
    server = {
        "etcd-servers": etcd_url,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "cert-dir": folder,
        "token-auth-file": folder / "tokens.csv",
        "service-account-issuer": "test",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
    }
    client = {
        "kubeconfig": "/dev/null",
        "cache-dir": folder / "cache",
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": folder / "apiserver.crt",
        "token": token,
    }

    def kubectl(*words, objects=()):
        command = ["kubectl", *_flags(client), "--warnings-as-errors", *words]
        return subprocess.run(command, input=yaml.dump_all(objects), capture_output=True, text=True)

    with Process(["etcd", *_flags(etcd)], etcd_port), Process(["kube-apiserver", *_flags(server)], port):
        eventually(lambda: kubectl("get", "--raw", "/readyz").returncode == 0, 300)
        # A dry run makes nothing, and the pod security level is the namespace's.
        kubectl("apply", "-f", "-", objects=of_kind("base", "Namespace").values()).check_returncode()
        yield lambda objects: kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-", objects=objects)


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_the_api_server_accepts_it_without_a_warning(dry_run, overlay):
    objects = [each for each in kustomized(overlay) if each["kind"] not in OPERATORS_KINDS]
    assert {each["metadata"].get("namespace") for each in objects if each["kind"] != "Namespace"} == {"hdflow"}
    done = dry_run(objects)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("(server dry run)") == len(objects)


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [({"securityContext": {}}, 'PodSecurity "restricted'), ({"livenesProbe": {}}, "unknown field")],
)
def test_the_api_server_would_refuse_a_fault(dry_run, fault, complaint):
    workers = copy.deepcopy(of_kind("base", "StatefulSet")["hdflow-worker"])
    workers["spec"]["template"]["spec"]["initContainers"][0] |= fault
    done = dry_run([workers])
    assert done.returncode != 0
    assert complaint in done.stderr


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_pods_get_no_service_links_and_no_token_for_the_cluster(overlay):
    for name, pod in pods(overlay).items():
        assert pod["spec"]["enableServiceLinks"] is pod["spec"]["automountServiceAccountToken"] is False, name


def test_our_images_have_this_version():
    ours = [each for each in kubernetes_containers("base").values() if each.target]
    assert {each.image.partition(":")[2] for each in ours} == {version("hdflow-serve")}


def test_services_and_probes_use_the_ports_that_the_images_listen_on():
    for name, service in of_kind("base", "Service").items():
        [pod] = selected_pods("base", {"matchLabels": service["spec"]["selector"]})
        open_ports = {port["containerPort"] for each in containers_in(pods("base")[pod]) for port in each["ports"]}
        assert {port["port"] for port in service["spec"]["ports"]} <= open_ports, name
    for container in (each for pod in pods("base").values() for each in containers_in(pod)):
        [port] = container["ports"]
        probes = [probe["httpGet"] for key, probe in container.items() if key.endswith("Probe") and "httpGet" in probe]
        assert all(probe["port"] == port["name"] for probe in probes)
        if stage := files.stages().get(container["name"]):
            assert ("EXPOSE", str(port["containerPort"])) in stage.steps


@pytest.mark.parametrize(("name", "variable"), [("gateway", "HDFLOW_SHUTDOWN_S"), ("worker", "HDFLOW_DRAIN_S")])
def test_a_pod_has_time_to_drain(name, variable):
    drain_s = int(kubernetes_containers("base")[name].env[variable])
    assert pods("base")[f"hdflow-{name}"]["spec"]["terminationGracePeriodSeconds"] >= drain_s + 15


@pytest.mark.parametrize("overlay", ["production", "platform"])
def test_scalers_and_budgets_name_real_workloads(overlay):
    workloads = of_kind(overlay, "Deployment", "StatefulSet")
    scalers = of_kind(overlay, "HorizontalPodAutoscaler", "ScaledObject")
    budgets = of_kind(overlay, "PodDisruptionBudget")
    assert scalers.keys() == workloads.keys() - {"hdflow-redis"}
    assert budgets.keys() == (workloads if overlay == "platform" else scalers).keys()
    for name, scaler in scalers.items():
        assert scaler["spec"]["scaleTargetRef"] == {
            "apiVersion": "apps/v1",
            "kind": workloads[name]["kind"],
            "name": name,
        }
        assert "replicas" not in workloads[name]["spec"], "each `kubectl apply` would undo the scaling"
    for name, guard in [*budgets.items(), *workloads.items()]:
        assert selected_pods(overlay, guard["spec"]["selector"]) == {name}


def test_each_pool_of_the_presets_has_its_own_model_and_is_scaled_on_its_own_queue():
    containers, scalers = kubernetes_containers("platform"), of_kind("platform", "ScaledObject")
    models = {}
    for suffix in ("", "-large"):
        worker = containers[f"worker{suffix}"].env
        pool = worker.get("HDFLOW_POOL", DEFAULT_POOL)
        models[pool] = worker["HDFLOW_MODEL"]
        assert models[pool] in containers[f"vllm{suffix}"].arguments
        assert worker["HDFLOW_REDIS_URL"] == containers["gateway"].env["HDFLOW_REDIS_URL"]
        [trigger] = scalers[f"hdflow-worker{suffix}"]["spec"]["triggers"]
        assert re.findall(r'pool="(.*?)"', trigger["metadata"]["query"]) == [pool]
    assert len(set(models.values())) == 2
    assert GatewaySettings(presets=ROOT / "k8s/platform/presets.yaml").catalog.pools == models.keys()


def test_the_service_monitor_gives_the_jobs_that_compose_has():
    [monitor], services = of_kind("production", "ServiceMonitor").values(), of_kind("production", "Service")
    names = selected(monitor["spec"]["selector"], {name: each["metadata"]["labels"] for name, each in services.items()})
    assert names == {job["job_name"] for job in files.read_yaml(MONITORING / "prometheus.yml")["scrape_configs"]}
    [endpoint] = monitor["spec"]["endpoints"]
    assert {port["name"] for name in names for port in services[name]["spec"]["ports"]} == {endpoint["port"]}


@pytest.mark.parametrize("overlay", ["production", "gvisor", "platform"])
def test_who_may_connect_to_whom(overlay):
    allowed, confined, let_out = set(), set(), set()
    for policy in (each["spec"] for each in of_kind(overlay, "NetworkPolicy").values()):
        guarded = selected_pods(overlay, policy["podSelector"])
        confined |= guarded if "Egress" in policy["policyTypes"] else set()
        let_out |= guarded if "egress" in policy else set()
        for rule in policy.get("ingress", []):
            callers = {caller for peer in rule["from"] for caller in _peers(overlay, peer)}
            for name in guarded:
                servers = [each for each in containers_in(pods(overlay)[name]) if _listens(each, rule["ports"])]
                allowed |= {(caller, server["name"]) for caller in callers for server in servers}
    workers = {name for name in pods(overlay) if name.startswith("hdflow-worker")}
    replicas = {"hdflow-redis"} if overlay == "platform" else set()
    assert (confined, let_out) == ({"hdflow-sandbox", "hdflow-redis"}, replicas)
    assert allowed == {
        *product({"hdflow-gateway", *workers, *replicas}, ["redis", "sentinel"] if replicas else ["redis"]),
        *product(workers, ["sandbox"]),
        *product(["monitoring"], ["worker", "vllm", "sandbox"]),
    }


def test_only_under_gvisor_may_landlock_be_missing():
    for overlay, expected in {"production": (None, None), "gvisor": ("gvisor", "landlock")}.items():
        runtime = pods(overlay)["hdflow-sandbox"]["spec"].get("runtimeClassName")
        assert (runtime, kubernetes_containers(overlay)["sandbox"].env.get("HDFLOW_SANDBOX_ALLOW_MISSING")) == expected


def test_the_overlays_in_the_docs_build_and_are_accepted(dry_run, tmp_path):
    for folder in ("k8s", "monitoring", "cli/hdflow_cli/vllm_launcher"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    built = {}
    for path, text in re.findall(
        r"```yaml\n# (k8s/\S+)\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL
    ):
        (folder := (tmp_path / path).parent).mkdir()
        (tmp_path / path).write_text(text)
        shutil.copy(ROOT / "k8s/platform/presets.yaml", folder)
        built[folder.name] = output("kubectl", "kustomize", folder)
        done = dry_run([each for each in yaml.safe_load_all(built[folder.name]) if each["kind"] not in OPERATORS_KINDS])
        assert (done.returncode, done.stderr) == (0, "")
    assert built["mine"].count("image: REGISTRY/") == 3
    assert 'HDFLOW_MAX_OPEN_JOBS: "1024"' in built["mine"]
    assert all(word in built["teams"] for word in ("HDFLOW_ACCOUNTS", "name: hdflow-presets-", "redis+sentinel"))
    assert built["teams"].count("name: HDFLOW_ADAPTERS") == built["teams"].count("claimName: hdflow-adapters") == 2


def _flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


def _peers(overlay, peer):
    if "namespaceSelector" in peer:
        return peer["namespaceSelector"]["matchLabels"].values()
    return selected_pods(overlay, peer["podSelector"])


def _listens(container, ports):
    return any({"port": each["containerPort"]} in ports for each in container.get("ports", []))
