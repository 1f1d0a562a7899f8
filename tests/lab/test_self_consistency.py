import runpy
import sys
from pathlib import Path

from tests.lab.running import lines_of

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
SAMPLES = {"sure": "1 1.0 2 2 2 2 2 2", "late": "2 1 1 1 2 2 2 2", "split": "2 2.5 3 1 1 1 4 5"}


def test_a_vote_stops_once_three_quarters_agree(hdflow_eval, server, write_rows, summary, tmp_path, monkeypatch):
    write_rows([{"problem": problem, "answer": 1} for problem in SAMPLES])
    tokens = {"prompt_tokens": 3, "completion_tokens": 10}
    server.script = lambda body: {
        "answer": SAMPLES[body["problem"]].split()[body["seed"]],
        "usage": tokens | {"by_model": {"small": tokens}},
    }
    hdflow_eval(f"problems.jsonl --url {server.url} --mode fast --seed 0 --out run")
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr(sys, "argv", ["self_consistency.py", "run", "--url", server.url])

    runpy.run_path(str(BENCHMARKS / "self_consistency.py"), run_name="__main__")

    [results] = (tmp_path / "run/results").glob("vote*")
    assert sorted(line["result"]["usage"]["completion_tokens"] for line in lines_of(results)) == [20, 40, 80]
    assert (summary()["fast"]["right"], summary()["vote-8"]["right"]) == (1, 3)
