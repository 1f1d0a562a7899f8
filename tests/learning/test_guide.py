"""The guide's three commands, with its own presets file."""

import csv
import shlex

from tests.docs.pages import PAGES, tokens
from tests.docs.test_examples import TYPED
from tests.lab.running import output_of
from tests.support.learning import saying, tickets


def test_from_a_spreadsheet_to_a_certified_preset(make_stack, embedder, learn, tmp_path, monkeypatch):
    [guide] = (page for page in PAGES if page.name == "guide.md")
    presets, commands, *_ = (token.content for token in tokens(guide) if token.type == "fence")
    (tmp_path / "presets.yaml").write_text(f"{presets}    embedder: {embedder}\n")
    rows = "".join(f"{text};{label.title()}\r\n" for text, label in tickets(260))
    (tmp_path / "labelled.csv").write_text(f"Problem;Answer\r\n{rows}", encoding="utf-8-sig", newline="")
    (tmp_path / "new.csv").write_text("problem\nparcel late courier lost today\nwhat is this\n")

    serving, *others = (shlex.split(line)[1:] for line in TYPED.findall(commands))
    stack = make_stack(presets=serving[-1])
    stack.engine.script(default=saying("billing"))
    monkeypatch.setenv("HDFLOW_URL", stack.url)
    for arguments in others:
        output_of(arguments)
    sure, unsure = csv.DictReader((tmp_path / "answered.csv").read_text("utf-8-sig").splitlines())
    assert (sure["answer"], sure["decision"], unsure["decision"]) == ("delivery", "accept", "review")
