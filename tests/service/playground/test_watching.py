"""Watching a job in Chromium, on the whole service and a scripted model."""

import json
from typing import get_args

import pytest
from playwright.sync_api import expect

from hdflow import events
from hdflow.request import DEFAULT_MODE, ModeName
from hdflow.result import Tokens
from hdflow_worker.reasoning import methods
from hdflow_worker.reasoning.runtime import stages
from tests.service.playground.using import (
    PHONE,
    PROBLEM,
    STALLING,
    clipboard,
    press,
    run_copied,
    save_key,
    show_job,
    solve,
)
from tests.support import Reply, eventually

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def card(name, kind, *needs):
    return json.dumps({"Name": name, "Expert_Type": kind, "Role": f"Works as {name}.", "Depends_On": needs})


def rows(table):
    return [row.split() for row in table.locator("tbody tr, tfoot tr").all_inner_texts()]


def test_the_fast_route_is_watched_live_by_keyboard_and_survives_a_reload(page, stack):
    stack.engine.script(fast=STALLING)
    page.goto(stack.url)
    assert sorted(page.locator("#modes label").all_inner_texts()) == sorted(get_args(ModeName))
    page.get_by_role("textbox", name="Problem").focus()
    page.keyboard.type(PROBLEM)
    for _ in range(page.locator("#examples button").count() + 2):
        page.keyboard.press("Tab")
    expect(page.get_by_role("radio", name=DEFAULT_MODE)).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".call.live .reply")).to_have_text("one two three")

    page.reload()
    expect(page.locator(".call.live .reply")).to_have_text("one two three")
    expect(page.get_by_role("textbox", name="Problem")).to_have_value(PROBLEM)
    stack.engine.release()

    expect(page.locator(".headline > *")).to_have_text(["42", "Only the model's own word"])
    expect(page.get_by_role("article", name="hybrid").locator("header")).to_contain_text("fast route")
    expect(page.locator(".verdict .chip")).to_have_text("Self-check passed")
    expect(page.locator(".sheet .good, .verdict .good")).to_have_count(0)
    usage = stack.engine.usage
    assert rows(page.locator(".tokens"))[-1] == ["Total", str(usage.completion_tokens), str(usage.prompt_tokens)]
    assert stack.engine.stages == ["fast", "verify"]


def test_the_slow_route_shows_each_expert_and_program(page, stack):
    stack.engine.script(
        fast="FINAL ANSWER: 1089",
        design=card("Thinker", "LLM") + card("Coder", "Tool") + card("Editor", "LLM", "Thinker", "Coder"),
        expert=STALLING,
        program="```python\nprint(83 ** two)\n```",
        repair="```python\nprint(83 ** 2)\n```",
        review="FINAL ANSWER: 6889",
    )
    page.goto(stack.url)
    press(page, "With a check")
    page.get_by_role("radio", name="hybrid").check()
    press(page, "Solve")

    expect(page.locator(".expert .status")).to_have_text(["Working", "Done", "Waiting"])
    expect(page.locator(".graph path")).to_have_count(2)
    expect(page.locator(".marker").last).to_have_text("slow routeThe check failed")
    expect(page.locator(".step.program .code")).to_have_text(["print(83 ** two)", "print(83 ** 2)"])
    expect(page.locator(".output > pre")).to_have_text(["NameError: name 'two' is not defined", "6889"])
    page.locator(".expert", has_text="Thinker").click()
    expect(page.locator(".call.live .reply")).to_be_visible()
    stack.engine.release()

    expect(page.locator(".headline > *")).to_have_text(["6889", "Passed your check"])
    expect(page.locator(".headline .good")).to_be_visible()
    expect(page.locator(".expert .status")).to_have_text(["Done"] * 3)


def test_two_modes_stand_side_by_side_and_a_link_shows_them_again(page, stack):
    stack.engine.script(
        fast="FINAL ANSWER: 40",
        trial=["```python\nprint(42)\n```\nFINAL ANSWER: 42"] * 7 + ["```python\nprint(41)\n```\nFINAL ANSWER: 41"],
        aggregate="FINAL ASSESSMENT: NO",
    )
    page.goto(stack.url)
    page.get_by_label("Compare with").select_option("eop")
    solve(page, "fast")
    expect(page.locator(".headline > *")).to_have_text(["40", "Not checked", "42", "Not checked"])
    fast, eop = (page.get_by_role("article", name=mode).bounding_box() for mode in ("fast", "eop"))
    assert (fast["y"], fast["x"] + fast["width"] < eop["x"]) == (eop["y"], True)

    press(page, "Copy link")
    link = clipboard(page)
    page.goto("about:blank")
    page.goto(link)

    expect(page.locator(".answer")).to_have_text(["40", "42"])
    expect(page.get_by_role("textbox", name="Problem")).to_have_value(PROBLEM)
    trials = page.get_by_role("article", name="eop").locator(".trial > summary > strong")
    expect(trials).to_have_text([f"Trial {number}" for number in range(1, 11)])
    assert [(row[0], row[-1]) for row in rows(page.locator(".votes"))] == [("42", "7"), ("41", "3")]


def test_markup_stays_text_and_long_words_fit_a_phone(page, stack):
    text = MARKUP + "".join(map(str, range(60)))
    stack.engine.script(
        default=Reply(f"{text}\nFINAL ANSWER: {text}", reasoning=text),
        verify=f"{text}\nFINAL ASSESSMENT: NO",
        design=card(text, "Tool") + card("Editor", "LLM", text),
        program=f"```python\nprint({text!r})\nraise ValueError({text!r})\n```",
        repair=f"```python\nprint({text!r})\n```",
        judge="FINAL EVALUATION: YES",
    )
    page.set_viewport_size(PHONE)
    page.goto(stack.url)
    solve(page, "hybrid", text)
    expect(page.locator(".answer")).to_have_text(text)
    expect(page.locator(".answer")).to_be_in_viewport()
    page.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")

    for place in (
        ".problem",
        ".outcome .text",
        ".thinking",
        ".message",
        ".expert",
        ".code",
        ".stderr",
        ".traceback",
        ".votes",
    ):
        expect(page.locator(place, has_text=MARKUP).first).to_be_visible()
    expect(page.locator("main").locator("img, b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("markup => document.body.innerHTML = markup", MARKUP)


def test_a_job_is_cancelled_by_its_button_or_by_the_next(page, stack):
    stack.engine.script(fast=STALLING)
    page.goto(stack.url)
    solve(page, "fast")
    expect(page.locator(".call.live .reply")).to_have_text("one two three")
    solve(page, "hybrid")
    expect(page.get_by_role("article", name="hybrid").locator(".live .reply")).to_have_text("one two three")
    eventually(lambda: stack.engine.requests[0].disconnected)

    press(page, "Cancel")

    expect(page.locator("header .status")).to_have_text("Cancelled")
    expect(page.locator(".call .cost")).to_contain_text("Aborted")
    eventually(lambda: stack.engine.requests[1].disconnected)


def test_watching_goes_on_after_the_gateway_restarts(page, stack):
    stack.engine.script(fast=Reply("one two three four five", stall_after=3), formulate=Reply(stall_after=0))
    page.goto(stack.url)
    solve(page, "fast")
    expect(page.locator(".call.live .reply")).to_have_text("one two three")

    stack.gateways[0].stop()
    expect(page.get_by_role("alert")).to_contain_text("Reconnecting")
    solve(page, "slow")
    expect(page.locator("#refusal")).to_have_text("The gateway cannot be reached. Check that it is running.")
    stack.engine.release()
    stack.gateways[0].start()

    expect(page.locator("header .status")).to_have_text("Finished")
    expect(page.locator(".call .reply").first).to_have_text("one two three four five")
    expect(page.locator(".call")).to_have_count(len(stack.engine.requests))
    expect(page.locator(".marker")).to_have_count(1)


def test_a_key_is_asked_for_and_stays_out_of_the_link_and_the_command(page, make_stack):
    stack = make_stack(api_keys=["the-secret"])
    problem = """What's "$HOME" `times` \\ 7,\nin €?"""
    page.goto(stack.url)
    solve(page, "fast", problem)
    save_key(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("The API key is not valid.")
    save_key(page, " the-secret ")
    expect(page.locator(".answer")).to_have_text("42")

    press(page, "Copy as curl")
    command = clipboard(page)
    assert "the-secret" not in command + page.url
    assert run_copied(command, HDFLOW_API_KEY="the-secret")["answer"] == "42"
    assert [problem in request.prompt for request in stack.engine.requests] == [True, True]


def test_refusals_and_failures_are_put_in_words(page, make_stack):
    stack = make_stack(max_problem_chars=20)
    page.goto(f"{stack.url}/#job=gone")
    expect(page.locator(".outcome")).to_contain_text("It has expired")

    solve(page, "fast", "x" * 21)
    expect(page.get_by_role("alert")).to_have_text("problem may have 20 characters, and has 21.")

    page.get_by_text("Check the answer").click()
    page.get_by_label("Check", exact=True).fill("pass")
    solve(page, "fast")
    expect(page.locator("header .status")).to_have_text("Failed")
    expect(page.locator(".outcome")).to_contain_text("Your check cannot be run.")


def test_a_newer_workers_trace_is_shown_by_its_names(page, make_stack):
    stack = make_stack(workers=0)
    call = {"messages": [], "finish_reason": "stop", "usage": Tokens(), "duration_s": 1, "key": ""}
    trace = [
        events.Started(),
        events.Routed(route="slow", reason="second_thoughts"),
        events.Asking(trial="hunch-2", call=1, stage="day_dream"),
        events.Started(),
        events.Call(trial="hunch-2", call=1, stage="day_dream", reply="Seven.", **call),
        events.Proposed(trial="hunch-2", method="guess", answer="7"),
        events.Verdict(trial="hunch-2", by="agreement", answer="7", passed=True),
    ]
    bodies = [{"type": "novelty"}, *(event.model_dump() for event in trace)]
    show_job(page, stack, trace=bodies, answer="7", verified_by="agreement", stopped_by="budget")

    expect(page.locator(".headline > *")).to_have_text(["7", "Different methods agree", "Stopped by the budget"])
    expect(page.locator(".marker")).to_contain_text(["Second thoughts", "Resumed"])
    expect(page.locator(".trial > summary")).to_have_text("Hunch 2Guess7Agreed")
    expect(page.locator(".call > summary")).to_contain_text(["Day dreamAborted", "Day dreamSeven."])

    worded = page.evaluate("import('./playground/js/words.js').then(({METHODS, STAGES}) => [METHODS, STAGES])")
    assert {*methods.METHODS, *(turn.name for turn in methods.TURNS)} <= worded[0].keys()
    assert {each.name for each in vars(stages).values() if isinstance(each, stages.Stage)} <= worded[1].keys()
