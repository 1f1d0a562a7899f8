"""Other people's programs against the whole service. `.ci/clients` installs them and runs these tests."""

import os
import subprocess
from pathlib import Path

import pytest

OFFLINE = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}


@pytest.fixture(scope="session")
def clients_venv():
    if not (venv := os.environ.get("CLIENTS_VENV")):
        pytest.skip("the client libraries are run by .ci/clients")
    return Path(venv).resolve()


@pytest.fixture
def run(clients_venv, stack, tmp_path):
    """Runs a program with a home of its own, and gives what it printed."""
    # The scripted engine is no proxy, so a library that tries another host gets nowhere.
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{stack.engine.port}")
    service = {"OPENAI_BASE_URL": f"{stack.url}/v1", "OPENAI_API_KEY": "unused", "NO_PROXY": "127.0.0.1"}
    own = {"PATH": f"{clients_venv / 'bin'}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path)}

    def run(*command):
        env = OFFLINE | proxies | service | own
        ended = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    return run
