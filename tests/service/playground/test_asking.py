"""The form, and what becomes of the jobs that it sends."""

import base64
import json

from playwright.sync_api import expect

from hdflow.files import MOST_FILE_BYTES
from tests.service.playground.using import PROBLEM, STALLING, clipboard, field, press, run_copied, save_key, solve
from tests.support import Reply, eventually


def submissions(page):
    """A list that gains each body that the page posts to /solve."""
    bodies = []
    page.on("request", lambda request: request.url.endswith("/solve") and bodies.append(request.post_data_json))
    return bodies


def test_a_file_a_preset_and_thinking_reach_the_job(page, make_stack, tmp_path):
    (tmp_path / "presets.yaml").write_text("presets: {quick: {mode: fast}}")
    stack = make_stack(presets=tmp_path / "presets.yaml")
    stack.engine.script(default=Reply("It is there.\nFINAL ANSWER: 42", reasoning="Let me look."))
    text = "Crème brûlée: 42".encode()
    (tmp_path / "menu.txt").write_bytes(text)
    with (tmp_path / "large.csv").open("wb") as large:
        large.truncate(MOST_FILE_BYTES)
    sent = submissions(page)
    page.goto(stack.url)
    field(page, "Problem").fill(PROBLEM)
    field(page, "Attach a file").set_input_files(tmp_path / "menu.txt")
    field(page, "Attach a file").set_input_files(tmp_path / "large.csv")
    expect(page.get_by_role("alert")).to_contain_text("Not attached.")
    field(page, "Preset").select_option("quick")
    field(page, "Model's own thinking").select_option("on")
    press(page, "Solve")

    expect(page.get_by_role("article", name="quick").locator(".answer")).to_have_text("42")
    [body] = sent
    assert (body["model"], body["thinking"], "mode" in body) == ("quick", "on", False)
    assert [(file["name"], base64.b64decode(file["content"])) for file in body["files"]] == [("menu.txt", text)]
    assert "Crème brûlée" in stack.engine.requests[0].prompt
    expect(page.locator(".call .reply")).not_to_contain_text("Let me look.")
    expect(page.get_by_text("Let me look.")).to_be_hidden()
    page.get_by_text("Thinking", exact=True).click()
    expect(page.get_by_text("Let me look.")).to_be_visible()

    press(page, "Copy as curl")
    assert run_copied(clipboard(page))["answer"] == "42"
    assert "Crème brûlée" in stack.engine.requests[-1].prompt

    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".asked .chip")).to_have_text(["menu.txt", "thinking on"])
    expect(field(page, "Preset")).to_have_value("quick")


def test_a_schema_gets_json_and_tests_get_code(page, stack):
    program = "def double(n):\n    return 2 * n"
    stack.engine.script(default='FINAL ANSWER: {"shop": "Mill", "date": "today", "total": 12345678901234567890}')
    sent = submissions(page)
    page.goto(stack.url)
    press(page, "A record")
    field(page, "Problem").fill(PROBLEM)
    press(page, "Put back")
    schema = field(page, "Schema").input_value()
    field(page, "Schema").fill("{type: object}")
    solve(page, "fast")
    assert "The schema must be JSON." in field(page, "Schema").evaluate("field => field.validationMessage")
    field(page, "Schema").fill(schema)
    press(page, "Solve")
    expect(page.locator(".headline")).to_contain_text("12345678901234567890")
    assert [body["answer_schema"] for body in sent] == [json.loads(schema)]

    stack.engine.script(default=f"```python\n{program}\n```")
    press(page, "Code")
    field(page, "Tests").fill("assert double(2) == 4")
    solve(page, "fast", "Write double(n).")
    expect(page.locator(".headline .good")).to_have_text("Passed your tests")
    expect(page.locator(".headline .code")).to_have_text(program)


def test_a_file_stays_with_its_own_job_and_is_never_left_out_in_silence(page, stack):
    def attach(name):
        field(page, "Attach a file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": name.encode()})

    sent, chips = submissions(page), page.locator("#attached span")
    page.goto(stack.url)
    for name in ("one.txt", "two.txt"):
        attach(name)
        solve(page, "fast", f"Read {name}.")
        expect(page.locator(".asked .chip").last).to_have_text(name)
    page.go_back()
    expect(chips).to_have_text(["one.txt"])
    expect(page.locator(".answer")).to_have_text("42")

    page.reload()
    first = page.url
    press(page, "Solve")
    expect(page.get_by_role("alert")).to_contain_text("does not have one.txt any more. Attach it again")
    attach("one.txt")
    press(page, "Solve")
    page.wait_for_url(lambda url: url != first)
    names = [[file["name"] for file in body["files"]] for body in sent]
    assert names == [["one.txt"], ["one.txt", "two.txt"], ["one.txt"]]


def test_a_link_fills_the_form_with_what_was_asked_and_nothing_of_a_preset(page, make_stack, tmp_path):
    (tmp_path / "presets.yaml").write_text("presets: {quick: {mode: fast, effort: low, max_tokens: 900}}")
    stack = make_stack(presets=tmp_path / "presets.yaml")
    asked = {"problem": PROBLEM, "seed": 2**62, "temperature": 0.5, "options": {"trials": 2}, "effort": "high"}
    files = [{"name": "a.txt", "content": "a"}]
    ways = [{"model": "quick"}, {"mode": "direct"}]
    ids = [stack.http.post("/solve", json=asked | way | {"files": files}).json()["id"] for way in ways]
    sent = submissions(page)
    page.goto(f"{stack.url}/#job={ids[0]}&job={ids[1]}")
    expect(page.locator("#attached span")).to_have_text("a.txt: attach it again")
    press(page, "Remove a.txt")
    press(page, "Solve")
    page.wait_for_url(lambda url: ids[0] not in url)
    assert sent == [asked | way | {"stream": True} for way in ways]


def test_an_example_neither_erases_nor_outstays_what_is_typed(page, stack):
    page.goto(stack.url)
    field(page, "Problem").fill("My own words")
    press(page, "With a check")
    press(page, "A table")
    expect(page.locator("#attached span")).to_have_text("hives.csv")
    field(page, "Problem").fill("More of mine")
    expect(page.locator("#dropped")).to_contain_text("Removed the example's file.")
    expect(page.locator("#attached li")).to_have_count(0)

    press(page, "With a check")
    field(page, "Problem").press_sequentially("!")
    expect(field(page, "Check")).to_have_value("")
    for typed in ("More of mine", "My own words"):
        press(page, "Back to my own text")
        expect(field(page, "Problem")).to_have_value(typed)


def test_a_change_of_key_orphans_no_job_and_a_wrong_key_is_named(page, make_stack):
    stack = make_stack(api_keys=["first", "second"])
    theirs = stack.client.solve(PROBLEM, mode="direct").id
    stack.engine.script(fast=STALLING)
    page.goto(stack.url)
    press(page, "API key")
    save_key(page, "frist")
    expect(page.get_by_role("alert")).to_have_text("The API key is not valid.")
    save_key(page, "first")
    expect(page.get_by_role("dialog")).to_be_hidden()
    solve(page, "fast")
    expect(page.locator(".call.live .reply")).to_have_text("one two three")

    press(page, "API key")
    save_key(page, "second")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    expect(page.locator(".call.live .reply")).to_have_text("one two three")
    solve(page, "direct")
    expect(page.locator(".answer")).to_have_text("42")
    eventually(lambda: stack.engine.requests[1].disconnected)

    page.goto(f"{stack.url}/#job={theirs}")
    expect(page.locator(".outcome")).to_contain_text("Your key has no such job.")
    press(page, "Enter a key")
    save_key(page, "first")
    expect(page.locator(".answer")).to_have_text("42")


def test_a_double_click_sends_one_job(page, stack):
    sent = submissions(page)
    page.goto(stack.url)
    field(page, "Problem").fill(PROBLEM)
    page.get_by_role("radio", name="fast").check()
    page.get_by_role("button", name="Solve").hover()
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.locator(".answer")).to_have_text("42")

    stack.engine.script(fast=STALLING)
    field(page, "Problem").fill("Again?")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".call.live .reply")).to_have_text("one two three")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_have_text("This is already being solved")
    assert [body["problem"] for body in sent] == [PROBLEM, "Again?"]


def test_jobs_stay_in_view_after_a_reload_and_make_room_for_the_next(page, make_stack):
    stack = make_stack(max_open_jobs=2)
    stack.engine.script(default=STALLING)
    page.goto(stack.url)
    field(page, "Compare with").select_option("direct")
    solve(page, "fast")
    expect(page.locator(".call.live .reply")).to_have_text(["one two three"] * 2)

    page.go_back()
    expect(page.get_by_role("link", name="Show it")).to_be_visible()
    page.reload()
    expect(page.locator(".problem")).to_have_text([PROBLEM] * 2)
    expect(field(page, "Compare with")).to_have_value("direct")

    solve(page, "fast", "And 8 times 7?")
    expect(page.locator(".problem")).to_have_text(["And 8 times 7?"] * 2)
    eventually(lambda: [request.disconnected for request in stack.engine.requests] == [True, True, False, False])


def test_what_fails_while_the_page_loads_is_tried_again(page, make_stack, tmp_path):
    (tmp_path / "presets.yaml").write_text("presets: {quick: {mode: fast}}")
    stack = make_stack(presets=tmp_path / "presets.yaml")
    id = stack.client.solve(PROBLEM, mode="fast").id
    page.route("**/js/form.js", lambda route: route.abort(), times=1)
    page.route(f"**/solve/{id}", lambda route: route.abort(), times=1)
    page.route("**/playground/presets", lambda route: route.fulfill(status=502), times=1)
    page.goto(f"{stack.url}/#job={id}")

    expect(page.locator(".answer")).to_have_text("42")
    expect(field(page, "Preset")).to_be_visible()
    expect(field(page, "Problem")).to_have_value(PROBLEM)


def test_a_mended_trial_shows_the_number_that_was_put_in(page, stack):
    slipped = "It is 2450 + 1375 = 3725 jars.\nFINAL ANSWER: 3725"
    stack.engine.script(triage="math", trial=slipped, refine=" jars.\nFINAL ANSWER: 3825")
    page.goto(stack.url)
    solve(page, "auto")
    expect(page.locator(".call .reply", has_text="It is 2450 + 1375 = 3825 jars.").first).to_be_attached()
