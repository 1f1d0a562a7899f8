"""The tuning recipe's own commands, on a scripted model. `tune` needs torch, so a stored folder stands for its work."""

import re
import shutil

from typer.testing import CliRunner

from hdflow_cli.main import app
from hdflow_lab.benchmarks.data import Data
from tests.docs.pages import ROOT
from tests.docs.test_commands import commands
from tests.docs.test_examples import model
from tests.lab.running import output_of

PAGE = ROOT / "docs/tuning.md"


def sums(_, name):
    return [{"question": f"In {name}, what are six sevens and {n} zeros?", "answer": "#### 42"} for n in range(2, 5)]


def test_pairs_are_collected_and_a_student_that_gains_nothing_is_turned_down(make_stack, tmp_path, monkeypatch):
    values = {"$student": re.search(r"^student=(.*)", PAGE.read_text(), re.MULTILINE)[1]}
    for port, served in {8000: "teacher", 8010: "base", 8020: "tuned"}.items():
        stack = make_stack(model=served)
        stack.engine.script(default=model)
        values[f"http://127.0.0.1:{port}"] = stack.url
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HDFLOW_URL", values["http://127.0.0.1:8000"])
    monkeypatch.setattr(Data, "json_lines", sums)
    first = {command[0]: [values.get(word, word) for word in command] for command in reversed(commands(PAGE))}

    output_of(first["collect"])
    _, pairs, *flags = first["tune"]
    assert "FINAL ANSWER: 42" in (tmp_path / pairs / "train.jsonl").read_text()
    shutil.copytree(ROOT / "tests/released/making/tuned", flags[flags.index("--out") + 1])
    judged = CliRunner().invoke(app, first["verdict"], catch_exceptions=False)
    assert (judged.exit_code, "Do not use it" in judged.output) == (3, True), judged.output
