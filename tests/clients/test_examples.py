"""The examples of docs/openai.md, as they are written there."""

import json
import re
from pathlib import Path

import pytest

from tests.support import Reply

EXAMPLE = re.compile(r"^### (?P<name>[^\n]+).*?^```(?P<language>\w+)\n(?P<code>.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLES = list(EXAMPLE.finditer((Path(__file__).parents[2] / "docs/openai.md").read_text()))
ARGUMENTS = {"crates_in": {"warehouse": "north"}}


def model(request):
    """It calls a tool that it has not yet called, and otherwise says 42 in the form that is asked for."""
    body = request.body
    if body.get("tools") and body.get("tool_choice") != "none" and body["messages"][-1]["role"] != "tool":
        name = body["tools"][0]["function"]["name"]
        function = {"name": name, "arguments": json.dumps(ARGUMENTS.get(name, {"value": 42}))}
        return Reply(tool_calls=[{"id": "call_1", "type": "function", "function": function}])
    if request.stage in ("reply", "direct") and "[[ ## answer ## ]]" in request.prompt:
        return "[[ ## answer ## ]]\n42\n\n[[ ## completed ## ]]"
    return "Six sevens are 42.\n```python\nprint(6 * 7)\n```\nFINAL ANSWER: 42"


def test_every_client_has_an_example():
    assert len(EXAMPLES) == 11


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["name"])
def test_an_example_is_reasoned_and_reads_what_verified_it(clients_venv, stack, run, tmp_path, example):
    stack.engine.script(default=model)
    if example["language"] == "python":
        printed = run("python", "-c", example["code"])
    elif (modules := clients_venv / "node_modules").is_dir():
        (tmp_path / "node_modules").symlink_to(modules)
        printed = run("node", "--input-type=module", "-e", example["code"])
    else:
        pytest.skip("npm is not installed")

    assert "42" in printed
    ids = [key.rpartition(":")[2] for key in stack.redis.keys("*:job:*")]
    assert ids
    for id in ids:
        *events, ended = stack.client.trace(id).events
        assert (ended.result.mode, ended.result.verified_by) == ("auto", "agreement")
        assert len({event.trial for event in events if event.type == "attempt"}) >= 2
    confidence = printed.rpartition("agreement")[2]
    assert float(confidence) in [stack.client.get(id).confidence for id in ids]
