from html.parser import HTMLParser
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sklearn.metrics import roc_auc_score

from hdflow.certifying import certify
from hdflow_lab.evaluation.confidence import reliability
from hdflow_lab.evaluation.intervals import paired, ratio, wilson
from hdflow_lab.report.labels import Box, place
from hdflow_lab.report.tables import percent, points_between, sureness
from tests.lab.running import lines_of
from tests.lab.servers import call, completion, failure

RECORDED = Path(__file__).parents[2] / "benchmarks/results/unseen"
HOSTILE = '</pre></code><script>alert(1)</script><img src=x onerror="alert(1)">'


def verdict(answer, passed):
    return {"type": "verdict", "trial": "t", "by": "self", "answer": answer, "passed": passed, "call": 1}


def job(answer, verified_by, route, tokens, verdicts):
    return {
        "answer": answer,
        "verified_by": verified_by,
        "route": route,
        "usage": {"prompt_tokens": 2 * tokens, "completion_tokens": tokens},
        "timing": {"queued_s": 100, "total_s": 100 + tokens},
        "candidates": [{"answer": judged, "support": 1, "methods": ["prose"]} for judged, _ in verdicts],
        "events": [call("Hm."), *(verdict(*judged) for judged in verdicts)],
    }


def test_figures(hdflow_eval, server, write_rows, summary, tmp_path):
    hybrid = {
        "a": job("1", "self", "fast", 10, [("1", True)]),
        "b": job("2", "self", "slow", 20, [("1.0", False), ("2", True)]),
        "c": job("$1", None, "slow", 30, [("3", False), ("$1", None)]),
        "d": job("4", None, "slow", 100, [("4", False)]),
    }
    hybrid["a"]["events"].append(verdict("1", True) | {"by": "agreement", "call": None})
    write_rows([{"problem": name, "answer": 1, "subject": f"s/{name}"} for name in hybrid])
    fast = {"a": "0", "b": "1", "c": "0", "d": "0"}
    server.script = lambda body: (
        hybrid[body["problem"]] if body["mode"] == "hybrid" else {"answer": fast[body["problem"]]}
    )
    hdflow_eval(f"problems.jsonl --url {server.url} --mode fast --mode hybrid --out run")

    figures = summary()["hybrid"]
    expected = {"accuracy": 0.5, "perfect_chooser": 0.75, "prompt_tokens": 80, "completion_tokens": 40, "mean_s": 40}
    assert {name: figures[name] for name in expected} == expected
    assert figures["routes"] == {"fast": 1, "slow": 3}
    assert [figures["paired"][name] for name in ("gained", "lost", "difference")] == [2, 1, 0.25]
    assert [figures["verified_by"]["self"][name] for name in ("precision", "recall", "f1")] == [0.5, 0.5, 0.5]
    assert [figures["verdicts"]["self"][name] for name in ("judged", "precision", "recall", "f1")] == [
        6,
        0.5,
        1 / 3,
        0.4,
    ]
    assert figures["verdicts"]["self/verify"] == figures["verdicts"]["self"]
    assert "agreement" not in figures["verdicts"]
    assert summary()["fast"]["paired"] is None
    row = "bhybridthe model's own verdict1 of 10.0% (0 to 79)-"
    assert row in Page((tmp_path / "run/report.html").read_text()).text


def test_names_of_points_in_one_place_cover_neither_each_other_nor_an_edge():
    frame, taken = Box(0, 300, 0, 200), []
    for _ in range(4):
        taken.append(place("hybrid", 295, 100, frame, taken).box)
    assert not any(one.overlap(other) for one, other in combinations(taken, 2))
    assert all(box.right <= frame.right for box in taken)


def test_intervals():
    # Newcombe (1998), "Two-sided confidence intervals for the single proportion", has these Wilson intervals.
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert wilson(20, 20)[1] == 1
    # With 20.5 gained and 10.5 lost of 102: 10 / 102, give or take 1.96 * sqrt(31 - 100 / 102) / 102.
    assert paired(20, 10, 100) == pytest.approx((-0.0072, 0.2033), abs=1e-4)
    assert paired(1, 0, 1)[1] == 1
    # 150 / 50, and exp of 2.776 (t at 4 degrees of freedom) * sqrt(5) * stdev(-2, -1, 0, 1, 2) / 15 either way.
    assert ratio([(10 * step, 10) for step in range(1, 6)]) == pytest.approx((1.559, 5.772), rel=0.001)
    assert ratio([(2 * tokens, tokens) for tokens in range(1, 9)]) == pytest.approx((2, 2))
    assert ratio([(1, 1)] * 4) is ratio([(1, 0)] * 9) is None


def test_an_interval_that_just_includes_zero_shows_it():
    assert points_between((-0.002, 0.56)) == "-0.2 to +56"


def test_confidence_is_set_against_the_truth_band_by_band():
    found = reliability([(1.0, True), (0.9, False), (0.89, True), (0.2, False)])
    assert [(band.least, band.answers, band.right) for band in found.bands] == [(0, 1, 0), (0.7, 1, 1), (0.9, 2, 1)]
    assert found.calibration_error == pytest.approx((0.9 + 0.11 + 0.2) / 4)
    assert reliability([]) is None


@pytest.mark.parametrize(
    ("rights", "says"),
    [
        ({"fast": 5}, "fast was right on 5 of 10 problems, or 50.0% (95% interval: 24 to 76), for 10 generated"),
        (
            {"fast": 2, "auto": 9},
            "auto won, with 90.0% of 10 problems right: 70.0 points above fast (95% interval: +26 to +91), "
            "for 3.0 times its generated tokens.",
        ),
        ({"fast": 2, "slow": 8, "auto": 9}, "Its lead over slow could be chance"),
        ({"auto": 5, "fast": 6}, "fast led, with 60.0% of 10 problems right: 10.0 points above auto"),
        ({"auto": 5, "fast": 5}, "fast was not beaten, with 50.0% of 10 problems right: level with auto"),
    ],
)
def test_the_verdict_claims_no_more_than_the_problems_show(hdflow_eval, server, write_rows, rights, says):
    write_rows([{"problem": str(number), "answer": "yes"} for number in range(10)])
    server.script = lambda body: {
        "answer": "yes" if int(body["problem"]) < rights[body["mode"]] else "no",
        "usage": {"completion_tokens": {"fast": 10, "auto": 30, "slow": 50}[body["mode"]]},
    }
    assert says in hdflow_eval(f"problems.jsonl --url {server.url} --mode {','.join(rights)} --out run")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_every_trace_is_on_the_page_and_text_stays_text(hdflow_eval, server, write_rows, tmp_path):
    program = {"code": f"code {HOSTILE}", "status": "error", "stdout": f"out {HOSTILE}", "stderr": f"err {HOSTILE}"}
    events = [
        {"type": "started"},
        {"type": "route", "route": "slow", "reason": f"reason {HOSTILE}"},
        {
            "type": "plan",
            "trial": HOSTILE,
            "source": "written",
            "experts": [{"name": f"name {HOSTILE}", "kind": "llm"}],
        },
        {"type": "program", "trial": "t", "duration_s": 1, **program},
        {"type": "attempt", "trial": "t", "method": HOSTILE, "answer": None},
        call(f"reply {HOSTILE}", HOSTILE),
        verdict(f"judged {HOSTILE}", True),
    ]
    write_rows(
        [
            {"problem": f"problem {HOSTILE}", "answer": f"gold {HOSTILE}", "subject": HOSTILE},
            {"problem": "b", "answer": 1},
        ]
    )
    solved = {"answer": f"answer {HOSTILE}", "events": events}
    server.script = lambda body: failure("\x1b[2J[red]") if body["problem"] == "b" else solved
    output = hdflow_eval(f"problems.jsonl --url {server.url} --out run")
    server.script = lambda body: completion("1")
    hdflow_eval(f"problems.jsonl --openai-url {server.url}/v1 --openai-name ../<img> --out run")

    page = Page((tmp_path / "run/report.html").read_text())
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    for part in ("problem", "gold", "answer", "reason", "name", "code", "out", "err", "reply", "judged"):
        assert f"{part} {HOSTILE}" in page.text
    assert "\\x1b[2J[red]" in output
    assert len(list((tmp_path / "run/results").iterdir())) == 2
    assert "../<img>" in ElementTree.parse(tmp_path / "run/plot.svg").getroot().itertext()


def test_a_recorded_real_run_names_a_threshold_only_where_one_is_certified(hdflow_eval, summary, tmp_path):
    said = hdflow_eval(f"{RECORDED} --mode auto --precision 0.75 --out run")
    rights = {line["answer"] + line["problem"]: line["right"] for line in lines_of(RECORDED / "grades.jsonl")}
    results = [(line["problem"], line["result"]) for line in lines_of(RECORDED / "results/auto.jsonl")]
    claims = [(each["confidence"], rights[each["answer"] + id]) for id, each in results if each["confidence"]]
    figures, certificate = summary()["auto"], certify(claims, 0.75)
    safe = figures["thresholds"]["safe"]

    assert len({round(confidence, 1) for confidence, _ in claims}) > 5
    assert figures["confidence"]["auroc"] == pytest.approx(roc_auc_score(*reversed([*zip(*claims, strict=True)])))
    assert (safe["kept"], safe["right"]) == (certificate.accepted, certificate.right)
    for row in figures["thresholds"]["each"]:
        kept = [right for confidence, right in claims if confidence >= row["least"]]
        assert (row["kept"], row["right"]) == (len(kept), sum(kept))
    assert f"accept a confidence of {safe['least']} or more" in said
    assert f"{safe['least']} or more (safe)" in Page((tmp_path / "run/report.html").read_text()).text

    said = hdflow_eval(f"{RECORDED} --mode auto --precision 0.99 --out run")
    assert "No threshold is safe for auto, if 99% of what you accept must be right" in said
    assert "(safe)" not in said


def test_nothing_is_rounded_up_to_certainty():
    assert [sureness(each) for each in (0.989, 0.9999, 0.29, 1)] == ["98.9%", "99.9%", "29%", "100%"]
    assert [percent(each) for each in (0.9999, 0.0001, 0, 1)] == ["99.9%", "0.1%", "0.0%", "100.0%"]


def test_a_mode_whose_every_job_failed_is_no_result(hdflow_eval, server, write_rows):
    write_rows([{"problem": "p", "answer": "yes"}])
    server.script = lambda body: {"answer": "no"} if body["mode"] in ("slow", "eop") else failure("engine_error")
    run = f"problems.jsonl --url {server.url} --out run --mode"
    hdflow_eval(f"{run} fast,auto", says="Every job failed, so nothing was measured.")
    hdflow_eval("run", says="Every job failed")
    assert "slow was right on 0 of 1" in hdflow_eval(f"{run} slow,hybrid", says="Every job of hybrid failed")
    assert "No mode was right on any problem." in hdflow_eval(f"{run} eop")
