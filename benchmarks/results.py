"""Rebuilds the published figures from the runs in benchmarks/results, with no model and no benchmark data.

    python benchmarks/results.py [--check]

It prints each run's tables, and writes them into the docs between `<!-- results: RUN -->` and `<!-- /results -->`.
`<!-- results: RUN modes subjects -->` picks tables, `only=fast,auto` picks modes, and `first=48` counts only that many
problems from the top.
"""

import argparse
import asyncio
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.folder import RunFolder, is_run_folder
from hdflow_lab.evaluation.outcomes import load_runs
from hdflow_lab.evaluation.summary import summarise
from hdflow_lab.report.markdown import PARTS, markdown
from hdflow_lab.sandbox import Sandbox

BLOCK = re.compile(r"(<!-- results: ([^\n]+?) -->\n).*?(<!-- /results -->)", re.DOTALL)


def figures(run: Path, words: Sequence[str] = ()) -> str:
    if not is_run_folder(run):
        raise LabError(f"{run} is no run.")
    options = dict(word.split("=") for word in words if "=" in word)
    first = int(options["first"]) if "first" in options else None
    modes = options["only"].split(",") if "only" in options else ()
    parts = [word for word in words if "=" not in word]
    # A published run holds its grades, so the sandbox is never started.
    runs = asyncio.run(load_runs([RunFolder(run)], Sandbox(), modes, first=first))
    return markdown(summarise(runs), parts or list(PARTS))


def rebuilt(page: str, results: Path) -> str:
    def fill(block: re.Match[str]) -> str:
        name, *words = block[2].split()
        return f"{block[1]}\n{figures(results / name, words)}\n\n{block[3]}"

    return BLOCK.sub(fill, page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is out of date")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the repository")
    args = parser.parse_args()
    results = args.root / "benchmarks/results"
    for run in filter(is_run_folder, [] if args.check else sorted(results.glob("*"))):
        print(f"## {run.name}\n\n{figures(run)}\n")
    for page in [*args.root.glob("*.md"), *args.root.glob("docs/*.md")]:
        if (new := rebuilt(old := page.read_text(encoding="utf-8"), results)) != old:
            if args.check:
                sys.exit(f"{page} has figures that its runs do not give. Run benchmarks/results.py.")
            page.write_text(new, encoding="utf-8")
            print(f"Rewrote {page}.")


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(str(error))
