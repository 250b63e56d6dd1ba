"""Every relative link in the README and the manual leads to a file, and to a heading in it."""

import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them: lower case, no punctuation, and hyphens for spaces."""
    return {
        re.sub(r"[^\w\- ]", "", title.content.lower()).replace(" ", "-")
        for opening, title in pairwise(tokens_of(page))
        if opening.type == "heading_open"
    }


def broken_links(page):
    inline = [child for token in tokens_of(page) for child in token.children or ()]
    for link in filter(None, (each.attrGet("href") or each.attrGet("src") for each in inline)):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if url.scheme:
            continue
        if not target.exists() or (url.fragment and url.fragment not in anchors_of(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert list(broken_links(page)) == []


def test_a_missing_page_picture_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `score`'s parts\n\n```sh\n# comment [a](code.md)\n```\n\n"
        "[a](#the-scores-parts) [b](https://example.org/#x) [c](a.md#comment) ![d](d.png)\n\n"
        "| x |\n|---|\n| [e](gone.md) |\n"
    )
    assert list(broken_links(page)) == ["a.md#comment", "d.png", "gone.md"]
