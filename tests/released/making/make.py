"""Makes these folders. Run it in a checkout of release 0.1.0 that has the extra `tune`: `python make.py FOLDER`.

The weights, of a tiny random model, are deleted at the end.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

sys.path.insert(0, str(Path.cwd()))
from tests.support import RedisServer, Stack, sandbox_process

YES, NO = "FINAL ASSESSMENT: YES", "FINAL ASSESSMENT: NO"
PROBLEMS = ["What are six sevens?", "Halve 84.", "Add 40 to 2.", "A vague one?", "Double 21.", "Take 8 from 50."]
TUNE = "tune pairs --model base --epochs 1 --batch-size 1 --checkpoint-steps 2"
HDFLOW = [sys.executable, "-m", "hdflow_cli"]

scratch = Path(tempfile.mkdtemp())
with (
    RedisServer(scratch, "--appendonly", "no") as redis,
    sandbox_process() as sandbox,
    closing(Stack(redis.url, sandbox.url)) as stack,
):
    stack.add_gateway()
    stack.add_worker()
    os.chdir(sys.argv[1])
    Path("seeds.txt").write_text("".join(f"Seed task {number}\n" for number in range(12)))
    stack.engine.script(
        seeded="1. Work out a product",
        brainstorm="1. Find a missing amount",
        screen=YES,
        write=PROBLEMS,
        validate=lambda request: NO if "vague" in request.prompt else YES,
        rewrite="What is a third of 126?",
        verify=[YES, "Who knows?", YES],
        design="No idea.",
        program="```python\nprint(42)\n```",
        judge="FINAL EVALUATION: YES",
    )
    for command in (
        f"synth --model-url {stack.engine.url} --seeds seeds.txt --tasks 2 --avoid none --out problems",
        f"collect problems --sample 4 --url {stack.url} --sandbox-url {sandbox.url} --validation 0.5 --out pairs",
    ):
        subprocess.run([*HDFLOW, *command.split(), "--concurrency", "1"], check=True)

tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
size = {"hidden_size": 8, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **size)).save_pretrained("base")
tokenizer.save_pretrained("base")
subprocess.run([*HDFLOW, *TUNE.split(), "--out", "tuned"], check=True)
with subprocess.Popen([*HDFLOW, *TUNE.split(), "--out", "killed"], stdout=subprocess.PIPE, text=True) as process:
    next(line for line in process.stdout if line.startswith("Step 3/"))
    process.kill()

if "--keep-weights" not in sys.argv:
    for path in (path for folder in ("base", "tuned", "killed") for path in Path(folder).rglob("*")):
        if path.is_file() and path.name not in ("tuning.json", "log.jsonl", "whole"):
            path.unlink()
