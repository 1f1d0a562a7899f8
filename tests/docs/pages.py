"""The manual's pages, as Markdown's tokens."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks(page):
    return [token for token in tokens(page) if token.type == "fence"]


def name(page):
    return page.relative_to(ROOT).as_posix()
