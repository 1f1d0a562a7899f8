import subprocess
import sys

import pytest
from typer.main import get_command

from hdflow.settings import GatewaySettings, WorkerSettings
from hdflow_cli.flags import as_variables, load
from hdflow_cli.main import app
from hdflow_sandbox.settings import SandboxSettings


@pytest.mark.parametrize(
    ("role", "settings"), [("gateway", GatewaySettings), ("worker", WorkerSettings), ("sandbox", SandboxSettings)]
)
def test_every_setting_of_a_role_is_a_flag_of_its_command_and_of_serve(role, settings):
    for command in (role, "serve"):
        flags = {parameter.name: parameter.help for parameter in get_command(app).commands[command].params}
        assert [name for name in settings.model_fields if not flags.get(name)] == []


def test_a_flag_comes_before_a_variable(monkeypatch):
    monkeypatch.setenv("HDFLOW_PORT", "1")
    monkeypatch.setenv("HDFLOW_MAX_TRIES", "2")
    settings = load(GatewaySettings, {"port": "3", "max_tries": None, "model": "not the gateway's"})
    assert (settings.port, settings.max_tries) == (3, 2)


def test_settings_survive_the_trip_through_variables(monkeypatch):
    settings = SandboxSettings(preload=["chess", "decimal"], sandbox_max_timeout_s=1.5)
    for name, value in as_variables(settings).items():
        monkeypatch.setenv(name, value)
    assert SandboxSettings() == settings


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["gateway", "--port", "70000"], {}, "--port is '70000': Input should be less than or equal to 65535"),
        (["worker"], {"HDFLOW_LEASE_S": "soon"}, "HDFLOW_LEASE_S is 'soon': Input should be a valid number"),
        (["serve", "--redis-url", "http://:hunter2@redis"], {}, "--redis-url: String should match"),
        (["serve", "--model-url", "localhost:1/v1"], {}, "--model-url is 'localhost:1/v1'"),
        (["serve", "--engine", "tgi"], {}, "'llama.cpp' or 'vllm'"),
        (["serve", "--engine-args", "'open"], {}, "No closing quotation"),
        (["serve", "--engine-args", "--api-key=hunter2"], {}, "--api-key is hdflow's to set"),
        (["serve", "--profile", "qwen9"], {}, "There is no profile qwen9. The profiles are"),
        (["worker", "--profile-file", __file__], {}, "is no profile"),
        (["serve", "--pool", "large"], {}, "No request would reach the pool large"),
        (["serve", "--host", "0.0.0.0"], {}, "needs HDFLOW_API_KEYS"),
        (["serve", "--sandbox", "docker", "--sandbox-url", "http://127.0.0.1:1"], {}, "Give only one"),
        (["serve", "--port", "0", "--data-dir", __file__], {}, "as the data folder"),
        (["sandbox", "--sandbox-allow-missing", "everything"], {}, "--sandbox-allow-missing is 'everything'"),
    ],
)
def test_a_bad_value_is_one_line(invoke, arguments, variables, message):
    result = invoke(*arguments, **variables)
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert message in line
    assert "hunter2" not in line


@pytest.mark.parametrize(("name", "message"), [("misspelt.jinja", "overrides no prompt"), ("fast.jinja", "line 1")])
def test_a_bad_prompt_is_one_line(invoke, tmp_path, name, message):
    (tmp_path / name).write_text("{% if")
    [line] = invoke("serve", "--port", 0, "--prompts-dir", tmp_path).stderr.splitlines()
    assert message in line


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "hdflow_cli", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"docker", "fastapi", "gguf", "huggingface_hub", "numpy", "redis", "sympy", "torch"}
