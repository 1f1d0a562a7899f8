"""What the page says of an answer, a failure and an outage."""

import re

from playwright.sync_api import expect

from hdflow.request import SolveRequest
from hdflow.result import Notice, Result
from tests.service.playground.using import PROBLEM, STALLING, field, press, solve
from tests.support import Reply


def test_confidence_rung_model_and_warnings_are_shown(page, make_stack):
    stack = make_stack(workers=0)
    warning = Notice(code="new", message='Raise `effort`. The engine said: {"error": "odd"}')
    found = {"confidence": 0.9999, "rung": 3, "model": "large", "warnings": [warning], "verified_by": "agreement"}
    result = Result(id="it", status="succeeded", mode="auto", answer="7", **found)
    asked = {"request": SolveRequest(problem=PROBLEM).model_dump(), "files": []}
    ended = f'id: 1\nevent: result\ndata: {{"type":"result","result":{result.model_dump_json()}}}\n\n'
    page.route("**/solve/it", lambda route: route.fulfill(json=result.model_dump()))
    page.route("**/playground/jobs/it", lambda route: route.fulfill(json=asked))
    page.route("**/solve/it/events", lambda route: route.fulfill(body=ended))
    page.goto(f"{stack.url}/#job=it")

    facts = ["Confidence", "99%", "Rung 3 of 3", "The larger model", "Model", "large"]
    expect(page.locator(".trust :is(dt, dd)")).to_have_text(facts)
    expect(page.locator(".outcome .notice")).to_have_text("Raise effort. The engine said.Details")


def test_a_rejected_answer_is_not_an_unchecked_one_and_a_job_keeps_its_own_problem(page, stack):
    page.goto(stack.url)
    press(page, "With a check")
    example = field(page, "Problem").input_value()
    page.get_by_text("Check the answer").click()
    expect(page.locator("#requirements .chip")).to_have_text(["Check"])
    solve(page, "fast", example)
    expect(page.locator(".headline .bad")).to_have_text("Failed your check")
    expect(page.locator(".outcome .notice")).to_contain_text("No answer passed your check.")
    expect(page.locator(".trust dd")).to_contain_text(["scripted"])

    field(page, "Problem").fill(PROBLEM)
    expect(page.get_by_role("status")).to_have_text("Removed the example's check")
    expect(page.locator(".problem")).to_have_text(example)
    page.locator(".asked").get_by_text("Your check").click()
    expect(page.locator(".asked .code")).to_contain_text("n % 11 == 3")

    press(page, "Solve")
    expect(page.locator(".headline > *")).to_have_text(["42", "Not checked"])
    expect(page.locator(".asked")).to_have_text(f"Problem{PROBLEM}")


def test_mathematics_and_the_api_page_need_no_other_site(page, stack):
    strays = []
    page.context.route(re.compile(f"^(?!{re.escape(stack.url)}/)"), lambda route: (strays.append(route), route.abort()))
    working = r"**Halve** it: \[ x = \frac{1}{2} \] $\eqref{a}$ ![](http://localhost:1/pixel.png) [a](/docs)"
    stack.engine.script(fast=f"{working}\nFINAL ANSWER: \\frac{{\\sqrt{{2}}}}{{32}}")
    page.goto(stack.url)
    solve(page, "fast")

    above, below = page.locator(".answer mfrac > msqrt"), page.locator(".answer mfrac > mn")
    expect(below).to_have_text("32")
    assert above.bounding_box()["y"] + above.bounding_box()["height"] <= below.bounding_box()["y"]
    page.get_by_text("Working", exact=True).click()
    expect(page.locator(".working strong")).to_have_text("Halve")
    expect(page.locator(".working math[display=block] mfrac")).to_be_visible()
    expect(page.locator(".job").locator("a, img, [href]")).to_have_count(0)

    page.get_by_role("link", name="API docs").click()
    page.locator(".opblock-summary-path", has_text="healthz").click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')
    assert not strays


def test_an_outage_has_a_cause_and_the_clock_runs_through_it(page, stack):
    stack.engine.script(fast=STALLING)
    page.clock.install()
    page.goto(stack.url)
    solve(page, "fast")
    expect(page.locator(".call.live .reply")).to_have_text("one two three")
    page.clock.fast_forward("02:00")
    expect(page.locator(".cause")).to_have_text("The model has sent nothing for over a minute.")
    expect(page.locator(".elapsed")).to_contain_text("2 min")

    stack.engine.stop()
    expect(page.locator(".cause")).to_have_text("The model's engine is not answering.")
    expect(page.locator("header .status")).to_have_text("Queued")
    page.reload()
    expect(page.locator(".elapsed")).to_have_text(re.compile(r"^[1-9]\d* s$"))
    solve(page, "fast", "What is 7 times 6?")
    expect(page.locator(".cause")).to_have_text("No worker is ready.")

    stack.engine.release()
    stack.engine.start()
    expect(page.locator(".answer")).to_have_text("42")


def test_a_failure_is_a_sentence_with_a_next_step(page, stack):
    stack.engine.script(fast=Reply("No such adapter", status=400))
    page.goto(stack.url)
    solve(page, "fast")

    expect(page.locator(".cause")).to_have_text("The model's engine refused the request.")
    assert "Its log says why." in (shown := page.locator(".outcome").inner_text())
    assert "{" not in shown
    page.get_by_text("Details").click()
    expect(page.locator(".raw")).to_contain_text("No such adapter")
