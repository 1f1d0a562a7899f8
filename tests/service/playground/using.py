"""What a person does on the page."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support import Reply

PROBLEM = "What is 6 times 7?"
STALLING = Reply("one two three four\nFINAL ANSWER: 42", stall_after=3)


def field(page, name):
    return page.get_by_label(name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def solve(page, mode, problem=PROBLEM):
    field(page, "Problem").fill(problem)
    page.get_by_role("radio", name=mode).check()
    press(page, "Solve")


def clipboard(page):
    expect(page.get_by_role("status")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def run_copied(command, **variables):
    """The result that a copied command prints."""
    if not shutil.which("curl"):
        pytest.skip("running the copied command needs curl")
    environment = {"PATH": os.environ["PATH"], **variables}
    return json.loads(subprocess.run(command, shell=True, env=environment, capture_output=True, check=True).stdout)
