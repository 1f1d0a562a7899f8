"""Runs the manual's Python and curl examples, each page's in order and in one folder, on a scripted model.

- A block with `title="NAME"` after its language is a file of that name. `presets.yaml` is the gateway's presets.
- A Python block that imports any but the standard library and `AT_HAND` needs a third party's client. It belongs in
  docs/openai.md, whose examples `.ci/clients` runs.
- A shell block is run if it calls curl. Its commands that would set a service up do nothing, and test_commands.py
  checks their flags.
- Whatever host an example names, it reaches the test's own servers.
"""

import ast
import json
import re
import shutil
import subprocess
import sys

import pytest

from hdflow import AsyncClient, Client
from tests.docs.pages import PAGES, blocks, name
from tests.support.waiting import TIMEOUT_S

AT_HAND = re.compile(r"hdflow(_\w+)?|httpx|openai|pandas|pydantic")
CLIENTS_PAGE = "docs/openai.md"
ORIGIN = re.compile(r"https?://[\w.:-]+")
TOOLS = ("base64", "cat", "curl", "cut", "grep", "head", "sed", "tr")
SETTING_UP = ("docker", "hdflow", "kubectl", "make", "pip")
# In a transcript, a command follows the prompt and goes on after a backslash.
TYPED = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
SAMPLES = {"integer": 42, "number": 42, "string": "42", "boolean": True}


def language(block):
    return block.info.partition(" ")[0]


def is_example(block):
    is_shell = language(block) in ("sh", "bash", "shell", "console")
    return language(block) == "python" or (is_shell and re.search(r"\bcurl +\S", block.content))


def needs_a_client(code):
    nodes = list(ast.walk(ast.parse(code)))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    return not all(map(AT_HAND.fullmatch, packages))


def sample(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "array":
        return [sample(schema.get("items", {}))]
    if schema.get("type") == "object":
        return {key: sample(each) for key, each in schema.get("properties", {}).items()}
    return SAMPLES.get(schema.get("type"), 42)


def model(request):
    """It says 42, in the form that is asked for."""
    if schema := request.body.get("response_format", {}).get("json_schema"):
        return json.dumps(sample(schema["schema"]))
    return "Six sevens are 42.\n```python\nprint(6 * 7)\n```\nFINAL ANSWER: 42"


def run_in_shell(script, stack, folder):
    if not shutil.which("curl"):
        pytest.skip("the manual's shell examples need curl")
    servers = {8001: stack.workers[0].url, 8002: stack.sandbox_url, "": stack.url}
    detours = " ".join(f"--connect-to :{port}:{url.removeprefix('http://')}" for port, url in servers.items())
    prelude = [
        "set -eo pipefail",
        *(f'{tool}() {{ {shutil.which(tool)} "$@"; }}' for tool in TOOLS),
        f'curl() {{ {shutil.which("curl")} --disable --silent --show-error --fail-with-body {detours} "$@"; }}',
        *(f"{command}() {{ :; }}" for command in SETTING_UP),
    ]
    command = [shutil.which("bash"), "--norc", "-c", "\n".join([*prelude, script])]
    ran = subprocess.run(command, env={"PATH": str(folder)}, capture_output=True, text=True, timeout=TIMEOUT_S)
    assert ran.returncode == 0, f"{script}\n{ran.stdout}{ran.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(is_example, blocks(page)))], ids=name)
def test_a_pages_examples_run(page, make_stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    for block in blocks(page):
        if title := re.search(r'title="([\w.-]+)"', block.info):
            (tmp_path / title[1]).write_text(block.content)
    presets = tmp_path / "presets.yaml"
    stack = make_stack(presets=presets if presets.exists() else None)
    for pool in stack.gateways[0].app.state.settings.catalog.pools - {"default"}:
        stack.add_worker(pool=pool)
    stack.engine.script(default=model)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{stack.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    for client in (Client, AsyncClient):
        monkeypatch.setattr(client.__init__, "__defaults__", (stack.url, None))

    names = {"__name__": "__main__"}
    for block in filter(is_example, blocks(page)):
        if language(block) == "console":
            run_in_shell("\n".join(TYPED.findall(block.content)), stack, tmp_path)
        elif language(block) != "python":
            run_in_shell(block.content, stack, tmp_path)
        elif needs_a_client(block.content):
            assert name(page) == CLIENTS_PAGE, f"No test has the client that this needs:\n{block.content}"
        else:
            # The blank lines make a traceback name the page's own line.
            source = "\n" * (block.map[0] + 1) + ORIGIN.sub(stack.url, block.content)
            exec(compile(source, page, "exec"), names)

    for client in [each for each in names.values() if isinstance(each, Client)]:
        client.close()

    # A stream reports a failure with status 200.
    results = [stack.client.get(key.rpartition(":")[2]) for key in stack.redis.keys("*:job:*")]
    assert [result.error for result in results if result.error] == []
    assert [result.warnings for result in results if result.answer is None] == []
