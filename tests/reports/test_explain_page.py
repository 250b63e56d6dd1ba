import math
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.reports.explain_page import explain_page
from tests.reports.explanations import EMPTY, HOSTILE, ONE_SENTENCE, garden, hostile, linked
from tests.support.browser import assert_fits_a_phone, check_page, open_page


class Essay(HTMLParser):
    """Each character of a page's text, with the classes of the highlight that it stands in."""

    def __init__(self, page):
        super().__init__()
        self.inside, self.classes, self.characters = False, set(), []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        classes = set(dict(attrs).get("class", "").split())
        self.inside |= "essay" in classes
        if tag == "mark":
            self.classes = classes

    def handle_endtag(self, tag):
        self.inside &= tag != "div"
        if tag == "mark":
            self.classes = set()

    def handle_data(self, data):
        if self.inside:
            self.characters += [(character, self.classes) for character in data]


def saved(folder, explanations):
    path = folder / "explain.html"
    path.write_text(explain_page(explanations), encoding="utf-8")
    return path


@given(st.text("ab <>&{}\"'\n\r\té𝒳", min_size=1, max_size=30), st.data())
def test_any_spans_highlight_their_own_characters_and_leave_the_text_whole(text, data):
    offset = st.integers(0, len(text))
    span = st.tuples(offset, offset).map(lambda ends: tuple(sorted(ends)))
    pairs = data.draw(st.lists(st.tuples(span, span), max_size=5))
    expected = []
    for place, character in enumerate(text):
        classes = {f"l{n}" for n, pair in enumerate(pairs, 1) for a, b in pair if a <= place < b}
        expected.append((character, classes | {"weak"} if "l1" in classes else classes))
    assert Essay(explain_page([linked(text, pairs)])).characters == expected


def test_markup_templates_and_escapes_are_written_as_text():
    page = explain_page([hostile(), hostile()])
    assert "{{ 7 * 191 }}" in page
    for live in ("<script", "1337", "\x1b", "\x07", "\r"):
        assert live not in page


def test_characters_that_html_cannot_hold_become_replacement_marks():
    assert "a\ufffdb\ufffd".encode() in explain_page([linked("a\x00b\ud800", [])]).encode()


def test_what_a_model_lacks_is_left_out():
    full = garden()
    links = tuple(replace(link, attention=None, segment=None) for link in full.links)
    bare = replace(full, links=links, theta=None, consistency=None, label=None)
    for words in (">Attention<", ">Segment<", "θ", ">Consistency<", ">Label<"):
        assert words in explain_page([full])
        assert words not in explain_page([bare])


def test_only_several_texts_get_an_index():
    assert "<nav" not in explain_page([garden()])
    assert "<nav" in explain_page([garden(), EMPTY])
    assert "no texts" in explain_page([])


@pytest.mark.parametrize(
    ("explanation", "words"),
    [
        (EMPTY, "Not scored"),
        (EMPTY, "the text is empty"),
        (replace(EMPTY, prediction=math.nan), "Not scored"),
        (replace(EMPTY, prediction=0.0), ">0.00<"),
        (replace(EMPTY, prediction=3.4e-9, trained=True), ">3.40e-09<"),
        (replace(EMPTY, label=0.0), "<dd>0</dd>"),
        (replace(EMPTY, label=100.0), "<dd>100</dd>"),
        (ONE_SENTENCE, "a text of one sentence has none"),
    ],
)
def test_edge_cases_say_what_they_are(explanation, words):
    assert words in explain_page([explanation])


def test_in_a_browser(tmp_path, browser):
    explanations = [garden(), hostile(), EMPTY, ONE_SENTENCE, garden()]
    with open_page(saved(tmp_path, explanations), browser) as page:
        visible = str.maketrans("\x1b\x07", "␛␇")
        texts = [each.text.translate(visible) for each in explanations]
        assert page.locator(".essay").all_text_contents() == texts
        assert page.locator("h2").all_text_contents()[1] == HOSTILE.translate(visible)
        assert page.locator("script").count() == 0

        ids = page.eval_on_selector_all("[id]", "all => all.map(each => '#' + each.id)")
        targets = page.eval_on_selector_all("a", "all => all.map(each => each.hash)")
        assert len(ids) == len(set(ids))
        assert set(targets) <= set(ids)

        weak = [" ".join(row.split()) for row in page.locator("#t1 tr.weak").all_text_contents()]
        assert weak == [
            "5 5–6 their homes → My phone weak −0.08 5.0% 2",
            "6 6–7 My phone → a path weak 0.06 4.0% 2",
        ]
        assert page.locator("#t1 .line ~ .marked").count() == 2  # 0.36 and 0.47 are below theta

        def style(selector, name):
            script = "(all, name) => all.map(each => getComputedStyle(each)[name])"
            return page.eval_on_selector_all(f"#t1 {selector}", script, name)

        assert style("mark.l1", "borderBottomStyle") == ["solid"] * 2
        assert style("mark.l5", "borderBottomStyle") == ["dashed"] * 2

        resting = style("mark.l1", "backgroundColor")
        page.click("#t1-from1")
        assert page.url.endswith("#t1-to1")
        assert not set(style("mark.l1", "backgroundColor")) & set(resting)

        assert_fits_a_phone(page)
        hidden = page.eval_on_selector("#t1 .scroll", "box => box.scrollWidth - box.clientWidth")
        assert hidden == 0


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("<img src='missing.png'>", "asks for"),
        ("<script>console.error('no')</script>", "logs errors"),
        ("<div style='width: 500px'>wide</div>", "px wide"),
    ],
)
def test_the_browser_check_finds_faults(tmp_path, browser, body, complaint):
    path = tmp_path / "faulty.html"
    path.write_text(f"<!doctype html>{body}")
    with pytest.raises(AssertionError, match=complaint):
        check_page(path, browser=browser)
