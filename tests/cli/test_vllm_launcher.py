import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gguf.utility import SafetensorsLocal
from jinja2 import Template
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hdflow_cli.vllm_launcher.arguments import serve_arguments
from hdflow_cli.vllm_launcher.parsers import parsers_for
from hdflow_cli.vllm_launcher.pickles import Refused
from tests.cli import old_checkpoint, tiny_llama
from tests.cli.llama_cpp import PROMPT, llama_cpp, worst_error
from tests.cli.old_checkpoint import Call, tensor, view
from tests.deploy.files import ROOT, read_yaml
from tests.support import Served

NUMBERS = np.arange(12, dtype=np.float32)
NO_MEDIA = ["--allowed-media-domains", "none.invalid"]
THINKS_ON_REQUEST = "<|im_start|>{% if not enable_thinking %}<think></think>{% endif %}<tool_call>{{ tool_calls }}"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    return tmp_path / "model"


@pytest.fixture
def prepare(tmp_path):
    def arguments(model, *flags):
        return [word for word in serve_arguments(str(model), list(flags), tmp_path / "cache") if word not in NO_MEDIA]

    return arguments


@pytest.fixture
def container(tmp_path):
    """Runs Compose's entry point on its mounted folder, with a `vllm` that prints its arguments."""
    service = read_yaml(ROOT / "docker-compose.yml")["services"]["vllm"]
    source, target, _ = service["volumes"][0].split(":")
    shutil.copytree(ROOT / source, f"{tmp_path}{target}")
    (vllm := tmp_path / "vllm").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    vllm.chmod(0o755)
    env = {
        "PATH": f"{tmp_path}:{Path(sys.executable).parent}",
        "HOME": str(tmp_path),
        "PYTHONPATH": f"{tmp_path}{service['environment']['PYTHONPATH']}",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }

    def run(model, **more):
        command = [*service["entrypoint"], model, *service["command"][1:]]
        return subprocess.run(command, env=env | more, cwd=tmp_path, capture_output=True, text=True)

    return run


async def test_an_old_checkpoint_on_the_hub_is_served_through_the_step_that_the_manifests_run(container, folder):
    weights, sha = tiny_llama.random_weights(), "a" * 40
    old_checkpoint.replace_weights(tiny_llama.save(folder, weights), weights)

    def download(request):
        body = (folder / request.path_params["name"]).read_bytes()
        return Response(body, headers={"X-Repo-Commit": sha, "ETag": hashlib.sha1(body).hexdigest()})

    info = {"id": "owner/old", "sha": sha, "siblings": [{"rfilename": file.name} for file in folder.iterdir()]}
    routes = [
        Route("/api/models/owner/old/revision/{_}", lambda _: JSONResponse(info)),
        Route("/owner/old/resolve/{_}/{name}", download),
    ]
    with Served(Starlette(routes=routes)) as hub:
        first = container("owner/old", HF_ENDPOINT=hub.url)
    serve, model, *flags = first.stdout.splitlines()
    assert (serve, flags[:5]) == ("serve", ["--served-model-name", "owner/old", *NO_MEDIA, "--port=8080"]), first.stderr

    offline = container("owner/old", HF_ENDPOINT=hub.url, HF_HUB_OFFLINE="1")
    assert offline.stdout == first.stdout
    assert ("Converting" in first.stderr, "Converting" in offline.stderr) == (True, False)

    # The tests have no vLLM, so the other engine shows that the folder is the same model.
    async with llama_cpp(Path(model), "f16") as client:
        assert await worst_error(client, tiny_llama.next_log_probabilities(weights, PROMPT, scaled=True)) < 0.03


def test_a_checkpoint_that_names_another_callable_is_refused_before_vllm_starts(container, invoke, folder, tmp_path):
    made = tmp_path / "made"
    old_checkpoint.save(folder / "model.bin", {"a": tensor(NUMBERS), "b": Call(os.mkdir, (str(made),))})
    done = container(folder)
    assert (done.returncode, done.stdout) == (1, "")
    flags = ["--port", 0, "--engine", "vllm", "--model", folder, "--cache-dir", tmp_path / "cache"]
    local = invoke("serve", *flags, PATH=str(tmp_path))
    assert local.exit_code == 1
    for said in (done.stderr, local.stderr):
        assert "model.bin is refused: it names 'posix.mkdir'" in said
        assert "Traceback" not in said
    assert not made.exists()
    assert {file.suffix for file in (tmp_path / "cache").iterdir()} == {".lock"}


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"a": Call(eval, ("1",))}, "builtins.eval"),
        ({"a": Call(getattr, ("", "upper"))}, "builtins.getattr"),
        ({"a": Call(np.zeros, (1,))}, "numpy.zeros"),
        ({"a": Path}, "pathlib"),
        ({"model": {"a": tensor(NUMBERS)}}, "other than tensors"),
        ([tensor(NUMBERS)], "other than tensors"),
        ({"a": view(NUMBERS, 8, (5,), (1,))}, "damaged"),
        ({"a": view(NUMBERS[:0], 0, (5,), (1,))}, "damaged"),
        ({"a": view(NUMBERS, 0, (5,), (-1,))}, "impossible"),
        ({"a": view(NUMBERS, 0, (10**12,), (0,))}, "times its size"),
    ],
)
def test_only_whole_tensors_are_admitted(prepare, folder, contents, cause):
    old_checkpoint.save(folder / "model.bin", contents)
    with pytest.raises(Refused, match=cause):
        prepare(folder)


def test_a_checkpoint_that_is_cut_short_says_so(prepare, folder):
    old_checkpoint.save(folder / "model.bin", {"a": tensor(NUMBERS)})
    os.truncate(folder / "model.bin", 100)
    with pytest.raises(Refused, match=r"model\.bin is cut short"):
        prepare(folder)


def test_shards_views_and_shared_storage_keep_their_values(prepare, folder):
    views = {"tail": view(NUMBERS, 6, (2, 3), (3, 1)), "turned": view(NUMBERS, 0, (4, 3), (1, 4))}
    old_checkpoint.save(folder / "one.bin", views | {"scalar": view(NUMBERS, 7, (), ())})
    old_checkpoint.save(folder / "two.bin", {"half": tensor(np.arange(3, dtype=np.uint16))}, protocol=4)
    old_checkpoint.save(folder / "training_args.bin", Path())
    copy = Path(prepare(folder)[0])
    assert sorted(file.name for file in copy.iterdir()) == ["one.safetensors", "two.safetensors"]
    read = SafetensorsLocal(copy / "one.safetensors").tensors
    values = {name: each.mmap_bytes().view(np.float32).reshape(each.shape).tolist() for name, each in read.items()}
    assert values == {"tail": [[6, 7, 8], [9, 10, 11]], "turned": NUMBERS.reshape(3, 4).T.tolist(), "scalar": 7}
    assert SafetensorsLocal(copy / "two.safetensors").tensors["half"].dtype == "BF16"


def test_a_folder_is_converted_again_only_when_it_changes(prepare, folder):
    old_checkpoint.save(folder / "model.bin", {"a": tensor(NUMBERS)})
    copy = Path(prepare(folder)[0])
    written = (copy / "model.safetensors").stat().st_mtime_ns
    assert prepare(folder, "--served_model_name", "mine") == [str(copy)]
    assert (copy / "model.safetensors").stat().st_mtime_ns == written
    os.utime(folder / "model.bin", (1, 1))
    assert prepare(folder)[0] != str(copy)


@pytest.mark.parametrize("kind", ["safetensors beside it", "protocol 2", "another loader"])
def test_nothing_is_done_to_a_model_that_needs_nothing(prepare, folder, tmp_path, kind):
    old_checkpoint.save(folder / "model.bin", {"a": tensor(NUMBERS)}, protocol=2 if kind == "protocol 2" else 5)
    if kind == "safetensors beside it":
        tiny_llama.save(folder)
    assert prepare(folder, *["--load-format=dummy"] * (kind == "another loader")) == [str(folder)]
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("model", "reasoning", "tools"),
    [
        ("HuggingFaceTB/SmolLM3-3B", "qwen3", "hermes"),
        ("Qwen/Qwen3-8B", "qwen3", "hermes"),
        ("/models/qwen3_8b/", "qwen3", "hermes"),
        ("Qwen/Qwen3.5-9B", "qwen3", "qwen3_coder"),
        ("Qwen/Qwen3-4B-Instruct-2507", None, "hermes"),
        ("Qwen/Qwen3-4B-Thinking-2507", "deepseek_r1", "hermes"),
        ("Qwen/Qwen2.5-7B-Instruct", None, "hermes"),
        ("deepseek-ai/DeepSeek-R1-0528-Qwen3-8B", "deepseek_r1", None),
        ("deepseek-ai/DeepSeek-R1-Distill-Llama-8B", "deepseek_r1", None),
        ("openai/gpt-oss-20b", "openai_gptoss", "openai"),
        ("google/gemma-4-E4B-it", "gemma4", "gemma4"),
        ("google/gemma-3-4b-it", None, None),
        ("meta-llama/Llama-3.1-8B-Instruct", None, "llama3_json"),
        ("wenlinyao/HDFlow-Llama-3-8B-Instruct", None, None),
        ("HuggingFaceTB/SmolLM2-1.7B-Instruct", None, None),
    ],
)
def test_a_name_chooses_the_parsers(model, reasoning, tools):
    assert parsers_for(model, "") == (reasoning, tools)


@pytest.mark.parametrize("file", ["chat_template.jinja", "tokenizer_config.json"])
def test_a_template_chooses_the_parsers_and_the_operator_has_the_last_word(prepare, folder, file):
    text = THINKS_ON_REQUEST if file.endswith("jinja") else json.dumps({"chat_template": THINKS_ON_REQUEST})
    (folder / file).write_text(text)
    reasoning, tools = ["--reasoning-parser", "qwen3"], ["--tool-call-parser", "hermes", "--enable-auto-tool-choice"]
    assert prepare(folder)[1:] == reasoning + tools
    assert prepare(folder, "--reasoning-parser=")[1:] == tools
    assert prepare(folder, "--tool_call_parser", "pythonic")[1:] == reasoning
    assert prepare(folder, "--config", "vllm.yaml")[1:] == []


def test_a_template_that_would_drop_earlier_tool_calls_is_completed(prepare, folder):
    (folder / "chat_template.jinja").write_text("{# <tool_call> #}{{ messages[0].content }}")
    _, flag, template = prepare(folder)
    turn = {"role": "assistant", "tool_calls": [{"function": {"name": "add", "arguments": {"a": 1}}}]}
    assert flag == "--chat-template"
    assert '{"name": "add", "arguments": {"a": 1}}' in Template(template).render(messages=[turn])
    assert prepare(folder, "--chat-template", "mine.jinja") == [str(folder)]


def test_kubernetes_mounts_every_file():
    package = ROOT / "cli/hdflow_cli/vllm_launcher"
    [config_map] = read_yaml(package / "kustomization.yaml")["configMapGenerator"]
    assert set(config_map["files"]) == {file.name for file in package.glob("*.*")} - {"kustomization.yaml"}


def test_images_are_fetched_from_no_domain_but_the_operators(folder, tmp_path):
    assert serve_arguments(str(folder), [], tmp_path) == [str(folder), *NO_MEDIA]
    assert serve_arguments(str(folder), ["--allowed_media_domains", "example.com"], tmp_path) == [str(folder)]


def adapter(folder, base="owner/base", rank=16):
    folder.mkdir(parents=True)
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": base, "r": rank}))
    return folder


def test_the_models_own_adapters_are_served_beside_it(container, folder, tmp_path):
    receipts = adapter(tmp_path / "tuned/receipts/adapter", "owner/Model")
    tickets = adapter(tmp_path / "tuned/tickets, new", "/elsewhere/model", rank=24)
    adapter(tmp_path / "tuned/of-another/adapter", rank=64)
    (tmp_path / "tuned/lost+found").mkdir()

    done = container(str(folder), HDFLOW_ADAPTERS="tuned")

    flag, first, second, *rest = done.stdout.splitlines()[4:]
    modules = [{"name": "receipts", "path": str(receipts)}, {"name": "tickets, new", "path": str(tickets)}]
    assert (flag, [json.loads(first), json.loads(second)]) == ("--lora-modules", modules)
    assert rest[:5] == ["--max-lora-rank", "32", "--max-loras", "2", "--enable-lora"]
    assert "of-another is not served: it was tuned from owner/base" in done.stderr
    assert "lora" not in container(str(folder), HDFLOW_ADAPTERS="tuned/lost+found").stdout


@pytest.mark.parametrize(
    ("given", "rank", "flags", "says"),
    [
        ("nowhere", 16, [], "is not a folder"),
        ("tuned/one", 16, [], "Name the folder that holds it"),
        ("tuned", 1024, [], "rank 512 or less"),
        ("tuned", 16, ["--lora-modules", "a=b"], "Give only one"),
    ],
)
def test_adapters_that_would_not_be_served_are_refused(folder, tmp_path, given, rank, flags, says):
    adapter(tmp_path / "tuned/one", "model", rank)
    with pytest.raises(Refused, match=says):
        serve_arguments(str(folder), flags, tmp_path / "cache", tmp_path / given)
