"""What a person does on the page."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from hdflow.events import Ended
from hdflow.request import SolveRequest
from hdflow.result import Result
from tests.support import Reply

PROBLEM = "What is 6 times 7?"
STALLING = Reply("one two three four\nFINAL ANSWER: 42", stall_after=3)
PHONE = {"width": 360, "height": 740}


def field(page, name):
    return page.get_by_label(name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def solve(page, mode, problem=PROBLEM):
    field(page, "Problem").fill(problem)
    page.get_by_role("radio", name=mode).check()
    press(page, "Solve")


def save_key(page, key):
    page.get_by_role("textbox", name="API key").fill(key)
    page.keyboard.press("Enter")


def show_job(page, stack, request=None, trace=(), **result):
    """Opens a job that no worker made: this request, these events as JSON, and a result with these fields."""
    result = Result(id="it", status="succeeded", mode="auto", **result)
    asked = SolveRequest(**{"problem": PROBLEM} | (request or {})).model_dump(exclude_none=True)
    bodies = enumerate([*trace, Ended(result=result).model_dump()], 1)
    frames = "".join(f"id: {id}\nevent: {body['type']}\ndata: {json.dumps(body)}\n\n" for id, body in bodies)
    page.route("**/solve/it", lambda route: route.fulfill(json=result.model_dump()))
    page.route("**/playground/jobs/it", lambda route: route.fulfill(json={"request": asked, "given": [], "files": []}))
    page.route("**/solve/it/events", lambda route: route.fulfill(body=frames))
    page.goto(f"{stack.url}/#job=it")


def clipboard(page):
    expect(page.get_by_role("status")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def run_copied(command, **variables):
    """The result that a copied command prints."""
    if not shutil.which("curl"):
        pytest.skip("running the copied command needs curl")
    environment = {"PATH": os.environ["PATH"], **variables}
    return json.loads(subprocess.run(command, shell=True, env=environment, capture_output=True, check=True).stdout)
