"""Every link within the repository leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, name, tokens


def targets(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [urlsplit(target) for child in inline if (target := child.attrGet("href") or child.attrGet("src"))]


def anchors(page):
    """As GitHub makes them."""
    seen = Counter()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            words = "".join(child.content for child in heading.children)
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def leads_somewhere(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    has_anchor = link.fragment and target.suffix == ".md"
    return target.exists() and (not has_anchor or unquote(link.fragment) in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_links_lead_somewhere(page):
    broken = [link.geturl() for link in targets(page) if not link.scheme and not leads_somewhere(page, link)]
    assert not broken, ", ".join(broken)


def test_every_page_is_linked_from_another():
    linked = {(page.parent / link.path).resolve() for page in PAGES for link in targets(page) if link.path}
    assert [name(page) for page in PAGES[1:] if page not in linked] == []
