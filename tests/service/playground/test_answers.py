"""What the page says of an answer, a failure and an outage."""

import re

from playwright.sync_api import expect

from hdflow.result import Notice
from tests.service.playground.using import PHONE, PROBLEM, STALLING, clipboard, field, press, show_job, solve
from tests.support import Reply


def test_confidence_rung_model_and_warnings_are_shown(page, make_stack):
    stack = make_stack(workers=0)
    warning = Notice(code="new", message='Raise `effort`. The engine said: {"error": "odd"}')
    found = {"confidence": 0.9999, "rung": 3, "model": "large", "warnings": [warning], "verified_by": "agreement"}
    show_job(page, stack, answer="7", **found)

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
    expect(page.locator(".problem")).to_have_text(example)
    page.locator(".asked").get_by_text("Your check").click()
    expect(page.locator(".asked .code")).to_contain_text("n % 11 == 3")

    press(page, "Solve")
    expect(page.locator(".headline > *")).to_have_text(["42", "Not checked"])
    expect(page.locator(".asked")).to_have_text(f"Problem Copy {PROBLEM}", use_inner_text=True)


def test_mathematics_and_the_api_page_need_no_other_site(page, stack):
    strays = []
    page.context.route(re.compile(f"^(?!{re.escape(stack.url)}/)"), lambda route: (strays.append(route), route.abort()))
    working = r"**Halve** it: \[ x = \frac{1}{2} \] $\eqref{a}$ ![](http://localhost:1/pixel.png) [a](/docs)"
    working += "\n\\begin{align*}\nx &= 0.\\overline{142857} \\\\\n- y &= 2\n\\end{align*}"
    stack.engine.script(fast=f"{working}\nFINAL ANSWER: \\frac{{\\sqrt{{2}}}}{{32}}")
    page.goto(stack.url)
    solve(page, "fast")

    above, below = page.locator(".answer mfrac > msqrt"), page.locator(".answer mfrac > mn")
    expect(below).to_have_text("32")
    assert above.bounding_box()["y"] + above.bounding_box()["height"] <= below.bounding_box()["y"]
    page.get_by_text("Working", exact=True).click()
    expect(page.locator(".working strong")).to_have_text("Halve")
    expect(page.locator(".working .block mfrac")).to_be_visible()
    expect(page.locator(".working mtr")).to_have_count(2)
    page.wait_for_function("() => [...document.fonts].some(font => font.status === 'loaded')")
    expect(page.locator(".working .overline")).to_have_text("142857")
    expect(page.locator(".working .overline")).to_have_css("border-top-width", "1px")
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


def test_an_answer_and_a_problem_are_shown_and_copied_exactly(page, stack):
    problem, pattern = r"**Match** $HOME/$USER &amp; `a_b`, given $x^2$", r"^\d{3}\.\d+$"
    stack.engine.script(fast=[f"FINAL ANSWER: {each}" for each in (pattern, "=SUM($A$1:$A$10)", r"\frac{1}{2}")])
    page.goto(stack.url)
    solve(page, "fast", problem)
    expect(page.locator(".problem msup")).to_be_visible()
    expect(page.locator(".problem")).to_have_text(problem.replace("$x^2$", "x2"))
    expect(page.locator(".answer.rendered")).to_have_text(pattern)
    expect(page.locator(".reply .rendered")).to_have_text(f"FINAL ANSWER: {pattern}")
    for name, text in (("problem", problem), ("answer", pattern)):
        press(page, f"Copy the {name}")
        assert clipboard(page) == text

    solve(page, "fast", "Add them up.")
    expect(page.locator(".answer.rendered")).to_have_text("=SUM($A$1:$A$10)")
    expect(page.locator("code.written")).to_be_hidden()
    solve(page, "fast", "Halve it.")
    expect(page.locator(".answer mfrac")).to_be_visible()
    expect(page.locator("code.written:visible")).to_have_text(r"\frac{1}{2}")


def test_code_keeps_its_shape_and_each_fault_has_its_own_cause(page, stack):
    steps = "".join(f"    n += {number} - {number}\n" for number in range(20))
    stack.engine.script(fast=f"```python\ndef double(n):\n{steps}    return 2 * n\n```")
    page.goto(stack.url)
    page.get_by_text("Check the answer").click()
    field(page, "Tests").fill("assert double(2) == 4")
    field(page, "Check").fill("def check(answer):\n    return len(answer) < 20")
    solve(page, "fast", "Write double(n).")
    expect(page.locator(".headline .chip")).to_have_text("Failed your check, after passing your tests")
    expect(page.locator(".outcome .notice")).to_contain_text("No answer passed your check.")
    expect(page.locator(".trial .gist")).to_have_text("def double(n):22 lines")
    listing = page.locator(".headline .listing")
    expect(listing).to_contain_text("return 2 * n")
    assert listing.evaluate("box => box.scrollHeight == box.clientHeight")

    field(page, "Check").fill("def check(answer):\n    limits = {}\n    return len(answer) < limits['size']")
    press(page, "Solve")
    expect(page.locator(".headline .chip")).to_have_text("Your check crashed")
    expect(page.locator(".breakage p")).to_have_text("Line 3 of your check: KeyError: 'size'")
    expect(page.locator(".breakage .code")).to_have_text("return len(answer) < limits['size']")

    field(page, "Tests").fill("assert double(2) == 5" + "\n# and more" * 29)
    press(page, "Solve")
    expect(page.locator(".headline .chip")).to_have_text("Failed your tests")
    expect(page.locator(".verdict .chip")).to_have_text("Tests failed")
    page.locator(".asked").get_by_text("Your tests").click()
    press(page, "Show all 30 lines")
    expect(page.locator(".asked .comment")).to_have_count(29)


def test_a_phone_shows_both_answers_a_whole_formula_and_a_refusal(page, stack):
    terms = [f"{number}x^{{{number}}}" for number in range(1, 16)]
    stack.engine.script(fast=rf"FINAL ANSWER: \frac{{{'+'.join(terms[:6])}}}{{2}} + {'+'.join(terms)}")
    page.set_viewport_size(PHONE)
    page.goto(stack.url)
    field(page, "Compare with").select_option("direct")
    solve(page, "fast")
    first, second = page.locator(".brief").nth(0), page.locator(".brief").nth(1)
    expect(second.locator(".value")).to_have_text("42")
    expect(page.locator(".answer msup")).to_have_count(21)
    for brief in (first, second):
        expect(brief).to_be_in_viewport(ratio=1)
    assert first.bounding_box()["y"] == second.bounding_box()["y"]
    page.wait_for_function("box => box.scrollWidth <= box.clientWidth", arg=page.query_selector(".answer .formula"))
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    second.click()
    expect(page.get_by_role("article", name="direct").locator(".answer")).to_be_in_viewport()
    files = [{"name": f"{number}.csv", "mimeType": "text/csv", "buffer": b"1"} for number in range(11)]
    field(page, "Attach a file").set_input_files(files)
    expect(page.get_by_text("Not attached.")).to_be_in_viewport(ratio=1)


def test_a_failure_is_a_sentence_with_a_next_step(page, stack):
    stack.engine.script(fast=Reply("No such adapter", status=400))
    page.goto(stack.url)
    solve(page, "fast")

    expect(page.locator(".cause")).to_have_text("The model's engine refused the request.")
    assert "Its log says why." in (shown := page.locator(".outcome").inner_text())
    assert "{" not in shown
    page.get_by_text("Details").click()
    expect(page.locator(".raw")).to_contain_text("No such adapter")

    for status, cause in ((401, "refused the worker's key."), (404, "has no such model or address.")):
        stack.engine.script(fast=Reply("No", status=status))
        solve(page, "fast", f"And with {status}?")
        expect(page.locator(".cause")).to_have_text(f"The model's engine {cause}")
