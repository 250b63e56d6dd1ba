import random
import textwrap
from html import escape
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cohpipe.corpora.demo import demo_texts
from cohpipe.corpora.formats import format_of, markdown
from cohpipe.corpora.notices import UnreadableError
from tests.support.documents import SCAN, docx, pdf, printed, run

SAVED = Path(__file__).parent / "documents"
ESSAY = (SAVED / "essay.md").read_text("utf-8").strip()
FULL = "The council met on a wet evening and talked for three hours about the new"


def extract(content, name):
    return format_of(Path(name)).document(content, name, None)


def saved(name):
    return extract((SAVED / name).read_bytes(), name)


@pytest.mark.parametrize("name", ["writer.docx", "writer.pdf", "chromium.pdf"])
def test_files_from_real_programs_give_the_essay_with_its_blocks(name):
    assert saved(name).text == ESSAY


@pytest.mark.parametrize("name", ["double-spaced.docx", "double-spaced.pdf"])
def test_running_heads_page_numbers_and_footnotes_are_left_out(name):
    found = saved(name)
    paragraphs = [block for block in ESSAY.split("\n\n") if len(block) > 150]
    top = ["Ana Diaz", "Biology 9", "4 March 2024", "Bees on the Roof"]
    assert [line for line in found.text.split("\n") if line] == top + paragraphs
    assert found.notices == ("left out the footnotes.",)


def test_tracked_changes_are_accepted():
    body = (
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('We ')}"
        f"<w:del><w:r><w:delText>hate </w:delText></w:r></w:del><w:ins>{run('like ')}</w:ins>"
        f"<w:moveFrom>{run('Really. ')}</w:moveFrom></w:p>"
        f"<w:p>{run('bees. ')}<w:moveTo>{run('Really.')}</w:moveTo></w:p>"
    )
    assert extract(docx(body), "a.docx").text == "We like bees. Really."


@pytest.mark.parametrize("cells", [["One short box."], ["Answer", "A long answer. " * 20]])
def test_a_table_that_only_lays_out_prose_gives_paragraphs(cells):
    row = "".join(f"<w:tc><w:p>{run(cell)}</w:p></w:tc>" for cell in cells)
    text = extract(docx(f"<w:tbl><w:tr>{row}</w:tr></w:tbl>"), "a.docx").text
    assert text.split("\n\n") == [cell.strip() for cell in cells]


def test_a_word_file_cannot_pull_in_another_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("secret")
    prolog = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{other.as_uri()}">]>'
    assert extract(docx("Open&x;.", prolog), "a.docx").text == "Open."


@given(st.text("ab *_`<>[]()&;#|~\\!/:", max_size=25))
def test_typed_characters_stay_text_in_markdown(typed):
    typed = " ".join(f"a {typed}".split())
    rendered = MarkdownIt().enable("strikethrough").render(markdown.paragraph(typed))
    assert rendered == f"<p>{escape(typed, quote=False)}</p>\n"


def test_plain_prose_gets_no_escapes():
    text = "If 2 * 3 < 7, R&D is #1 [sic] in snake_case."
    assert markdown.paragraph(text) == text


@pytest.mark.parametrize(
    ("end", "start", "word"),
    [
        ("li-", "brary", "library"),
        ("some-", "thing", "something"),
        ("well-", "known", "well-known"),
        ("bee-", "friendly", "bee-friendly"),
        ("mid-", "March", "mid-March"),
        ("short-", "and", "short- and"),
    ],
)
def test_only_a_typesetters_hyphen_is_removed(end, start, word):
    content = pdf(printed(f"{FULL} {end}", f"{start} plan."))
    assert extract(content, "a.pdf").text == f"{FULL} {word} plan."


def test_a_table_is_found_when_its_cells_nearly_touch():
    rows = (
        printed(a, top=y) + printed(b, top=y, left=104)
        for a, b, y in [(2028, 14, 680), (2029, 9, 660)]
    )
    text = extract(pdf(printed(f"{FULL} plan.") + "".join(rows)), "a.pdf").text
    assert text == f"{FULL} plan.\n\n| 2028 | 14 |\n| --- | --- |\n| 2029 | 9 |"


def test_a_sentence_runs_on_over_a_page_and_its_number():
    pages = [(FULL, "1"), ("library. It opens in May.", "- 2 -")]
    content = pdf(*(printed(line) + printed(number, top=40, left=300) for line, number in pages))
    assert extract(content, "a.pdf").text == f"{FULL} library. It opens in May."


@pytest.mark.parametrize("seed", range(12))
def test_no_word_of_a_pdf_is_lost_or_moved_however_it_is_set(seed):
    choose = random.Random(seed)
    texts = [text for text in demo_texts() if text.isascii() and "(" not in text]
    paragraphs = "\n\n".join(choose.sample(texts, 6)).split("\n\n")
    width, pitch, height = (
        choose.randint(45, 85),
        choose.choice([14, 18, 24]),
        choose.randint(6, 26),
    )
    wrapped = (textwrap.wrap(text, width, break_on_hyphens=False) for text in paragraphs)
    lines = [line for each in wrapped for line in (*each, "")]
    pages = [
        printed("Six short reports", top=755)
        + printed(*lines[at : at + height], pitch=pitch)
        + printed(f"Page {at // height + 1}", top=40)
        for at in range(0, len(lines), height)
    ]
    assert extract(pdf(*pages), "a.pdf").text.split() == " ".join(paragraphs).split()


def test_a_scanned_page_among_typed_ones_is_named():
    found = extract(pdf(printed(FULL), SCAN, ""), "a.pdf")
    assert (found.text, found.flags) == (FULL, ("scanned pages not read (2)",))
    assert found.notices[0].startswith("left out pages that are scans (2).")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf(SCAN), "a scan"),
        ("a.pdf", pdf(SCAN + printed("Scanned by Lens", top=20)), "a scan"),
        ("a.pdf", (SAVED / "locked.pdf").read_bytes(), "locked"),
        ("a.pdf", (SAVED / "writer.pdf").read_bytes()[:3000], "damaged"),
        ("a.pdf", b"", "empty"),
        ("a.pdf", docx("Renamed."), "but an Office file"),
        ("a.docx", pdf(printed(FULL)), "but a PDF. Give it the extension .pdf"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "locked"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "old .doc"),
        ("a.docx", docx("Cut.")[:-30], "damaged"),
        ("a.docx", docx("<w:p>"), "damaged"),
        ("a.docx", docx(" " * 20_000_000), "over the limit"),
        ("a.docx", docx("<w:tbl><w:tr><w:tc>" * 30 + "</w:tc></w:tr></w:tbl>" * 30), "nested"),
        ("a.docx", docx("<w:p/>" * 1_000_001), "XML tags"),
        ("a.docx", docx("<w:ins>" * 5000 + "</w:ins>" * 5000), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_without_a_text_is_named_with_its_cause(name, content, cause):
    with pytest.raises(UnreadableError, match=f"^{name}: .*{cause}"):
        extract(content, name)
