"""The report in Chromium, from its file, with no network."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from hdflow_cli.main import app
from tests.lab.servers import call
from tests.service.playground.conftest import browser, page  # noqa: F401

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}


def solved(body):
    number = int(body["problem"].split()[-1])
    if body["mode"] == "fast":
        return {"answer": str(int(number < 2)), "usage": {"completion_tokens": 100}}
    answer = str(int(number < 7))
    events = [
        {"type": "route", "route": "slow", "reason": "no_agreement"},
        call("second begins", "trial", "trial-2"),
        call("first begins " + "x" * 300, "trial", "trial-1", "length"),
        call("second ends", "formulate", "trial-2"),
        call("first ends", "formulate", "trial-1"),
        {"type": "attempt", "trial": "trial-1", "method": "narrated", "answer": answer},
    ]
    sure = {"confidence": 0.95, "verified_by": "agreement"} if number < 6 else {"confidence": 0.4}
    return {"answer": answer, "route": "slow", "usage": {"completion_tokens": 250}, "events": events} | sure


@pytest.fixture(scope="module")
def report(_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = (f"Of a long and winding problem {number},1,subject_{number % 2}\n" for number in range(8))
    (folder / "in.csv").write_text("problem,answer,subject\n" + "".join(rows))
    _server.reset()
    _server.script = solved
    arguments = f"eval {folder}/in.csv --url {_server.url} --mode fast,auto --out {folder}/run"
    with ThreadPoolExecutor() as threads:  # Playwright holds this thread's event loop.
        assert threads.submit(CliRunner().invoke, app, arguments.split()).result().exit_code == 0
    return (folder / "run/report.html").as_uri()


@pytest.fixture
def unfolded(page, report):  # noqa: F811
    page.context.set_offline(True)
    page.goto(report)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    return page


def test_it_says_what_won_and_how_the_confidence_holds_in_plain_words(unfolded):
    assert unfolded.inner_text("h1 + p").startswith("auto won, with 87.5% of 8 problems right: 62.5 points above fast")
    assert "for 2.5 times its generated tokens" in unfolded.inner_text("h1 + p")
    assert "at 90% or more, 6 of 6 were right" in unfolded.inner_text("#confidence")
    assert unfolded.locator("#confidence tbody tr").last.inner_text().split("\t")[1:4] == ["0% to 50%", "2", "40.0%"]

    trace = unfolded.locator(".problem").first.locator(".trace").last.inner_text()
    replies = "\n".join(unfolded.locator(".problem").first.locator(".trial li > pre").all_inner_texts())
    assert re.findall(r"\w+ (?:begins|ends)", replies) == ["first begins", "first ends", "second begins", "second ends"]
    for words in ("the first trials did not agree", "commented program", "cut off at its token limit", "95% sure"):
        assert words in trace
    assert not re.search("no_agreement|narrated|formulate|F1", unfolded.inner_text("body"))

    unfolded.check("#split")
    assert (unfolded.locator(".problem:visible").count(), unfolded.locator(".no-match:visible").count()) == (5, 0)
    unfolded.check("#failed")
    assert unfolded.locator(".problem:visible, .no-match:visible").all_inner_texts() == ["No job failed."]
    assert "No threshold is safe for auto" in unfolded.inner_text("#thresholds")


def test_it_reads_on_a_phone_and_a_desktop_in_light_and_dark(unfolded):
    for size in (PHONE, DESKTOP):
        unfolded.set_viewport_size(size)
        assert not unfolded.locator("html, .scroll, pre").evaluate_all(
            "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.outerHTML.slice(0, 80))"
        )
        assert unfolded.locator("svg:visible .label").first.bounding_box()["height"] >= 12
    unfolded.set_viewport_size(PHONE)
    heading = unfolded.locator("td").nth(2).evaluate("cell => getComputedStyle(cell, '::before').content")
    assert heading == '"Accuracy"'

    def lightness(selector, style):
        colour = unfolded.locator(selector).first.evaluate("(each, name) => getComputedStyle(each)[name]", style)
        return sum(map(int, re.findall(r"\d+", colour))) / 765

    for scheme, paper in (("light", 1), ("dark", 0)):
        unfolded.emulate_media(color_scheme=scheme)
        assert lightness("body", "backgroundColor") == lightness("svg rect", "fill") == pytest.approx(paper, abs=0.1)
        for text in ("#verdict", "small", ".mark.right", ".mark.wrong"):
            assert abs(lightness(text, "color") - paper) > 0.5
