"""A real Prometheus scrapes two gateways, two workers and a sandbox while they work."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from string import Template
from types import SimpleNamespace

import httpx
import pytest
import yaml

import hdflow
from tests.deploy import files
from tests.deploy.files import MONITORING
from tests.deploy.manifests import compose_containers, of_kind, output, secrets
from tests.deploy.replay import Replay
from tests.support import Process, Reply, eventually, free_port

SCRAPE_S = 0.5
PROCESSES = 5
BACKLOG = 7
"""More than the workers take, and than any later round has."""
GRAFANA_VARIABLES = {"namespace": "hdflow", "__rate_interval": "1m", "__range": "1h"}
ZERO_WHEN_HEALTHY = {"Alerts firing: alerts", "Load on the sandboxes: restarts of a warm parent"}
SLOW_CHECK = "import time\ntime.sleep(0.3)\ncheck = '42'.__eq__"
AUDITED = {"learn": True, "audit": 1, "min_confidence": 0.5, "check": SLOW_CHECK}
ROUND = [
    {"problem": "easy", "mode": "hybrid"},
    {"problem": "doubtful", "mode": "hybrid", "max_tokens": 40},
    {"problem": "checked", "mode": "auto", "check": SLOW_CHECK},
    {"problem": "checked", "mode": "hybrid", "check": SLOW_CHECK},
    {"problem": "audited", "model": "audited"},
    {"problem": "fails", "mode": "hybrid", "check": "no check"},
    {"problem": "refused", "timeout_s": 10**6},
]


class Prometheus(Process):
    def __init__(self, folder, targets):
        """Takes monitoring/prometheus.yml, with `targets` by job in place of Docker's DNS."""
        config = files.read_yaml(MONITORING / "prometheus.yml")
        config["global"]["scrape_interval"] = f"{SCRAPE_S * 1000:.0f}ms"
        config["rule_files"] = [str(MONITORING / name) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            del job["dns_sd_configs"]
            job["static_configs"] = [{"targets": [f"127.0.0.1:{each.port}" for each in targets[job["job_name"]]]}]
        (folder / "prometheus.yml").write_text(yaml.dump(config))
        port = free_port()
        flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/tsdb"]
        super().__init__(["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"], port)
        self._since = time.time()

    def now(self, query):
        return [float(series["value"][1]) for series in self._ask("query", query)]

    def total(self, counter):
        """Not of the newest samples, which a scrape that timed out on a busy machine would hide."""
        return sum(self.now(f"max_over_time({counter}[1h])"))

    def ever(self, query):
        """Up to a step from now, or the last step could fall before the newest scrape."""
        found = self._ask("query_range", query, start=self._since, end=time.time() + SCRAPE_S, step=SCRAPE_S)
        return [float(value) for series in found for _, value in series["values"]]

    def _ask(self, route, query, **window):
        query = Template(query).substitute(GRAFANA_VARIABLES)
        response = httpx.get(f"{self.url}/api/v1/{route}", params={"query": query, **window}, timeout=60, verify=False)
        assert response.is_success, response.text
        return response.json()["data"]["result"]


@pytest.fixture(scope="module")
def run(images, tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitoring")
    with Replay(compose_containers(), images, folder) as replay:
        replay.start_redis()
        engine = replay.start_engine()
        engine.script(
            default=Reply("Six sevens are 42.\nFINAL ANSWER: 42", cached_tokens=1, delay_s=0.01),
            verify=lambda call: f"FINAL ASSESSMENT: {'NO' if 'doubtful' in call.prompt else 'YES'}",
            direct=lambda _: Reply("stalls", stall_after=0),
        )
        sandbox = replay.start("sandbox", HDFLOW_SANDBOX_MAX_PROGRAMS=1)
        accounts = images["gateway"].path("/accounts.yaml")
        accounts.write_text(f"accounts: {{search: {{keys: [{secrets()['HDFLOW_API_KEYS']}], daily_tokens: 10000000}}}}")
        presets = images["gateway"].path("/presets.yaml")
        presets.write_text(yaml.dump({"presets": {"audited": AUDITED}}))
        files_given = {"HDFLOW_ACCOUNTS": accounts, "HDFLOW_PRESETS": presets}
        gateways = [replay.start("gateway", **files_given, HDFLOW_API_KEYS="") for _ in range(2)]
        workers = [replay.start("worker", HDFLOW_CONCURRENCY=2) for _ in range(2)]
        targets = {"hdflow-gateway": gateways, "hdflow-worker": workers, "hdflow-sandbox": [sandbox], "hdflow-vllm": []}
        prometheus = replay.enter_context(Prometheus(folder, targets))
        eventually(
            lambda: httpx.get(f"{prometheus.url}/-/ready").is_success and prometheus.now("sum(up)") == [PROCESSES]
        )
        clients = [replay.client(gateway) for gateway in gateways]

        stalled = [clients[0].submit("stalls", mode="direct") for _ in range(BACKLOG)]
        eventually(lambda: len(engine.stalled) == 4)
        _wait_for_scrapes(prometheus)

        engine.stop()
        eventually(lambda: prometheus.total("hdflow_handbacks_total"))
        engine.release()
        engine.start()
        results = [list(clients[0].events(job.id))[-1].result for job in stalled]

        for client in clients * 3:
            with ThreadPoolExecutor(len(ROUND)) as pool:
                results += filter(None, pool.map(_solve, [client] * len(ROUND), ROUND))
        clients[0].feedback(next(result.id for result in results if result.preset), correct=True)
        eventually(lambda: prometheus.total("hdflow_preset_audits"))
        _wait_for_scrapes(prometheus)
        yield SimpleNamespace(prometheus=prometheus, results=results)


def test_promtool_accepts_the_configuration_and_the_alerts_pass_their_tests():
    output("promtool", "check", "config", "--lint-fatal", MONITORING / "prometheus.yml")
    output("promtool", "test", "rules", MONITORING / "alerts_test.yml")


@pytest.mark.parametrize("name", files.dashboard_queries())
def test_a_dashboards_query_returns_data(run, name):
    query = files.dashboard_queries()[name]
    values = run.prometheus.ever(query)
    if "vllm:" in query:
        pytest.skip("Prometheus accepts the query, but no vLLM runs here.")
    assert set(values) == {0} if name in ZERO_WHEN_HEALTHY else any(value > 0 for value in values)


def test_every_series_that_an_alert_reads_exists(run):
    queries = " ".join(alert["expr"] for alert in files.alerts())
    selectors = re.findall(r"\b(?:hdflow_\w+|up)\b(?:\{[^}]*\})?", queries)
    assert [selector for selector in selectors if not run.prometheus.ever(selector)] == []


def test_workers_are_scaled_on_the_open_jobs_however_many_gateways_report_them(run):
    assert max(run.prometheus.ever(files.scaling_query())) == BACKLOG
    [large] = of_kind("platform", "ScaledObject")["hdflow-worker-large"]["spec"]["triggers"]
    assert not any(run.prometheus.ever(large["metadata"]["query"]))


def test_the_gateways_together_count_each_job_and_token_once(run):
    total, generated = run.prometheus.total, sum(result.usage.completion_tokens for result in run.results)
    assert total("hdflow_requests_total") == len(run.results)
    assert total('hdflow_tokens_total{kind="completion"}') == generated
    assert total('hdflow_stage_tokens_total{kind="completion"}') == generated
    assert total('hdflow_model_tokens_total{kind="completion"}') == generated
    assert total('hdflow_account_tokens_total{account="search", kind="completion"}') == generated


def _solve(client, fields):
    try:
        return client.solve(**fields)
    except hdflow.APIError as error:
        return error.result


def _wait_for_scrapes(prometheus):
    started = time.time()
    eventually(lambda: prometheus.now(f"count(up == 1 and timestamp(up) > {started})") == [PROCESSES])
