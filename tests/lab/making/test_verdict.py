"""`hdflow verdict`, on a service whose presets are right as often as a test says."""

import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hdflow_cli.main import app
from tests.lab.servers import failure

RELEASED = Path(__file__).parents[2] / "released/making"
OLD_CARD = "# Mine\n\nServe it. Its accuracy has not been measured: `hdflow eval`\ndoes that.\n\n## Licence\n\nOpen.\n"
TUNE = "tune pairs --model base --out tuned --epochs 1 --batch-size 1"


@pytest.fixture
def verdict(hdflow, server, write_rows, tmp_path):
    """Each model is how many of the problems it gets right, its tokens, and perhaps more fields of its results."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tuned/README.md").write_text(OLD_CARD)
    write_rows([{"problem": f"Say {number}", "answer": str(number)} for number in range(60)], "test.jsonl")

    def run(flags="test.jsonl --out run", **models):
        def solve(body):
            right, tokens, *more = models[body["model"]]
            number, used = int(body["problem"].split()[-1]), {"completion_tokens": tokens}
            result = {"answer": str(number if number < right else -1), "route": "fast" if number % 4 else "slow"}
            return result | {"usage": used | {"by_model": {body["model"]: used}}} | dict(*more)

        server.script = solve
        places = " ".join(f"--{name} {server.url},@{name}" for name in models)
        result = CliRunner().invoke(app, shlex.split(f"verdict tuned {flags} {places}"), catch_exceptions=False)
        return result.exit_code, result.output

    return run


@pytest.mark.parametrize(
    ("tuned", "teacher", "exit_code", "advice"),
    [
        ((50, 100), (50, 900), 0, ["Use it: it is more accurate", "It can replace its teacher."]),
        ((45, 100), (60, 900), 0, ["25.0 points above its base", "Keep the teacher as its larger model."]),
        ((30, 40), None, 0, ["Use it: it is about as accurate", "on 0.40 times the generated tokens"]),
        ((28, 40), None, 3, ["Do not use it yet: 60 problems show no gain"]),
        ((32, 100), None, 3, ["Do not use it yet"]),
        ((10, 40), (60, 900), 3, ["Do not use it: it is less accurate", "83.3 points below its teacher"]),
    ],
)
def test_says_whether_to_use_it_and_writes_that_into_the_card(verdict, tmp_path, tuned, teacher, exit_code, advice):
    code, output = verdict(base=(30, 100), tuned=tuned, **{"teacher": teacher} if teacher else {})

    card = (tmp_path / "tuned/README.md").read_text()
    assert code == exit_code, output
    assert all(words in output and words in card for words in advice)
    assert "| Accuracy (95% interval) | 50.0% (38 to 62) |" in card
    assert "| Took the slow route | 25.0% | 25.0% |" in card
    assert "| All tokens of base | 100 | - |" in card
    assert card.startswith("# Mine\n\nServe it.\n\n## Licence\n\nOpen.\n\n## Verdict on test.jsonl\n")


def test_the_models_can_take_turns_and_the_card_has_one_verdict_for_each_source(verdict, server, tmp_path):
    assert "Give the same command with --tuned" in verdict(base=(30, 100))[1]
    assert verdict(tuned=(50, 100))[0] == verdict(teacher=(60, 900))[0] == 0
    assert [body["metadata"] for body in server.bodies] == [{"held_out": "eval"}] * 180
    shutil.copy(tmp_path / "test.jsonl", tmp_path / "other.jsonl")
    verdict("other.jsonl --out other", base=(30, 100), tuned=(10, 100))

    card = (tmp_path / "tuned/README.md").read_text()
    assert [card.count(words) for words in ("## Verdict", "**Use it", "**Do not use", "its teacher")] == [2, 1, 1, 1]


def test_problems_that_it_was_tuned_on_are_left_out(verdict, hdflow, rows, write_rows, server):
    assert "does not list" in verdict("test.jsonl --sample 5 --out unknown", base=(0, 1), tuned=(60, 1))[1]
    assert "already holds this tuned model" in hdflow(TUNE)
    taught = {row["problem_id"] for row in rows("pairs/train.jsonl")}
    seen = [row["problem"] for row in rows("pairs/traces/problems.jsonl") if row["id"] in taught]
    write_rows([{"problem": text.replace(" ", "  "), "answer": "1"} for text in seen], "seen.jsonl")
    server.reset()

    assert "was tuned on every one" in verdict("seen.jsonl --out run", base=(0, 1), tuned=(60, 1))[1]
    output = verdict("seen.jsonl test.jsonl --sample 8 --out run", base=(0, 1), tuned=(60, 1))[1]
    assert f"tuned on {len(seen)} of these" in output
    assert [body["problem"][:3] for body in server.bodies] == ["Say"] * 16


@pytest.mark.parametrize(
    ("base", "tuned", "fault"),
    [
        (failure("engine_error"), {}, "60 jobs of the base model failed (engine_error)"),
        ({}, {"usage": {"by_model": {"base": {}}}}, "--tuned was answered by base, as --base was"),
        ({}, {"rung": 3}, "Only the tuned model had a larger one behind it"),
    ],
)
def test_a_comparison_that_would_flatter_it_gets_no_verdict(verdict, tmp_path, base, tuned, fault):
    code, output = verdict(base=(0, 100, base), tuned=(60, 100, tuned))
    assert (code, fault in output, (tmp_path / "tuned/README.md").read_text()) == (1, True, OLD_CARD)


def test_another_models_results_are_not_resumed(verdict, hdflow, tmp_path):
    verdict("test.jsonl --sample 2 --out run", base=(30, 100))
    record = tmp_path / "tuned/tuning.json"
    record.write_text(record.read_text().replace('"seed": 0', '"seed": 1'))

    assert "holds the results of another model" in verdict(tuned=(60, 100))[1]
    assert "cannot be in the model's folder" in verdict("test.jsonl --out tuned/run", tuned=(60, 100))[1]
    hdflow("verdict killed test.jsonl --out new --tuned @a", says="no model that `hdflow tune` has finished")
