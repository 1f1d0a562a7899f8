"""What can be told from the files alone. `.ci/deploy` runs the check_*.py files, which need other programs."""

import re
import runpy
from importlib import import_module

from prometheus_client import REGISTRY

from hdflow_cli.local.container import USER
from hdflow_cli.local.sandboxes import PORT_INSIDE
from tests.deploy import files
from tests.deploy.files import MONITORING, ROOT


def test_every_variable_that_is_named_is_a_setting():
    paths = [ROOT / name for name in ("Dockerfile", "docker-compose.yml", "docs/deployment.md", "docs/monitoring.md")]
    paths += [path for path in ROOT.glob("k8s/**/*") if path.is_file()] + [MONITORING / "alerts.yml"]
    named = {name for path in paths for name in re.findall(r"HDFLOW_\w+", path.read_text())}
    assert named - {name for target in files.SETTINGS for name in files.variables_of(target)} == set()


def test_every_metric_of_ours_that_is_queried_is_exported():
    for role in ("service", "worker", "sandbox"):
        import_module(f"hdflow_{role}.metrics")
    suffixes = {"counter": ["_total"], "histogram": ["_bucket", "_count", "_sum"]}
    exported = {each.name + suffix for each in REGISTRY.collect() for suffix in suffixes.get(each.type, [""])}
    queries = [*files.dashboard_queries().values(), *(alert["expr"] for alert in files.alerts()), files.scaling_query()]
    assert set(re.findall(r"hdflow_\w+", " ".join(queries))) - exported == set()


def test_the_generated_files_are_up_to_date():
    for path, text in runpy.run_path(MONITORING / "build.py")["files"]():
        assert path.read_text() == text, "Run: python monitoring/build.py"


def test_every_alert_says_what_to_do_and_is_tested_and_documented():
    tests, page = (MONITORING / "alerts_test.yml").read_text(), (ROOT / "docs/monitoring.md").read_text()
    for alert in files.alerts():
        assert alert["annotations"].keys() == {"summary", "action"}
        assert f'alertname="{alert["alert"]}"' in tests
        assert f"`{alert['alert']}`" in page


def test_the_sandbox_target_suits_hdflow_serve():
    stages = files.stages()
    assert {("USER", USER), ("EXPOSE", str(PORT_INSIDE))} <= set(stages["sandbox"].steps)
    built = list(stages.values())[: list(stages).index("sandbox") + 1]
    steps = [rest for stage in built for instruction, rest in stage.steps if instruction in ("RUN", "COPY", "ADD")]
    flags = {flag for rest in steps for flag in re.findall(r"--\w+", re.match(r"(--\S+ |)*", rest)[0])}
    assert flags <= {"--from", "--chown"}, "the classic builder knows no other"
    assert not any("<<" in rest for rest in steps)
