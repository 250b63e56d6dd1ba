"""The page to write in, in a real browser."""

import re
from pathlib import Path

import pytest

from cohpipe.api.options import parse
from cohpipe.api.serve import EXAMPLE, Service
from tests.reports.explanations import HOSTILE
from tests.server.serving import Scripted, serving
from tests.support.browser import assert_fits_a_phone, open_page
from tests.support.documents import docx, pdf, printed, run

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
SAVED = Path(__file__).parents[1] / "corpora" / "documents"
ESSAY = "Bees came in June. They stayed all summer."


@pytest.fixture
def service():
    return Scripted()


@pytest.fixture
def page(browser, service):
    with serving(service) as client, open_page(f"http://127.0.0.1:{client.port}/", browser) as page:
        yield page
        service.go_on.set()


def drop(page, name, content):
    page.evaluate(DROP, [name, list(content.encode() if isinstance(content, str) else content)])
    page.wait_for_selector("#busy", state="hidden")


def check(page, text):
    page.fill("#text", text)
    page.click("#check")
    page.wait_for_selector("#busy", state="hidden")


def in_view(page, selector):
    """The words of a message, which must be on the screen."""
    box = page.wait_for_selector(f"{selector}:not(:empty)").bounding_box()
    assert 0 <= box["y"] <= page.viewport_size["height"] - box["height"] + 1
    return page.inner_text(selector)


def test_a_writer_unlocks_checks_edits_and_drops_a_file(browser, service):
    with (
        serving(service, token="secret") as client,
        open_page(f"http://127.0.0.1:{client.port}/", browser) as page,
    ):
        keys = page.keyboard
        page.wait_for_selector("#token:focus")
        keys.type("wrong\n")
        assert in_view(page, "#unlock #refused") == "That is not this server's token."
        keys.type("secret\n")
        page.wait_for_selector("#text:focus")
        for key in ("Tab", "Tab", "Tab", "Enter"):  # to the example
            keys.press(key)
        page.wait_for_selector("#result:focus")
        assert page.locator("mark.fault").first.text_content().startswith("My cousin's phone")
        assert "runs from 0 to 1" in page.inner_text("#result header")
        for key in ("Tab", "Tab", "Enter", "Delete", "Control+Enter"):  # Edit selects the sentence
            keys.press(key)
        assert "Gone Off topic: My cousin's phone" in page.inner_text("#changes")
        assert page.inner_text(".prediction") == "0.90 +0.25"

        check(page, ESSAY)
        assert "No faults found" in page.inner_text("#findings")
        assert page.locator("#changes").count() == 0  # it is another text

        markup = HOSTILE.partition("\x1b")[0] + f"<img src=x>phone{'w' * 200}"
        drop(page, "a.txt", markup)
        assert page.text_content("mark.fault") == markup
        assert page.locator("#result :is(script, img), #changes").count() == 0
        assert_fits_a_phone(page)


def test_the_draft_outlasts_the_page_until_it_is_cleared(page):
    page.fill("#text", ESSAY)
    page.reload()
    assert page.input_value("#text") == ESSAY
    page.goto(f"{page.url}health")
    page.go_back()
    assert page.input_value("#text") == ESSAY

    other = page.context.new_page()
    other.goto(page.url)
    assert other.input_value("#text") == ESSAY
    other.fill("#text", "Another tab's text.")
    page.clock.install()
    page.reload()
    assert page.input_value("#text") == ESSAY

    page.click("#clear")
    page.click("#undo")
    check(page, page.input_value("#text"))
    assert "Bees came" in page.inner_text("#result")
    page.click("#clear")
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    page.clock.run_for(16_000)
    page.keyboard.press("Control+z")
    assert (page.input_value("#text"), page.is_visible("#undo")) == ("", False)
    assert "Bees" not in page.content()


def test_every_replacement_can_be_undone_and_undoing_loses_nothing(page):
    page.fill("#text", ESSAY)
    page.click("#example")
    drop(page, "a.txt", "Dropped.")
    page.keyboard.press("Control+z")
    assert page.input_value("#text") == EXAMPLE
    page.fill("#text", "The example, rewritten.")
    page.reload()
    page.click("#undo")
    assert page.input_value("#text") == ESSAY
    page.click("#example")
    for text in (ESSAY, "Dropped.", "The example, rewritten."):
        page.click("#undo")
        assert page.input_value("#text") == text
    page.click("#redo")
    assert page.input_value("#text") == "Dropped."


def test_a_check_is_cancelled_or_times_out(page, service):
    page.clock.install()
    page.fill("#text", "wait")
    page.click("#check")
    while not service.waiting.is_set():
        page.evaluate("0")  # Playwright passes requests on only while it is called
    page.click("#cancel")
    assert (page.inner_text("#status")[:9], page.is_visible("#busy")) == ("Cancelled", False)
    page.fill("#text", ESSAY)
    page.click("#check")
    page.clock.run_for(61_000)
    assert "longer than 60 seconds" in in_view(page, "#error")
    assert page.input_value("#text") == ESSAY
    service.go_on.set()
    check(page, "A phone rang.")
    assert page.text_content("mark.fault") == "A phone rang."


@pytest.mark.parametrize("size", [(375, 500), (1200, 420)])
def test_errors_are_in_view_and_name_no_flag(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    check(page, f"{ESSAY} " * 30)
    for name, content, words in [
        ("a.exe", "MZ", "Save it as"),
        ("a.txt", b"\x81\x01\x02\x90\x03", "cannot be read"),
        ("a.md", "a " * 50_001, "a part at a time"),
    ]:
        page.evaluate(f"scrollTo(0, {9999 * (name == 'a.txt')})")
        drop(page, name, content)
        assert words in (message := in_view(page, "#error"))
        assert not re.search("--|`", message)
    assert page.input_value("#text").startswith(ESSAY)
    drop(page, "a.txt", "The café’s owner opens early. She closes late.".encode("cp1252"))
    assert "--" not in page.inner_text("#status")


def test_edit_selects_the_repeat_and_not_what_it_repeats(page):
    def selected(text):
        page.fill("#text", text)
        page.click(".places button")
        start, end = page.eval_on_selector("#text", "box => [box.selectionStart, box.selectionEnd]")
        return page.evaluate(
            "([s, e]) => [text.value.slice(0, s), text.value.slice(s, e)]", [start, end]
        )

    check(page, f"{'🐝' * 30}. Bees hum. Ants march. Bees hum. Flies buzz.")
    for before in (
        f"{'🐝' * 30}. Bees hum. Ants march. ",
        f"A long opening. {'🐝' * 30}. Bees hum. Ants march. ",
        "Bees hum. ",
        "Bees sing. Ants march. ",
        "Bees hum. Bees hum. Ants march. ",
    ):
        assert selected(f"{before}Bees hum. Flies buzz.") == [before, "Bees hum."]
    assert selected(f"{'🐝' * 30}. Bees hum. Ants march. Flies buzz.")[1] == ""
    assert "has changed" in in_view(page, "#error")


def test_the_page_is_dark_where_the_system_is_but_not_on_paper(page):
    def lightness():
        colours = page.eval_on_selector(
            "#result", "card => ['color', 'backgroundColor'].map(n => getComputedStyle(card)[n])"
        )
        return [int(re.findall(r"\d+", each)[1]) > 128 for each in colours]

    page.emulate_media(color_scheme="dark")
    assert lightness() == [True, False]
    page.emulate_media(media="print")
    assert lightness() == [False, True]


def test_an_essay_reads_the_same_pasted_or_dropped(browser, small):
    title, first, second = "Should We Keep Bees?", ESSAY, "The honey was sold. It paid for a hive."
    styled = f'<w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr>{run(title)}</w:p>'
    files = {
        "a.docx": docx(f"{styled}<w:p>{run(first)}</w:p><w:p>{run(second)}</w:p>"),
        "a.pdf": pdf(printed(title, size=20) + printed(first, top=680) + printed(second, top=600)),
        "a.md": f"# {title}\n\n{first}\n\n{second}",
        "a.html": f"<style>p {{}}</style><h1>{title}</h1><p>{first}<p><b>{second}</b>",
    }
    with (
        serving(Service(parse({"recipe": small, "method": "flow"}))) as client,
        open_page(f"http://127.0.0.1:{client.port}/", browser) as page,
    ):

        def shown():
            return page.inner_text(".prediction")[:4], page.inner_html(".prose")

        check(page, "\n".join([title, first, second]))
        pasted = shown()
        assert page.locator(".prose .heading").all_text_contents() == [title]
        for name, content in files.items():
            drop(page, name, content)
            assert shown() == pasted, name
        assert page.input_value("#text") == files["a.md"]

        drop(page, "essay.md", (SAVED / "essay.md").read_bytes())
        sentences = page.locator(".sentence").all_text_contents()
        drop(page, "essay.html", (SAVED / "essay.html").read_bytes())
        assert page.locator(".sentence").all_text_contents() == sentences
        assert "left out what is no prose" in page.inner_text("#status")
