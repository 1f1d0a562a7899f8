"""Takes pictures of the playground on a running service: the README's, and a desktop and a phone in light and dark.

    python benchmarks/screenshots.py --out views --readme docs/images/playground.png

It solves one problem, and prints the link to its jobs. `--link` takes pictures of such jobs again, and solves nothing.
It needs the extra `dev`, and `chromium` on PATH.
"""

import argparse
import os
import shutil
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Browser, expect, sync_playwright

import hdflow

PROBLEM = "How many integers from 1 to 2000 have digits that add up to 12?"
SCREENS = {"desktop": (1440, 900), "phone": (390, 844)}
README_SCREEN = (1360, 900)
SETTLE_MS = 1000


def solve(url: str, problem: str, modes: list[str], timeout_s: float | None) -> str:
    """One job after another, so that each one's time is its own."""
    with hdflow.Client(url, os.environ.get("HDFLOW_API_KEY")) as client:
        results = [client.solve(problem, mode=mode, timeout_s=timeout_s) for mode in modes]
    for result in results:
        print(f"{result.mode}: {result.answer}")
    return f"{url}/#{urlencode([('job', result.id) for result in results])}"


def photograph(browser: Browser, link: str, path: Path, size: tuple[int, int], scheme: str, whole: bool) -> None:
    viewport = {"width": size[0], "height": size[1]}
    with browser.new_context(viewport=viewport, color_scheme=scheme, device_scale_factor=1.5) as context:
        page = context.new_page()
        page.goto(link.partition("#")[0])
        page.evaluate("key => sessionStorage.setItem('hdflow-api-key', key)", os.environ.get("HDFLOW_API_KEY", ""))
        page.goto(link)
        expect(page.locator(".job .headline, .job .cause")).to_have_count(link.count("job="), timeout=60_000)
        if whole:
            # Text is rendered only near the screen, so the screen is made as long as the page.
            page.evaluate("document.getElementById('results').style.minHeight = 0")
            page.set_viewport_size(viewport | {"height": page.evaluate("document.documentElement.scrollHeight")})
        page.wait_for_timeout(SETTLE_MS)
        page.screenshot(path=path, full_page=whole)
    print(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--problem", default=PROBLEM)
    parser.add_argument("--modes", nargs="+", default=["auto", "fast"], help="one, or two to compare")
    parser.add_argument("--timeout-s", type=float, help="each job's deadline")
    parser.add_argument("--link", help="the address of jobs that have ended")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the four views")
    parser.add_argument("--readme", type=Path, help="where to put the README's picture")
    args = parser.parse_args()

    link = args.link or solve(args.url, args.problem, args.modes, args.timeout_s)
    print(link)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for screen, size in SCREENS.items():
            for scheme in ("light", "dark"):
                photograph(browser, link, args.out / f"{screen}-{scheme}.png", size, scheme, whole=True)
        if args.readme:
            photograph(browser, link, args.readme, README_SCREEN, "light", whole=False)


if __name__ == "__main__":
    main()
