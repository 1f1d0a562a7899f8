"""`hdflow calibrate` and `hdflow replay`, on the trials of made-up models whose accuracy is known."""

import gzip
import json
import random
from statistics import fmean

import pytest

from hdflow_lab.calibration import runs
from hdflow_lab.calibration.cases import Models, cases_of, models_in
from hdflow_lab.calibration.fitting import fit
from hdflow_lab.calibration.trial_file import Recorded
from hdflow_lab.errors import LabError
from tests.lab.running import output_of


def problems(count, seed, skills, model="small"):
    """Each method is right with a chance of its skill times the problem's ease."""
    rng = random.Random(seed)
    for number in range(count):
        ease = (0.15, 0.6, 1)[number % 3]
        yield {
            "id": number,
            "gold": "right",
            "trials": [
                {
                    "model": model,
                    "method": method,
                    "answer": "right" if rng.random() < skill * ease else f"wrong {rng.randrange(6)}",
                    "tokens": 100,
                }
                for method, skill in skills.items()
                for _ in range(4)
            ],
        }


@pytest.fixture
def hdflow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runs, "RUNS", 120)

    return lambda arguments, says=None: output_of(arguments.split(), says)


@pytest.fixture
def rows(tmp_path):
    return lambda: [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]


def test_a_fit_prefers_the_better_method_and_holds_on_new_problems(hdflow, write_rows, rows, tmp_path):
    skills = {"chain-1": 0.3, "chain-2": 0.9, "program-1": 0.9}
    write_rows(problems(120, 1, skills), "seen.jsonl")
    write_rows(problems(300, 2, skills), "new.jsonl")
    assert "Cross-validated on 120 problems" in hdflow("calibrate seen.jsonl --out mine.json")
    methods = json.loads((tmp_path / "mine.json").read_text())["small"]["methods"]
    assert methods["chain-1"]["skill"] < methods["chain-2"]["skill"] / 2

    hdflow("replay new.jsonl --policy mine.json --out rows.jsonl")
    right = fmean(row["answer"] == "right" for row in rows())
    assert right > 0.6  # One trial of the best method has 0.53.
    assert fmean(row["confidence"] for row in rows()) == pytest.approx(right, abs=0.07)
    assert fmean(row["tokens"] for row in rows()) < 800


def test_a_cascade_passes_up_the_doubtful_and_counts_tokens_by_model(hdflow, write_rows, rows):
    small, large = {"chain": 0.9, "program": 0.9}, {"chain": 6, "program": 6}
    write_rows([*problems(40, 1, large, "large"), *problems(40, 2, small)], "both.jsonl")
    report = hdflow("calibrate both.jsonl --out mine.json")
    assert "small up to large" in report
    assert "40 problems are too few" in report
    hdflow("replay both.jsonl --policy mine.json --out rows.jsonl")
    assert 0 < sum("large" in row["by_model"] for row in rows()) < 30
    assert all(sum(row["by_model"].values()) == row["tokens"] for row in rows())


@pytest.mark.parametrize("share", [0, 0.6])
def test_a_cascade_passes_up_the_share_that_is_asked_for(hdflow, write_rows, rows, share):
    small, large = {"chain": 0.9, "program": 0.9}, {"chain": 6, "program": 6}
    write_rows([*problems(40, 1, large, "large"), *problems(40, 2, small)], "both.jsonl")
    report = hdflow(f"calibrate both.jsonl --pass-up {share} --out mine.json")
    hdflow("replay both.jsonl --policy mine.json --out rows.jsonl")
    passed = fmean(row["passed_up"] for row in rows())
    assert share - 0.1 <= passed <= share
    assert f"about {passed:.0%} of such problems" in report
    medium = next(line for line in report.splitlines() if line.startswith("effort medium"))
    assert int(medium.split()[-1].rstrip("%")) / 100 == pytest.approx(share, abs=0.15)


def test_a_replay_counts_the_answers_that_fall_short(hdflow, write_rows, rows):
    write_rows(problems(30, 0, {"chain": 0.8, "program": 0.8}), "trials.jsonl")
    said = hdflow("replay trials.jsonl --min-confidence 0.9 --out rows.jsonl")
    short = sum(row["confidence"] < 0.9 for row in rows())
    assert 0 < short < 30
    assert f"{short} of them ({short / 30:.1%}) fall short of a confidence of 0.9." in said


def test_a_replay_never_reads_the_gold_and_takes_gzip(hdflow, write_rows, rows, tmp_path):
    made = list(problems(20, 1, {"chain": 0.7, "program": 0.7}))
    write_rows(made, "trials.jsonl")
    hdflow("replay trials.jsonl --out rows.jsonl")
    first = rows()
    blind = "\r\n".join(json.dumps({"id": row["id"], "trials": row["trials"]}) for row in made)
    (tmp_path / "blind.gz").write_bytes(gzip.compress(f"\ufeff{blind}\r\n\r\n".encode()))
    hdflow("replay blind.gz --out rows.jsonl")
    assert rows() == first
    hdflow("calibrate blind.gz --out mine.json", says="have no `gold`")


def test_no_answer_has_no_confidence(hdflow, write_rows, rows):
    write_rows([{"id": "a", "trials": [{"model": "m", "method": "chain", "answer": None, "tokens": 7}]}], "t.jsonl")
    hdflow("replay t.jsonl --out rows.jsonl")
    assert [(row["id"], row["answer"], row["confidence"], row["tokens"]) for row in rows()] == [("a", None, None, 7)]


def test_one_problem_fits_and_another_models_trials_get_a_warning(hdflow, write_rows):
    write_rows(problems(1, 1, {"chain": 1}), "one.jsonl")
    write_rows(problems(1, 1, {"chain": 1}, "other"), "other.jsonl")
    assert "too few" in hdflow("calibrate one.jsonl --out mine.json")
    assert "fitted to small, not to other" in hdflow("replay other.jsonl --policy mine.json --out rows.jsonl")


@pytest.mark.parametrize(
    ("text", "flags", "says"),
    [
        ("", "--out p.json", "has no trials"),
        ('{"problem": "2 + 2?", "answer": 4}', "--out p.json", "makes the trials"),
        ('\n{"id": 1, "gold": 1, "trials": [{"model": "m"}]}', "--out p.json", "line 2: `trials.0.method`"),
        ("{}", "--out t.jsonl", "would overwrite"),
        ("{}", "--out p.json --samples words=1", "needs --url"),
    ],
)
def test_bad_input_is_named(hdflow, tmp_path, text, flags, says):
    (tmp_path / "t.jsonl").write_text(text)
    hdflow(f"calibrate t.jsonl {flags}", says=says)
    assert not (tmp_path / "p.json").exists()


@pytest.mark.parametrize("telling", [True, False])
def test_log_probabilities_get_a_weight_only_if_they_tell_right_from_wrong(telling):
    rng = random.Random(0)
    recorded = [Recorded(**row) for row in problems(90, 0, {"chain": 0.7, "program": 0.7})]
    for trial in (trial for problem in recorded for trial in problem.trials):
        trial.logprob = rng.gauss(-0.5, 0.1) + 0.2 * (telling and trial.answer == "right")
    policy = fit(cases_of(recorded, Models("small")), Models("small"), "test")
    assert (policy.small.candidate.logprob > 0) == telling


def test_a_surveys_trials_are_taken_in_the_order_of_their_starts():
    trials = [{"model": "m", "method": "chain", "trial": f"chain-{n}", "answer": n, "tokens": 9} for n in (2, 1)]
    (case,) = cases_of([Recorded(id=1, trials=trials)], Models("m"))
    assert [vote.candidate for pool in case.pools.values() for vote in pool] == ["1", "2"]


def test_a_model_that_is_spelt_in_two_ways_is_not_taken_for_a_cascade():
    def recorded(*models):
        trials = [{"model": model, "method": "chain", "answer": 18.0, "tokens": 9} for model in models]
        return [Recorded(id=1, gold="18", trials=trials)]

    assert models_in(recorded("small", " small ")) == Models("small")
    assert recorded("small")[0].trials[0].answer == "18"
    with pytest.raises(LabError, match="two ways"):
        models_in(recorded("small", "SMALL"))
